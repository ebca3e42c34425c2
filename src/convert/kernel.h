// to = factor * from over a block of rows, converting between f32 and any element type.
#pragma once

#include <stddef.h>

// Strides are in elements. An 8-bit result counts steps above its type's minimum.
typedef struct npk_block_copy {
  size_t rows, n;
  const void* from;
  size_t from_stride;
  void* to;
  size_t to_stride;
  float factor;
} npk_block_copy;

typedef void npk_convert_kernel(const npk_block_copy* copy);
