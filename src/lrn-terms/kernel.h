// Brings terms from the tensors into scratch memory, summed along a row if there are several taps.
#pragma once

#include "lrn/operands.h"

// Elements whose windows are cut alike.
typedef struct npk_lrn_run {
  size_t n;     // whole pixels, if a pixel is one vector
  size_t back;  // from an element to its first tap
  size_t taps;  // at least 1
} npk_lrn_run;

// The runs follow each other from `at` on. For each of their elements i, terms[i] = the sum of the
// terms at `at + i - back + j * stride`, for j < taps.
typedef void npk_lrn_terms_kernel(const npk_lrn_operands* operands, size_t at,
                                  const npk_lrn_run* runs, size_t count, size_t stride,
                                  float* terms);
