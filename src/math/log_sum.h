// Log-softmax takes log1p of a sum that leaves out one maximal term. To keep a result near 0
// accurate, small terms must not be added to that large one.
#pragma once

#include "math/log.h"
#include "math/logits.h"

// Holds each lane's largest term back, and returns the one to add.
NPK_INLINE vf vf_hold_largest(vf e, vf* largest) {
  const vf lesser = vf_at_most(e, *largest);
  *largest = vf_max(*largest, e);
  return lesser;
}

// That care is needless if some other term is at least an eighth of the maximal one: the plain sum
// then loses too little when that is taken off again. The lanes' maxima may show such a term.
NPK_INLINE float npk_runner_up(vf maxima, float max) {
  return NPK_HAS_GAIN
             ? vf_reduce_max(vf_select(vf_equal(maxima, vf_set(max)), vf_set(-INFINITY), maxima))
             : -INFINITY;
}

NPK_INLINE bool npk_plain_sum_will_do(float max, float runner_up, float scale) {
  return NPK_HAS_GAIN && (max - runner_up) * scale <= 3 * NPK_LN_2;
}

NPK_INLINE vf vf_add_for_log(vf sum, vf_exp_parts e, bool is_plain, vf* largest) {
  return is_plain ? vf_curve_finish_onto(sum, e)
                  : vf_add(sum, vf_hold_largest(vf_curve_finish(e), largest));
}

// Returns the term e, unless `is_max`; then it counts in *ties.
NPK_INLINE vf vf_unless_max(vf e, vm is_max, vf* ties) {
#if NPK_LANES == 16  // one masked addition
  *ties = vf_select(is_max, vf_add(*ties, vf_set(1.0f)), *ties);
#else
  *ties = vf_add(*ties, vf_keep(is_max, vf_set(1.0f)));
#endif
  return vf_select(is_max, vf_set(0.0f), e);
}

// Gives back the terms that were held, but for the maximal ones, which *ties is set to count.
NPK_INLINE vf vf_release_largest(vf largest, float gain, vf* ties) {
  const vm is_max = vf_equal(largest, vf_set(gain));
  *ties = vf_keep(is_max, vf_set(1.0f));
  return vf_select(is_max, vf_set(0.0f), largest);
}

// The sum but one, from the other terms and the count of the maximal ones.
NPK_INLINE vf vf_sum_but_one(vf others, float gain, vf ties) {
  return vf_add(NPK_HAS_GAIN ? vf_mul(others, vf_set(1 / gain)) : others,
                vf_sub(ties, vf_set(1.0f)));
}

NPK_INLINE vf vf_row_sum_but_one(vf sums, vf largest, float gain) {
  vf ties;
  sums = vf_add(sums, vf_release_largest(largest, gain, &ties));
  return vf_sum_but_one(vf_set(vf_reduce_add(sums)), gain, vf_set(vf_reduce_add(ties)));
}

// A row that holds +inf has a logsumexp, but its log-softmax is all NaN.
NPK_INLINE vf vf_nan_if_infinite(vf log_sum, vf max) { return vf_add(log_sum, vf_sub(max, max)); }
