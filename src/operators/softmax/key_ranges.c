#include "operators/softmax/key_ranges.h"

// A sum of 64-bit terms that cannot overflow: offsets and windows may be anything.
typedef struct wide {
  int64_t high, low;  // high * 2^32 + low
} wide;

static wide add_signed(wide sum, int64_t term) {
  return (wide){sum.high + term / 0x100000000, sum.low + term % 0x100000000};
}

static wide add_size(wide sum, int64_t sign, uint64_t term) {
  return (wide){sum.high + sign * (int64_t)(term >> 32), sum.low + sign * (uint32_t)term};
}

// No tensor has 2^61 queries or keys, so past that all positions are alike.
static int64_t saturate(wide sum) {
  const int64_t limit = 1 << 29;
  const int64_t high = sum.high < -limit ? -limit : sum.high;
  return (high > limit ? limit : high) * 0x100000000 + sum.low;
}

npk_key_ranges npk_ranges_of_batch(const npk_attention_options* options, size_t length,
                                   size_t batch) {
  wide position = add_signed((wide){0, 0}, options->query_offset);
  position = add_signed(position, options->query_offsets ? options->query_offsets[batch] : 0);
  npk_key_ranges keys = {INT64_MIN / 2, INT64_MAX / 2, length};
  if (options->window) {
    keys.begin = saturate(add_size(position, -1, options->window - 1));
    keys.end = saturate(add_size(position, 1, options->window));
  }
  if (options->causal) {
    keys.end = saturate(position) + 1;
  }
  if (options->key_lengths) {
    keys.length = npk_min(keys.length, options->key_lengths[batch]);
  }
  return keys;
}
