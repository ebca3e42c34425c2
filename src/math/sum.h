// Kahan's summation, lane by lane: the error does not grow with the number of terms. Kernels add
// a short run of terms plainly and bring only the run's total here, so it costs little.
#pragma once

#include "simd/simd.h"

// The longest plain run, in vectors. Each addition may cost 2^-24 of the 2e-6 that is promised.
enum { NPK_RUN_VECTORS = 16 };
// The same for results of 16 bits or fewer.
enum { NPK_ROUGH_RUN_VECTORS = 128 };

// Adds a term to *sum. *lost carries what rounding took, and starts at 0.
NPK_INLINE void vf_accumulate(vf* sum, vf* lost, vf term) {
  term = vf_add(term, *lost);
  const vf total = vf_add(*sum, term);
  *lost = vf_sub(term, vf_sub(total, *sum));
  *sum = total;
}

// Runs end at fixed offsets in a row, so the order of the additions does not depend on the unroll.
NPK_INLINE void vf_end_run_after(size_t vectors, size_t offset, vf* run, vf* sum, vf* lost) {
  if (offset % (vectors * NPK_LANES) == 0) {
#ifdef __wasm__  // keeps this a branch: as selects, engines compute it on every turn
    __asm__ volatile("");
#endif
    vf_accumulate(sum, lost, *run);
    *run = vf_set(0);
  }
}

NPK_INLINE void vf_end_run_at(size_t offset, vf* run, vf* sum, vf* lost) {
  vf_end_run_after(NPK_RUN_VECTORS, offset, run, sum, lost);
}
