// What every softmax kernel does to a logit x, given its row's maximum and a scale above 0.
#pragma once

#include "math/curve.h"
#include "math/log.h"
#include "math/lowest_max.h"

// NPK_PLAIN_GAIN * exp(scale * (x - max))
NPK_INLINE vf vf_logit_exp(vf x, vf max, float scale) {
  return vf_curve_finish(vf_curve_reduce(x, vf_curve_through(max, scale)));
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

// That sum, from the terms of the other x and the count of the maximal ones.
NPK_INLINE vf vf_sum_but_one(vf others, float gain, vf ties) {
  return vf_add(NPK_HAS_GAIN ? vf_mul(others, vf_set(1 / gain)) : others, vf_sub(ties, vf_set(1.0f)));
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
