// The end of stage 2, which waits until a row's last exponentials are done.
#pragma once

#include "math/curve.h"
#include "math/log.h"
#include "softmax-rows/kernel.h"

typedef struct vf_row_sums {
  vf sums;
  vf largest;  // held back, for a logarithm
  float gain;  // not needed where a numerator cancels it
} vf_row_sums;

NPK_INLINE void set_factor(npk_row_batch* batch, size_t row, npk_normalizer normalizer, float sum,
                           float gain) {
  if (normalizer.numerator != 0) {
    batch->factor[row] = npk_row_factor(normalizer, sum);
  } else {
    gain = NPK_HAS_GAIN ? gain : 1;
    batch->sum[row] = sum / gain;
    batch->factor[row] = batch->factor[row] / gain + 0 * sum;  // a NaN spoils its whole row
  }
}

NPK_INLINE void take_logarithms(npk_row_batch* batch, size_t first, size_t end) {
  for (size_t row = first; row < end; row += NPK_LANES) {
    const size_t count = npk_lanes_from(row, end);
    vf_store(batch->factor + row, count, vf_log1p_of_total(vf_load(batch->sum + row, count, 0)));
  }
}
