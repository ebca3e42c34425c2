// The end of stage 2, which waits until a row's last exponentials are done.
#pragma once

#include "math/log.h"
#include "softmax-rows/kernel.h"

typedef struct vf_row_sums {
  vf sums;
  vf largest;  // held back, for a logarithm
  float gain;  // not needed where a numerator cancels it
} vf_row_sums;

NPK_INLINE void take_logarithms(npk_row_batch* batch, size_t first, size_t end) {
  for (size_t row = first; row < end; row += NPK_LANES) {
    const size_t count = npk_lanes_from(row, end);
    vf_store(batch->factor + row, count, vf_log1p(vf_load(batch->sum + row, count, 0)));
  }
}
