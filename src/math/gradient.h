// The backward formulas: dx from y, dy and the row's total of the terms. A scale above 1 goes into
// the terms and a smaller one comes last, so that nothing underflows on the way to a normal result.
#pragma once

#include "math/exp.h"

NPK_INLINE vf vf_early_scale(float scale) { return vf_set(fabsf(scale) > 1 ? scale : 1); }
NPK_INLINE vf vf_late_scale(float scale) { return vf_set(fabsf(scale) > 1 ? 1 : scale); }

NPK_INLINE vf vf_backward_term(vf y, vf dy, float scale) {
  return vf_mul(vf_mul(y, vf_early_scale(scale)), dy);
}

NPK_INLINE vf vf_backward(vf y, vf dy, vf total, float scale) {
  return vf_mul(vf_fnma(y, total, vf_backward_term(y, dy, scale)), vf_late_scale(scale));
}

NPK_INLINE vf vf_log_backward_term(vf y, vf dy, float scale) {
  (void)y;
  return vf_mul(dy, vf_early_scale(scale));
}

// exp(y) is taken as a square, since it may be too small for a float where its product is not.
NPK_INLINE vf vf_log_backward(vf y, vf dy, vf total, float scale) {
  const vf root = vf_exp_accurate(vf_mul(y, vf_set(0.5f)));
  const vf term = vf_log_backward_term(y, dy, scale);
  return vf_mul(vf_fnma(vf_mul(root, total), root, term), vf_late_scale(scale));
}
