// Softmax or log-softmax of f32 rows of a few vectors, many at a time: a vector's worth of rows
// shares its reductions, and its division or logarithm.
#pragma once

#include <stddef.h>

enum { NPK_SHORT_ROW_VECTORS = 8 };

// n must end in the last vector of the variant's step. Strides are in elements; y may be x.
typedef void npk_softmax_short_rows_kernel(size_t rows, size_t n, const float* x, size_t x_stride,
                                           float* y, size_t y_stride, float scale);
