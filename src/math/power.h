// d^-beta. Three common exponents have short paths, which take a normal positive d, +inf or NaN.
#pragma once

#include <float.h>

#include "math/log.h"

// Zeroes a correction where d is infinite: there it is NaN, and the estimate, 0, is exact.
NPK_INLINE vf vf_unless_infinite(vf d, vf correction) {
  return vf_keep(vf_less(d, vf_set(INFINITY)), correction);
}

// Newton's step doubles the correct bits of r, an estimate of d^-1/2.
NPK_INLINE vf vf_refine_rsqrt(vf d, vf r) {
  const vf half = vf_mul(r, vf_set(0.5f));
  return vf_mul(half, vf_unless_infinite(d, vf_fnma(vf_mul(d, r), r, vf_set(3.0f))));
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
  if (NPK_RSQRT_BITS >= 23) {  // where an estimate is itself a root and a division
    const vf root = vf_sqrt(d);
    return vf_power_beta1(vf_mul(root, vf_sqrt(root)));
  }
  const vf r = vf_rough_rsqrt(d);
  const vf m = vf_mul(d, r);
  const vf q = vf_rough_rsqrt(m);
  const vf half = vf_mul(r, vf_set(0.5f));
  const vf correction = vf_fnma(m, vf_fma(q, q, half), vf_set(3.5f));
  return vf_mul(half, vf_unless_infinite(d, vf_mul(q, correction)));
}

// ---- Any finite beta and any d, with the special values of C's pow: 2^(-beta * log2(d)) ----

#define NPK_PLAIN_EXPONENT 120.0f  // up to here, vf_exp2 neither overflows nor flushes

// The largest binary exponent of a d that needs no special care.
NPK_INLINE float npk_plain_binade(float beta) {
  return fabsf(beta) < 1 ? NPK_PLAIN_EXPONENT - 1 : NPK_PLAIN_EXPONENT / fabsf(beta) - 1;
}

NPK_INLINE vf vf_log2_of_parts(vf f, vf binade) {
  return vf_fma(vf_log1p_near_zero(f), vf_set(NPK_LOG2_E), binade);
}

// A lane that vf_power could have done by itself gets the same bits here.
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

// plain_binade is npk_plain_binade(beta). The split gives a binade beyond it to every d that is
// zero, subnormal, negative or not finite.
NPK_INLINE vf vf_power(vf d, float beta, vf plain_binade) {
  vf binade;
  const vf f = vf_split_for_log(d, &binade);
  if (vm_any(vf_less(plain_binade, vf_abs(binade)))) {
    return vf_power_with_care(d, beta);
  }
  return vf_exp2(vf_mul(vf_log2_of_parts(f, binade), vf_set(-beta)));
}
