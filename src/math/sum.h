// Kahan's summation, lane by lane: the error does not grow with the number of terms. Kernels add
// a short run of terms plainly and bring only the run's total here, so it costs little.
#pragma once

#include "simd/simd.h"

// The longest plain run, in vectors. Each addition may cost 2^-24 of the 2e-6 that is promised.
enum { NPK_RUN_VECTORS = 16 };
// The same for results of 16 bits or fewer.
enum { NPK_ROUGH_RUN_VECTORS = 128 };

// Moves a run into *total. What rounding loses stays behind, as the start of the next run.
NPK_INLINE void vf_end_run(vf* run, vf* total) {
  const vf before = *total;
  *total = vf_add(before, *run);
  *run = vf_sub(*run, vf_sub(*total, before));
}

// Runs end at fixed offsets in a row, so the order of the additions does not depend on the unroll.
// The last run is left for the caller to add.
NPK_INLINE void vf_end_run_after(size_t vectors, size_t offset, size_t n, vf* run, vf* total) {
  if (offset % (vectors * NPK_LANES) == 0) {
#ifdef __GNUC__  // keeps this a branch of its own, so that other turns compute none of the rest
    __asm__ volatile("");
#endif
    if (offset != n) {
      vf_end_run(run, total);
    }
  }
}

NPK_INLINE void vf_end_run_at(size_t offset, size_t n, vf* run, vf* total) {
  vf_end_run_after(NPK_RUN_VECTORS, offset, n, run, total);
}
