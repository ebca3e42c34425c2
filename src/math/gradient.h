// The backward formulas: dx from y, dy and the row's total of the terms.
#pragma once

#include "math/exp.h"

NPK_INLINE vf vf_backward_term(vf y, vf dy) { return vf_mul(y, dy); }

NPK_INLINE vf vf_backward(vf y, vf dy, vf total, float scale) {
  return vf_mul(vf_mul(y, vf_set(scale)), vf_sub(dy, total));
}

NPK_INLINE vf vf_log_backward_term(vf y, vf dy) {
  (void)y;
  return dy;
}

// The error of vf_exp grows with |y|, which the bound of backward does not allow.
NPK_INLINE vf vf_log_backward(vf y, vf dy, vf total, float scale) {
  return vf_mul(vf_fms(vf_exp_accurate(y), total, dy), vf_set(-scale));
}
