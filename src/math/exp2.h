// The operators' exponential: 2^t = 2^n * p(t - n) for a whole n, with p of degree 5.
// p(0) is exact and its relative error is below 1e-7; scripts/coefficients/exp2.sollya made it.
//
// Softmax ignores a constant factor, so the results here carry one, NPK_EXP2_GAIN. That lets p be
// monic, which turns a multiply-add into an add where multipliers are the scarcer units.
#pragma once

#include "simd/simd.h"

#define NPK_LOG2_E 0x1.715476p0f
#define NPK_LN_2 0x1.62e430p-1f

#if NPK_HAS_SCALEF
#define NPK_EXP2_GAIN 1.0f

// gain * 2^t for t <= 116. Below -127 the result is 0 or subnormal, and below -151 it is 0.
NPK_INLINE vf vf_gained_exp2(vf t) {
  const vf f = vf_fraction(t);
  vf p = vf_fma(f, vf_set(0x1.e9689ep-10f), vf_set(0x1.277c32p-7f));
  p = vf_fma(f, p, vf_set(0x1.c91c0ep-5f));
  p = vf_fma(f, p, vf_set(0x1.ebdb6ap-3f));
  p = vf_fma(f, p, vf_set(0x1.62e4bap-1f));
  return vf_scalef(vf_fma(f, p, vf_set(1.0f)), t);
}
#else
#define NPK_EXP2_GAIN 754.0f

// Adding this rounds to a whole n, and leaves the exponent field of 2^n in the low bits.
// At n = -127 that field is 0, so a clamp to there makes the result 0 with no compare.
#define NPK_EXP2_ROUNDER (0x1.8p23f + 127.0f)

NPK_INLINE vf vf_gained_exp2_of_parts(vf rounded, vf f) {
  vf p = vf_add(f, vf_set(0x1.d2b5dap2f));
  p = vf_fma(f, p, vf_set(0x1.4ed222p5f));
  p = vf_fma(f, p, vf_set(0x1.6a4162p7f));
  p = vf_fma(f, p, vf_set(0x1.0551p9f));
  p = vf_fma(f, p, vf_set(NPK_EXP2_GAIN));
  return vf_mul(p, vf_from_bits(vi_shift_left(vf_bits(rounded), 23)));
}

NPK_INLINE vf vf_gained_exp2(vf t) {
  t = vf_at_least(t, vf_set(-127.0f));
  const vf rounded = vf_add(t, vf_set(NPK_EXP2_ROUNDER));
  return vf_gained_exp2_of_parts(rounded, vf_sub(t, vf_sub(rounded, vf_set(NPK_EXP2_ROUNDER))));
}
#endif

NPK_INLINE vf vf_without_gain(vf a) { return vf_mul(a, vf_set(1.0f / NPK_EXP2_GAIN)); }

// e^d for d <= 80. Rounding d * log2(e) adds a relative error of up to 2^-24 * |d|.
NPK_INLINE vf vf_exp(vf d) {
  return vf_without_gain(vf_gained_exp2(vf_mul(d, vf_set(NPK_LOG2_E))));
}
