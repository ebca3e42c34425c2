// What the argument checks of all operators share.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "normpack.h"

static inline size_t npk_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t npk_max(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t npk_divide_up(size_t a, size_t b) { return a / b + (a % b != 0); }
static inline size_t npk_round_up(size_t a, size_t b) { return npk_divide_up(a, b) * b; }

// These two saturate at SIZE_MAX, so one comparison at the end finds an overflow anywhere.
static inline size_t npk_size_add(size_t a, size_t b) { return a + b < a ? SIZE_MAX : a + b; }

static inline size_t npk_size_multiply(size_t a, size_t b) {
#if defined(__GNUC__)
  size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
#else
  return b == 0 || a <= SIZE_MAX / b ? a * b : SIZE_MAX;
#endif
}

static inline bool npk_is_float(npk_type type) {
  return type == NPK_F32 || type == NPK_F16 || type == NPK_BF16;
}

static inline bool npk_is_8_bit(npk_type type) { return type == NPK_S8 || type == NPK_U8; }

static inline size_t npk_type_size(npk_type type) {
  if (type == NPK_F32) {
    return 4;
  }
  return npk_is_float(type) ? 2 : 1;
}

// The bytes from a buffer's first element to the end of its last.
typedef struct npk_extent {
  const void* start;
  size_t size;
} npk_extent;

static inline bool npk_extents_meet(npk_extent a, npk_extent b) {
  const uintptr_t a_start = (uintptr_t)a.start;
  const uintptr_t b_start = (uintptr_t)b.start;
  return a.size && b.size && (a_start - b_start < b.size || b_start - a_start < a.size);
}
