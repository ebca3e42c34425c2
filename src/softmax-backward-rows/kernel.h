// Backward over contiguous rows, in two stages: add up each row's terms, then write its dx.
#pragma once

#include <stddef.h>

// BOTH adds up the next row while it writes this one, with the bits of SUM followed by WRITE.
typedef enum npk_backward_stage {
  NPK_BACKWARD_SUM,
  NPK_BACKWARD_WRITE,
  NPK_BACKWARD_BOTH,
  NPK_BACKWARD_STAGE_COUNT,
} npk_backward_stage;

typedef struct npk_backward_rows {
  size_t rows, n;
  const void *y, *dy;
  size_t y_stride;  // of both, in elements
  void* dx;         // may be dy
  size_t dx_stride;
  float scale;
} npk_backward_rows;

// SUM and WRITE take one row. BOTH writes `rows` rows, and reads one more. `total` is that of the
// first row written; the result is that of the last row added up.
typedef float npk_softmax_backward_rows_kernel(const npk_backward_rows* rows, float total);
