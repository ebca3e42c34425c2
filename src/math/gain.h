// NPK_PLAIN_GAIN * 16^t, for a fused multiply-add. A gain other than 1 saves an operation on
// exp2.h's way, and with the powers of 16 it stays near 1.
//
// Adding NPK_GAIN_ROUNDER + 127/4 rounds t to a step. vf_power_of_step makes 16^step of that sum,
// which is 0 at -127/4, and vf_gain_polynomial takes the rest of t.
#pragma once

#include "math/exp2.h"

#if NPK_HAS_PICK
// Four steps to an octave, from a table. That takes as many operations as the monic polynomial, but
// fewer multiplications and registers.
#define NPK_GAIN_ROUNDER 0x1.8p19f
#define NPK_PLAIN_GAIN 0x1.79c892p0f

// The shift spills a step's j quarters into the significand: (1 + j/4 - 2^(j/4)) * 2^23 too much.
NPK_INLINE vf vf_power_of_step(vf rounded) {
  const vi excess = vi_pick(vf_bits(rounded), 0, 509968, 719629, 572163);
  return vf_from_bits(vi_sub(vi_shift_left(vf_bits(rounded), 21), excess));
}

// A quartic from three constants, which scripts/coefficients/quartic.py made. With the table and
// all rounding, the relative error is below 2.5e-7.
NPK_INLINE vf vf_gain_polynomial(vf r) {
  const vf t = vf_fma(r, vf_set(0x1.62e344p0f), vf_set(0x1.f7a786p-2f));
  const vf u = vf_fma(t, t, vf_set(0x1.7ffdecp-1f));
  return vf_fma(u, u, t);
}

// Its relative error is below 2.8e-5; scripts/coefficients/gain.sollya made it.
NPK_INLINE vf vf_gain_finish_roughly(vf_exp_parts e, vf factor) {
  const vf gain = vf_mul(factor, vf_set(NPK_PLAIN_GAIN));
  const vf p =
      vf_fma(e.r, vf_mul(gain, vf_set(0x1.ebf93ap1f)), vf_mul(gain, vf_set(0x1.633872p1f)));
  return vf_mul(vf_fma(e.r, p, gain), e.scale);
}
#else
#define NPK_GAIN_ROUNDER 0x1.8p21f
#define NPK_PLAIN_GAIN 0x1.78f084p-1f

NPK_INLINE vf vf_power_of_step(vf rounded) {
  return vf_from_bits(vi_shift_left(vf_bits(rounded), 23));
}

// Monic, with a relative error below 1e-7; scripts/coefficients/gain.sollya made it.
NPK_INLINE vf vf_gain_polynomial(vf r) {
  vf p = vf_add(r, vf_set(0x1.d2a462p0f));
  p = vf_fma(r, p, vf_set(0x1.4ec46ep1f));
  p = vf_fma(r, p, vf_set(0x1.6a327ep1f));
  p = vf_fma(r, p, vf_set(0x1.054644p1f));
  return vf_fma(r, p, vf_set(NPK_PLAIN_GAIN));
}

NPK_INLINE vf vf_gain_finish_roughly(vf_exp_parts e, vf factor) {
  return vf_exp2_finish_roughly(e, 4, vf_mul(factor, vf_set(NPK_PLAIN_GAIN)));
}
#endif
