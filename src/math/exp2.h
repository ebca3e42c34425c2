// The operators' exponential: 2^t = 2^n * p(t - n) for a whole n, with p of degree 5.
// p(0) is 1 and its relative error is below 1e-7; scripts/coefficients/exp2.sollya made it.
// The rough form has degree 3 and an error below 1.02e-4, a fifth of an f16's least step.
#pragma once

#include "simd/simd.h"

#define NPK_LOG2_E 0x1.715476p0f
#define NPK_LN_2 0x1.62e430p-1f

// An exponential has two halves, so that a kernel can reduce later vectors while it finishes this
// one: a chain as long as both would clog the CPU's scheduler.
typedef struct vf_exp_parts {
  vf scale;  // 2^n, or what vf_scalef makes it from
  vf r;      // the polynomial's argument
} vf_exp_parts;

// factor * (1 + c1 u + c2 u^2 + c3 u^3) at u = unit * r. A factor that holds for a whole loop
// costs nothing in the coefficients.
NPK_INLINE vf vf_cubic(vf r, float unit, vf factor, float c1, float c2, float c3) {
  vf p = vf_mul(factor, vf_set(c3 * unit * unit * unit));
  p = vf_fma(r, p, vf_mul(factor, vf_set(c2 * unit * unit)));
  p = vf_fma(r, p, vf_mul(factor, vf_set(c1 * unit)));
  return vf_fma(r, p, factor);
}

#if NPK_HAS_SCALEF
NPK_INLINE vf_exp_parts vf_exp2_reduce(vf t) { return (vf_exp_parts){t, vf_fraction(t)}; }

NPK_INLINE vf vf_exp2_finish(vf_exp_parts e) {
  vf p = vf_fma(e.r, vf_set(0x1.e9689ep-10f), vf_set(0x1.277c32p-7f));
  p = vf_fma(e.r, p, vf_set(0x1.c91c0ep-5f));
  p = vf_fma(e.r, p, vf_set(0x1.ebdb6ap-3f));
  p = vf_fma(e.r, p, vf_set(0x1.62e4bap-1f));
  return vf_scalef(vf_fma(e.r, p, vf_set(1.0f)), e.scale);
}

NPK_INLINE vf vf_exp2_finish_roughly(vf_exp_parts e, float unit, vf factor) {
  return vf_scalef(vf_cubic(e.r, unit, factor, 0x1.63e658p-1f, 0x1.d23796p-3f, 0x1.3baa94p-4f),
                   e.scale);
}
#else
// Adding the rounder gives a whole n, and leaves the exponent field of 2^n in the low bits.
// At n = -127 that field is 0, so a clamp to there makes the result 0 with no compare.
NPK_INLINE vf_exp_parts vf_exp2_reduce(vf t) {
  const vf rounder = vf_set(0x1.8p23f + 127.0f);
  t = vf_at_least(t, vf_set(-127.0f));
  const vf rounded = vf_add(t, rounder);
  return (vf_exp_parts){vf_from_bits(vi_shift_left(vf_bits(rounded), 23)),
                        vf_sub(t, vf_sub(rounded, rounder))};
}

NPK_INLINE vf vf_exp2_finish(vf_exp_parts e) {
  vf p = vf_fma(e.r, vf_set(0x1.5bfd58p-10f), vf_set(0x1.3ceaf8p-7f));
  p = vf_fma(e.r, p, vf_set(0x1.c6b69ap-5f));
  p = vf_fma(e.r, p, vf_set(0x1.ebf9bap-3f));
  p = vf_fma(e.r, p, vf_set(0x1.62e42ap-1f));
  return vf_mul(vf_fma(e.r, p, vf_set(1.0f)), e.scale);
}

NPK_INLINE vf vf_exp2_finish_roughly(vf_exp_parts e, float unit, vf factor) {
  return vf_mul(vf_cubic(e.r, unit, factor, 0x1.62f5fap-1f, 0x1.f00c4cp-3f, 0x1.c2a254p-5f),
                e.scale);
}
#endif

// 2^t for t <= 127. Below -126 the result may be 0, and below -151 it is.
NPK_INLINE vf vf_exp2(vf t) { return vf_exp2_finish(vf_exp2_reduce(t)); }

// e^d for d <= 88. Rounding d * log2(e) adds a relative error of up to 1.3 * 2^-24 * |d|.
NPK_INLINE vf vf_exp(vf d) { return vf_exp2(vf_mul(d, vf_set(NPK_LOG2_E))); }
