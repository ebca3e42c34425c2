// Softmax or log-softmax of so few short rows that only latency counts. The results have the bits
// of softmax-short-rows between two conversions.
#pragma once

#include "convert/kernel.h"
#include "softmax-short-rows/kernel.h"

// A row has up to NPK_SHORT_ROW_VECTORS vectors. `to` may be `from`, and only 8-bit results take
// the factor. It flushes subnormals by itself.
typedef void npk_softmax_few_rows_kernel(const npk_block_copy* rows, float scale);
