// Softmax or log-softmax of one f32 row, for calls too small to fill a pipeline. The stages run
// in turn with their totals in registers. The results have the bits of softmax-short-rows for
// its lengths, and beyond those of softmax-rows.
#pragma once

#include <stddef.h>

// n is at least 1; y may be x.
typedef void npk_softmax_lone_row_kernel(size_t n, const float* x, float* y, float scale);
