// The backward formulas: dx from y, dy and the row's total of the terms.
#pragma once

#include "math/exp.h"

NPK_INLINE vf vf_backward_term(vf y, vf dy) { return vf_mul(y, dy); }

// A large scale comes first and a small one last, so that nothing underflows on the way.
NPK_INLINE vf vf_backward(vf y, vf dy, vf total, float scale) {
  const bool large = fabsf(scale) > 1;
  const vf product = vf_mul(vf_mul(y, vf_set(large ? scale : 1)), vf_sub(dy, total));
  return vf_mul(product, vf_set(large ? 1 : scale));
}

NPK_INLINE vf vf_log_backward_term(vf y, vf dy) {
  (void)y;
  return dy;
}

// exp(y) is taken as a square, since it may be too small for a float where its product is not.
NPK_INLINE vf vf_log_backward(vf y, vf dy, vf total, float scale) {
  const vf root = vf_exp_accurate(vf_mul(y, vf_set(0.5f)));
  return vf_mul(vf_fms(vf_mul(root, total), root, dy), vf_set(-scale));
}
