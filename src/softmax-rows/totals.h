// The end of stage 2: from a row's sums, lane by lane, to its totals in the batch.
#pragma once

#include "math/logits.h"
#include "softmax-rows/kernel.h"

NPK_INLINE float gain_of_row(const npk_row_batch* batch, size_t row) {
  return npk_gain(vf_curve_direct_if(true, batch->max[row], batch->scale));
}

NPK_INLINE void finish_row(npk_row_batch* batch, size_t row, vf sums) {
  const float sum = vf_reduce_add(sums);
  if (batch->normalizer.numerator != 0) {  // the gain cancels
    batch->factor[row] = npk_row_factor(batch->normalizer, sum);
  } else {
    const float gain = gain_of_row(batch, row);
    batch->sum[row] = sum / gain;
    batch->factor[row] = batch->factor[row] / gain + 0 * sum;  // a NaN spoils its whole row
  }
}

NPK_INLINE void finish_log_row(npk_row_batch* batch, size_t row, vf sums, vf largest) {
  vf_store(&batch->sum[row], 1, vf_row_sum_but_one(sums, largest, gain_of_row(batch, row)));
}

NPK_INLINE void take_logarithms(npk_row_batch* batch, size_t first, size_t end) {
  for (size_t row = first; row < end; row += NPK_LANES) {
    const size_t count = npk_lanes_from(row, end);
    vf_store(batch->factor + row, count, vf_log1p(vf_load(batch->sum + row, count, 0)));
  }
}
