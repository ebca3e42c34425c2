// What every softmax kernel does to a logit x, given its row's maximum and a scale above 0.
#pragma once

#include "math/curve.h"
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

// The same bits in one operation fewer, where the difference neither overflows nor matters as a
// subnormal.
NPK_INLINE bool npk_log_is_direct(float max, float scale) {
  return NPK_LANES == 1 || (max <= 0x1p100f && scale <= 0x1p64f);
}

NPK_INLINE vf vf_logit_log_directly(vf x, vf max, float scale, vf log_sum) {
  return NPK_LANES == 1 ? vf_logit_log(x, max, scale, log_sum)
                        : vf_fms(vf_sub(x, max), vf_set(scale), log_sum);
}

// x, or -inf where a boolean mask is 0.
NPK_INLINE vf vf_unless_hidden(vf x, vi mask) {
  return vf_select(vi_equal(mask, vi_set(0)), vf_set(-INFINITY), x);
}

// factor * x + mask_scale * mask. A mask of -inf hides the key, whatever x and the mask's scale
// are.
NPK_INLINE vf vf_add_mask(vf x, vf factor, vf mask, vf mask_scale) {
  return vf_select(vf_equal(mask, vf_set(-INFINITY)), mask,
                   vf_fma(x, factor, vf_mul(mask, mask_scale)));
}

// The same bits with no select, for a mask_scale that is normal and above 0.
NPK_INLINE vf vf_add_mask_directly(vf x, vf factor, vf mask, vf mask_scale) {
  return vf_fma(vf_keep(vf_less(vf_set(-INFINITY), mask), x), factor, vf_mul(mask, mask_scale));
}
