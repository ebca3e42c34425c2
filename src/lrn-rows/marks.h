// Marks the elements whose slope is too extreme for f32, as lrn/operands.h describes.
#pragma once

#include "lrn-rows/kernel.h"
#include "simd/simd.h"

// Goes over a row that has just been saved, and returns whether it marked any element. It
// adds the terms in the order of the kernels, and so finds the d that they had.
NPK_COLD bool npk_mark_extremes(const npk_lrn_operands* in, const npk_lrn_rows* row) {
  bool marked = false;
  for (size_t i = 0; i < row->n; i += NPK_LANES) {
    const size_t n = npk_lanes_from(i, row->n), at = row->at + i;
    vf sum = vf_set(0.0f);
    for (size_t j = 0; j < row->count; j++) {
      sum = vf_add(sum, vf_load(row->terms[j] + i, n, 0));
    }
    const vf d = vf_fma(sum, vf_set(in->coefficient), vf_set(in->k));
    const vf factor = vf_load(in->factor + at, n, 0);
    const vf ratio = vf_select(vm_first(n), vf_div(factor, d), vf_set(1.0f));
    const vf unless_huge = vf_select(vf_less(vf_set(0x1p80f), ratio), vf_set(0.0f), ratio);
    const vm is_extreme = vf_less(unless_huge, vf_set(in->least_ratio));
    if (vm_any(is_extreme)) {
      marked = true;
      const vf slope = vf_load(in->slope + at, n, 0);
      vf_store(in->slope + at, n, vf_select(is_extreme, d, slope));
      vf_store(in->factor + at, n, vf_select(is_extreme, vf_mul(factor, vf_set(-1.0f)), factor));
    }
  }
  return marked;
}
