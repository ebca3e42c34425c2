// What every softmax kernel does to a logit x, given its row's maximum and a scale above 0.
// Subtracting before scaling keeps the error in proportion to the distance from the maximum.
//
// Vectors take scales from 2^-64 to 2^100. One lane works in double, so it takes any: above
// 2^100, a difference too small for a float still counts.
#pragma once

#include "math/exp2.h"
#include "math/lowest_max.h"

// The first half of exp(scale * (x - max)).
NPK_INLINE vf_exp_parts vf_logit_reduce(vf x, vf max, float scale) {
#if NPK_LANES == 1
  return vf_exp2_reduce((float)(((double)x - max) * ((double)scale * NPK_LOG2_E)));
#else
  // In this order, x86 takes x straight from memory.
  return vf_exp2_reduce(vf_mul(vf_sub(max, x), vf_set(-scale * NPK_LOG2_E)));
#endif
}

NPK_INLINE vf vf_logit_exp(vf x, vf max, float scale) {
  return vf_exp2_finish(vf_logit_reduce(x, max, scale));
}

// scale * (x - max) - log_sum. Halving first keeps the difference from overflowing.
NPK_INLINE vf vf_logit_log(vf x, vf max, float scale, vf log_sum) {
#if NPK_LANES == 1
  return (float)(((double)x - max) * scale - log_sum);
#else
  const vf half = vf_set(0.5f);
  return vf_fms(vf_fms(x, half, vf_mul(max, half)), vf_set(2 * scale), log_sum);
#endif
}

// Log-softmax takes log1p of a sum that leaves out one maximal term, so small terms must not be
// added to a 1. This counts the maximal terms in *ties, and returns the term e of any other x.
NPK_INLINE vf vf_unless_max(vf e, vf x, vf max, vf* ties) {
  const vm is_max = vf_equal(x, max);
#if NPK_LANES == 16  // one masked addition
  *ties = vf_select(is_max, vf_add(*ties, vf_set(1.0f)), *ties);
#else
  *ties = vf_add(*ties, vf_keep(is_max, vf_set(1.0f)));
#endif
  return vf_select(is_max, vf_set(0.0f), e);
}

NPK_INLINE vf vf_logit_exp_unless_max(vf x, vf max, float scale, vf* ties) {
  return vf_unless_max(vf_logit_exp(x, max, scale), x, max, ties);
}

// A row that holds +inf has a logsumexp, but its log-softmax is all NaN.
NPK_INLINE vf vf_nan_if_infinite(vf log_sum, vf max) { return vf_add(log_sum, vf_sub(max, max)); }

// A mask of -inf hides the key, whatever z and the mask's scale are.
NPK_INLINE vf vf_add_mask(vf z, vf mask, vf mask_scale) {
  return vf_select(vf_equal(mask, vf_set(-INFINITY)), mask, vf_fma(mask, mask_scale, z));
}
