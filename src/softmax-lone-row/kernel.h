// Softmax or log-softmax of one f32 row, for calls too small to fill a pipeline. The stages run
// in turn with their totals in registers. The results have the bits of softmax-rows.
#pragma once

#include <stddef.h>

// n is at least two vectors; y may be x. It flushes subnormals by itself.
typedef void npk_softmax_lone_row_kernel(size_t n, const float* x, float* y, float scale);
