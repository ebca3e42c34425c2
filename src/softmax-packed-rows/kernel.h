// Softmax or log-softmax of dense f32 rows so short that a vector would be mostly empty. Two
// vectors' worth of rows are transposed in registers, so that each lane holds a row. The results
// have the bits of softmax-short-rows.
#pragma once

#include <stddef.h>

enum { NPK_PACKED_LENGTH = 8 };  // the longest row that has a variant

// A variant's step is 2 * lanes rows, and rows is a multiple of that. y may be x.
typedef void npk_softmax_packed_rows_kernel(size_t rows, const float* x, float* y, float scale);
