// The keys that causality, a window and a length leave to each query.
#pragma once

#include "operators/arguments.h"

static inline bool npk_hides_by_position(const npk_attention_options* options) {
  return options->causal || options->window || options->key_lengths;
}

// Query q of a batch sees the keys in [begin + q, end + q) that are below length.
typedef struct npk_key_ranges {
  int64_t begin, end;
  size_t length;
} npk_key_ranges;

npk_key_ranges npk_ranges_of_batch(const npk_attention_options* options, size_t length,
                                   size_t batch);

static inline size_t npk_clamp_key(int64_t key, size_t length) {
  if (key < 0) {
    return 0;
  }
  return (uint64_t)key < length ? (size_t)key : length;
}

typedef struct npk_key_range {
  size_t begin, end;
} npk_key_range;

static inline npk_key_range npk_range_of_query(npk_key_ranges keys, size_t query) {
  return (npk_key_range){npk_clamp_key(keys.begin + (int64_t)query, keys.length),
                         npk_clamp_key(keys.end + (int64_t)query, keys.length)};
}
