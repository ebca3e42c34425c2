// A row's curve takes a logit x to gain * exp(scale * (x - max)). Softmax ignores a constant gain,
// and allowing one saves operations. The error grows only with the distance from the maximum.
//
// Vectors take scales from 2^-117 to 2^100. One lane works in double, so it takes any: above
// 2^100, a difference too small for a float still counts.
#pragma once

#include "math/exp2.h"

// Elsewhere the gain is 1: a multiply-add that rounds twice needs the maximum subtracted first, and
// with scalef nothing would be saved.
#define NPK_HAS_GAIN (NPK_HAS_FMA && !NPK_HAS_SCALEF)

#if NPK_HAS_GAIN
#include "math/gain.h"

typedef struct vf_curve {
  vf pivot;  // subtracted from x
  vf top;    // max - pivot
  vf slope, rounder;
  vf floor;  // where 2^n gets an exponent field of 0
  bool is_direct;
} vf_curve;

// Enough of a direct curve to reduce with.
NPK_INLINE vf_curve vf_curve_of_rounder(vf rounder, float scale) {
  const vf lowest = vf_sub(vf_set(NPK_GAIN_ROUNDER), rounder);
  return (vf_curve){.slope = vf_set(scale * (NPK_LOG2_E / 4)),
                    .rounder = rounder,
                    .floor = vf_mul(lowest, vf_set(4 * NPK_LN_2 / scale))};
}

NPK_INLINE vf_curve vf_curve_about(vf pivot, vf top, float scale, bool is_direct) {
  const vf slope = vf_set(scale * (NPK_LOG2_E / 4));
  vf_curve curve =
      vf_curve_of_rounder(vf_fnma(top, slope, vf_set(NPK_GAIN_ROUNDER + 127.0f / 4)), scale);
  curve.pivot = pivot;
  curve.top = top;
  curve.is_direct = is_direct;
  return curve;
}

NPK_INLINE vf_curve vf_curve_through(vf max, float scale) {
  return vf_curve_about(max, vf_set(0.0f), scale, false);
}

// Unless the maximum is huge, the step nearest to it can go into the rounder. The
// curve is then direct: it subtracts nothing. What is left of the maximum changes the gain.
NPK_INLINE vf_curve vf_direct_curve(float max, float scale) {
  return vf_curve_about(vf_set(0.0f), vf_set(max), scale, true);
}

// Below this |max|, the floor is finite, and exact enough.
NPK_INLINE float npk_direct_limit(float scale) {
  return 0x1p18f / (scale > 0x1p-100f ? scale : 0x1p-100f);
}

NPK_INLINE vf_curve vf_curve_direct_if(bool allowed, float max, float scale) {
  return allowed && fabsf(max) < npk_direct_limit(scale) ? vf_direct_curve(max, scale)
                                                         : vf_curve_through(vf_set(max), scale);
}

// The same where each lane has a row of its own, and so decides by itself.
NPK_INLINE vf_curve vf_curves_direct_where_near(vf max, float scale) {
  const vm is_near = vf_less(vf_abs(max), vf_set(npk_direct_limit(scale)));
  const vf pivot = vf_select(is_near, vf_set(0.0f), max);
  return vf_curve_about(pivot, vf_keep(is_near, max), scale, vm_all(is_near));
}

NPK_INLINE vf_exp_parts vf_curve_reduce_directly(vf x, vf_curve curve) {
  x = vf_at_least(x, curve.floor);
  const vf rounded = vf_fma(x, curve.slope, curve.rounder);
  return (vf_exp_parts){vf_power_of_step(rounded),
                        vf_fma(x, curve.slope, vf_sub(curve.rounder, rounded))};
}

NPK_INLINE vf_exp_parts vf_curve_reduce(vf x, vf_curve curve) {
  return vf_curve_reduce_directly(vf_sub(x, curve.pivot), curve);
}

NPK_INLINE vf vf_curve_finish(vf_exp_parts e) { return vf_mul(vf_gain_polynomial(e.r), e.scale); }
NPK_INLINE vf vf_curve_finish_onto(vf sum, vf_exp_parts e) {
  return vf_fma(vf_gain_polynomial(e.r), e.scale, sum);
}

NPK_INLINE vf vf_curve_finish_roughly(vf_exp_parts e, vf factor) {
  return vf_gain_finish_roughly(e, factor);
}

// It has the bits of the maximum's own term, so that no normalized result can come out above 1.
NPK_INLINE float npk_gain(vf_curve curve) {
  float gain = NPK_PLAIN_GAIN;
  if (curve.is_direct) {
    vf_store(&gain, 1, vf_curve_finish(vf_curve_reduce_directly(curve.top, curve)));
  }
  return gain;
}
#else
#define NPK_PLAIN_GAIN 1.0f

typedef struct vf_curve {
  vf max;
  float scale;
  bool is_direct;  // always, as there is only the one way to reduce
} vf_curve;

NPK_INLINE vf_curve vf_curve_through(vf max, float scale) { return (vf_curve){max, scale, true}; }

NPK_INLINE vf_curve vf_direct_curve(float max, float scale) {
  return vf_curve_through(vf_set(max), scale);
}

NPK_INLINE vf_curve vf_curves_direct_where_near(vf max, float scale) {
  return vf_curve_through(max, scale);
}

NPK_INLINE vf_curve vf_curve_direct_if(bool allowed, float max, float scale) {
  (void)allowed;
  return vf_direct_curve(max, scale);
}

NPK_INLINE vf_exp_parts vf_curve_reduce(vf x, vf_curve curve) {
#if NPK_LANES == 1
  return vf_exp2_reduce((float)(((double)x - curve.max) * ((double)curve.scale * NPK_LOG2_E)));
#else
  // In this order, x86 takes x straight from memory.
  return vf_exp2_reduce(vf_mul(vf_sub(curve.max, x), vf_set(-curve.scale * NPK_LOG2_E)));
#endif
}

NPK_INLINE vf_exp_parts vf_curve_reduce_directly(vf x, vf_curve curve) {
  return vf_curve_reduce(x, curve);
}

NPK_INLINE vf vf_curve_finish(vf_exp_parts e) { return vf_exp2_finish(e); }
NPK_INLINE vf vf_curve_finish_onto(vf sum, vf_exp_parts e) {
  return vf_add(sum, vf_exp2_finish(e));
}

NPK_INLINE vf vf_curve_finish_roughly(vf_exp_parts e, vf factor) {
  return vf_exp2_finish_roughly(e, 1, factor);
}

NPK_INLINE float npk_gain(vf_curve curve) {
  (void)curve;
  return NPK_PLAIN_GAIN;
}
#endif
