// The maximum of less than a vector. Up to seven scalars, some of them taken twice, are done sooner
// than a partial load and a reduction.
#pragma once

#include "simd/simd.h"

NPK_INLINE float npk_larger(float a, float b) { return a > b ? a : b; }

// n is 1, 2 or 3.
NPK_INLINE float npk_largest_of_three(size_t n, const float* x) {
  return npk_larger(npk_larger(x[0], x[n / 2]), x[n - 1]);
}

// n is 0, or from 4 to NPK_LANES.
NPK_INLINE float npk_largest_of_few(size_t n, const float* x) {
  if (n == 0) {
    return -INFINITY;
  }
  if (n < 8) {
    const float ends = npk_larger(npk_largest_of_three(3, x), npk_largest_of_three(3, x + n - 3));
    return npk_larger(ends, x[3]);
  }
  return vf_reduce_max(vf_load(x, n, -INFINITY));
}
