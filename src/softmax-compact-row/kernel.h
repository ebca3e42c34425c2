// Softmax of one long row from a 16-bit or 8-bit type to the same, as two passes over its blocks.
// y has no room for all of the exponentials as f32, but each vector's worth of its bytes can keep
// one vector of them. The second pass computes only the others again.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum npk_compact_stage {
  NPK_COMPACT_SUM,    // sets max, and total to the rough sum of exp(scale * (x - max))
  NPK_COMPACT_WRITE,  // y = total * exp(scale * (x - max))
  NPK_COMPACT_STAGE_COUNT,
} npk_compact_stage;

enum { NPK_COMPACT_GRAIN = 256 };  // a multiple of every variant's step

#define NPK_COMPACT_MOST_TOTAL 0x1p120f  // for WRITE, which multiplies its coefficients by that

typedef struct npk_compact_row {
  const void* x;
  void* y;
  size_t length;
  size_t block;  // a multiple of the grain, and at most the length
  float scale;   // above 0
  bool keeps;    // whether to work in y, which then may not be x; the bits are the same
  // One of each for each block. A short last block's max is that of the row's last `block`
  // elements.
  float *max, *total;
} npk_compact_row;

typedef void npk_softmax_compact_row_kernel(const npk_compact_row* row, size_t first, size_t end);
