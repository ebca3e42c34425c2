// tanh(a): an odd polynomial below 5/8, from scripts/coefficients/tanh.sollya, and above that
// (1 - e) / (1 + e) with e = exp(-2|a|), which no longer cancels there.
#pragma once

#include "math/exp2.h"

NPK_INLINE vf vf_tanh(vf a) {
  const vf square = vf_mul(a, a);
  vf p = vf_fma(square, vf_set(-0x1.758facp-8f), vf_set(0x1.5211c4p-6f));
  p = vf_fma(square, p, vf_set(-0x1.b838ap-5f));
  p = vf_fma(square, p, vf_set(0x1.110704p-3f));
  p = vf_fma(square, p, vf_set(-0x1.555532p-2f));
  const vf near_zero = vf_fma(vf_mul(square, p), a, a);

  const vf one = vf_set(NPK_EXP2_GAIN);
  const vf e = vf_gained_exp2(vf_mul(vf_abs(a), vf_set(-2 * NPK_LOG2_E)));
  const vi sign = vi_and(vf_bits(a), vi_set(0x80000000));
  const vf far = vf_from_bits(vi_or(vf_bits(vf_div(vf_sub(one, e), vf_add(one, e))), sign));
  return vf_select(vf_less(vf_abs(a), vf_set(0.625f)), near_zero, far);
}
