// d^-beta. Three common exponents have short paths, which take a normal positive d, +inf or NaN.
#pragma once

#include <float.h>

#include "math/log.h"

// d * r, for an estimate r of d^-1/2. Where d is infinite, r is 0; this is then tiny and not NaN,
// so every correction below stays finite and leaves that exact 0 alone.
NPK_INLINE vf vf_root_from_estimate(vf d, vf r) {
#ifdef NPK_MAX_DROPS_FIRST_NAN
  return vf_max(vf_mul(d, r), vf_set(FLT_MIN));
#else
  return vf_fma(vf_at_most(d, vf_set(FLT_MAX)), r, vf_set(FLT_MIN));
#endif
}

// Newton's step doubles the correct bits of r.
NPK_INLINE vf vf_refine_rsqrt(vf d, vf r) {
  return vf_mul(vf_mul(r, vf_set(0.5f)), vf_fnma(vf_root_from_estimate(d, r), r, vf_set(3.0f)));
}

// At least 11 correct bits.
NPK_INLINE vf vf_rough_rsqrt(vf d) {
  return NPK_RSQRT_BITS < 11 ? vf_refine_rsqrt(d, vf_rsqrt_estimate(d)) : vf_rsqrt_estimate(d);
}

NPK_INLINE vf vf_power_beta1(vf d) { return vf_div(vf_set(1.0f), d); }

NPK_INLINE vf vf_power_beta050(vf d) {
  return NPK_RSQRT_BITS < 23 ? vf_refine_rsqrt(d, vf_rough_rsqrt(d)) : vf_rsqrt_estimate(d);
}

// With the estimates r of d^-1/2 and q of m^-1/2, where m = d * r,
//   d^-3/4 = r * q * (m * r)^-1/4 * (m * q^2)^-1/2.
// Both brackets are near 1, so one first-order step corrects both: r * q * (7/4 - m * r / 4 -
// m * q^2 / 2). What it leaves out is below 2.7 times the square of the estimates' error.
NPK_INLINE vf vf_power_beta075(vf d) {
  if (NPK_RSQRT_BITS < 23) {
    const vf r = vf_rough_rsqrt(d), half_r = vf_mul(r, vf_set(0.5f));
    const vf m = vf_root_from_estimate(d, r), q = vf_rough_rsqrt(m);
    return vf_mul(vf_mul(half_r, q), vf_fnma(m, vf_fma(q, q, half_r), vf_set(3.5f)));
  }
  const vf root = vf_sqrt(d);  // here an estimate would itself be a root and a division
  return vf_power_beta1(vf_mul(root, vf_sqrt(root)));
}

// ---- Any finite beta and any d, with the special values of C's pow: 2^(-beta * log2(d)) ----

#define NPK_PLAIN_EXPONENT 120.0f  // up to here, vf_exp2 neither overflows nor flushes

// With f = vf_split_for_log(d, &binade), the power is vf_exp2(vf_log2_of_power(f, binade, beta)) if
// |binade| is at most this. It never is for a d that is zero, subnormal, negative or not finite.
NPK_INLINE float npk_plain_binade(float beta) {
  return fabsf(beta) < 1 ? NPK_PLAIN_EXPONENT - 1 : NPK_PLAIN_EXPONENT / fabsf(beta) - 1;
}

// log2(1 + f) is odd in s = f / (2 + f), and |s| <= 1/5. The division takes the place of five
// multiplications. The relative error is below 2e-8; scripts/coefficients/log2.sollya made it.
NPK_INLINE vf vf_log2_of_parts(vf f, vf binade) {
  const vf s = vf_div(f, vf_add(f, vf_set(2.0f)));
  const vf square = vf_mul(s, s);
  vf p = vf_fma(square, vf_set(0x1.c64c4p-2f), vf_set(0x1.26f374p-1f));
  p = vf_fma(square, p, vf_set(0x1.ec722cp-1f));
  return vf_fma(s, vf_fma(square, p, vf_set(0x1.715476p1f)), binade);
}

NPK_INLINE vf vf_log2_of_power(vf f, vf binade, float beta) {
  return vf_mul(vf_log2_of_parts(f, binade), vf_set(-beta));
}

// For any d. A lane that needed no such care gets the same bits as without it.
NPK_COLD vf vf_power_with_care(vf d, float beta) {
  if (beta == 0) {
    return vf_set(1.0f);
  }
  const vf size = vf_abs(d);
  const vm is_tiny = vf_less(size, vf_set(FLT_MIN));
  const vm is_finite = vf_less(size, vf_set(INFINITY));
  vf binade;
  const vf f = vf_split_for_log(vf_select(is_tiny, vf_mul(size, vf_set(0x1p24f)), size), &binade);
  vf log = vf_log2_of_parts(f, vf_sub(binade, vf_keep(is_tiny, vf_set(24.0f))));
  log = vf_select(vf_equal(size, vf_set(0.0f)), vf_set(-INFINITY), vf_select(is_finite, log, size));

  // The square of a root overflows and underflows as the power itself does.
  const vf t = vf_at_most(vf_at_least(vf_mul(log, vf_set(-beta)), vf_set(-200.0f)), vf_set(200.0f));
  const vm is_far = vf_less(vf_set(NPK_PLAIN_EXPONENT), vf_abs(t));
  const vf root = vf_exp2(vf_select(is_far, vf_mul(t, vf_set(0.5f)), t));
  const vf power = vf_mul(root, vf_select(is_far, root, vf_set(1.0f)));

  const int32_t whole = fabsf(beta) < 0x1p24f ? (int32_t)beta : 0;
  if (fabsf(beta) < 0x1p24f && (float)whole != beta) {
    return vf_select(vf_less(vf_keep(is_finite, d), vf_set(0.0f)), vf_set(NAN), power);
  }
  const vi sign = vi_and(vf_bits(d), vi_set((uint32_t)whole << 31));
  return vf_from_bits(vi_or(vf_bits(power), sign));
}
