// cap * tanh(a), with a = z / cap. Below 5/8, tanh is an odd polynomial from
// scripts/coefficients/tanh.sollya; above, (1 - e) / (1 + e) with e = exp(-2|a|) no longer cancels.
#pragma once

#include "math/exp2.h"

NPK_INLINE vf vf_soft_cap(vf z, vf cap) {
  const vf a = vf_div(z, cap);
  const vf square = vf_mul(a, a);
  vf p = vf_fma(square, vf_set(-0x1.758facp-8f), vf_set(0x1.5211c4p-6f));
  p = vf_fma(square, p, vf_set(-0x1.b838ap-5f));
  p = vf_fma(square, p, vf_set(0x1.110704p-3f));
  p = vf_fma(square, p, vf_set(-0x1.555532p-2f));
  const vf near_zero = vf_fma(vf_mul(square, p), z, z);

  const vf one = vf_set(1.0f);
  const vf e = vf_exp2(vf_mul(vf_abs(a), vf_set(-2 * NPK_LOG2_E)));
  const vf signed_cap = vf_from_bits(vi_or(vf_bits(cap), vi_and(vf_bits(z), vi_set(0x80000000))));
  const vf far = vf_mul(signed_cap, vf_div(vf_sub(one, e), vf_add(one, e)));
  return vf_select(vf_less(vf_abs(a), vf_set(0.625f)), near_zero, far);
}
