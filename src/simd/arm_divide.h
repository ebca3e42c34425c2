// vf_div and vf_sqrt for NEON. ARMv7 has only 8-bit estimates: a Newton step takes one to 16 bits,
// and the residual corrects the result to within 1.5 ulp, or 0.51 with FMA.
#pragma once

#if NPK_AARCH64
NPK_INLINE vf vf_div(vf a, vf b) { return vdivq_f32(a, b); }
NPK_INLINE vf vf_sqrt(vf a) { return vsqrtq_f32(a); }
#else
// Brings *a near 1, and returns the bits of the power of two that it took out.
NPK_INLINE vi arm_normalize(vf* a) {
  const vi field = vi_and(vf_bits(*a), vi_set(0x7F800000));
  const vi binade = vminq_u32(vmaxq_u32(field, vi_set(0x00800000)), vi_set(0x7E800000));
  *a = vf_mul(*a, vf_from_bits(vi_sub(vi_set(0x7F000000), binade)));
  return binade;
}

NPK_INLINE vf vf_div(vf a, vf b) {
  // Near 1, neither the reciprocal nor the residual is flushed.
  const vi exponent = vi_sub(arm_normalize(&a), arm_normalize(&b));
  const vf estimate = vrecpeq_f32(b);
  const vf reciprocal = vf_mul(estimate, vrecpsq_f32(b, estimate));
  const vf rough = vf_mul(a, reciprocal);
  const vf start = vf_select(vf_equal(a, b), vf_set(1.0f), rough);
  const vf quotient = vf_fma(vf_fma(vnegq_f32(b), start, a), reciprocal, start);
  // The residual is NaN for a zero divisor or an infinity, where the rough result is exact.
  const vf near_one = vf_select(vf_equal(quotient, quotient), quotient, rough);

  // The exponent goes back in two halves, since the whole may be out of range.
  const vi one = vf_bits(vf_set(1.0f));
  const vi half = vi_and(vi_shift_right_signed(exponent, 1), vi_set(0xFF800000));
  return vf_mul(vf_mul(near_one, vf_from_bits(vi_add(one, half))),
                vf_from_bits(vi_add(one, vi_sub(exponent, half))));
}

NPK_INLINE vf vf_sqrt(vf a) {
  // Scaling towards 1 keeps the residual from being flushed, and the square from overflowing.
  const vm is_small = vf_less(a, vf_set(1.0f));
  const vf scaled = vf_mul(a, vf_select(is_small, vf_set(0x1p64f), vf_set(0x1p-64f)));

  const vf estimate = vf_rsqrt_estimate(scaled);
  const vf reciprocal = vf_mul(estimate, vrsqrtsq_f32(vf_mul(scaled, estimate), estimate));
  const vf rough = vf_mul(scaled, reciprocal);
  const vf residual = vf_fma(vnegq_f32(rough), rough, scaled);
  const vf root = vf_fma(residual, vf_mul(reciprocal, vf_set(0.5f)), rough);
  const vm is_own_root = vi_or(vf_equal(a, vf_set(0.0f)), vf_equal(a, vf_set(INFINITY)));
  return vf_select(is_own_root, a,
                   vf_mul(root, vf_select(is_small, vf_set(0x1p-32f), vf_set(0x1p32f))));
}
#endif
