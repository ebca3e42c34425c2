// Shortcuts for softmax from a compact type (16 or 8 bits) to the same type. A word is one
// vector's worth of bytes: two vectors of 16-bit elements, or four of 8-bit ones.
#pragma once

#include "math/logits.h"
#include "math/storage.h"

// These two take any alignment.
NPK_INLINE vi vi_load_word(const void* p) {
  vi word;
  memcpy(&word, p, sizeof word);
  return word;
}

NPK_INLINE void vi_store_word(void* p, vi word) { memcpy(p, &word, sizeof word); }

// bf16 needs no shuffle if its two vectors are the even and the odd elements of a word.
NPK_INLINE vf vf_split_bf16(vi word, bool high) {
  return vf_from_bits(high ? vi_and(word, vi_set(0xFFFF0000)) : vi_shift_left(word, 16));
}

// Rounds as vf_store_bf16 does. The carry cannot spoil a NaN that came from a bf16.
NPK_INLINE vi vi_join_bf16(vf low, vf high) {
  return vi_join_high(vi_add(vf_bits(low), vi_set(0x8000)), vi_add(vf_bits(high), vi_set(0x8000)));
}

// Two words that hold the largest element so far, and nothing larger. Words are compared as they
// are, which costs a fraction of converting them.
typedef struct vi_leaders {
  vi word[2];
} vi_leaders;

// Floats order as integers do, but for negative ones, which order the other way.
NPK_INLINE vi_leaders vi_leaders_of_f16(vi word) { return (vi_leaders){{word, word}}; }
NPK_INLINE vi_leaders vi_leaders_of_bf16(vi word) { return vi_leaders_of_f16(word); }

// Each byte gets to decide a comparison of 16 bits.
NPK_INLINE vi_leaders vi_leaders_of_s8(vi word) {
  return (vi_leaders){{word, vi_or(vi_shift_left(word, 8), vi_shift_right(word, 24))}};
}

NPK_INLINE vi_leaders vi_leaders_of_u8(vi word) {
  const vi even = vi_set(0x00FF00FF);
  return (vi_leaders){{vi_and(word, even), vi_and(vi_shift_right(word, 8), even)}};
}

NPK_INLINE vi_leaders vi_better_leaders(vi_leaders a, vi_leaders b, bool floats) {
  return (vi_leaders){{vi_max_s16(a.word[0], b.word[0]), floats
                                                             ? vi_min_s16(a.word[1], b.word[1])
                                                             : vi_max_s16(a.word[1], b.word[1])}};
}

// The lowest bf16. Unlike -FLT_MAX, it leaves room below for a curve's floor.
#define NPK_LOWEST_COMPACT_MAX (-0x1.fep127f)

// A curve that is always direct. Its scale is capped for that, which changes no result: at the cap,
// the next compact value below max is already 2^7 lower.
NPK_INLINE float npk_compact_scale(float max, float scale) {
  const float cap = 0x1p18f / fabsf(max);
  return NPK_HAS_FMA && cap < scale ? cap : scale;
}

#if NPK_HAS_SCALEF
// Beside so short a polynomial, it pays here too to fold the subtraction into a multiply-add. What
// rounding the offset loses becomes the gain.
typedef struct vf_compact_curve {
  vf slope, offset;
  float gain;
} vf_compact_curve;

NPK_INLINE vf_compact_curve vf_compact_curve_through(float max, float scale) {
  vf_compact_curve curve = {.slope = vf_set(npk_compact_scale(max, scale) * NPK_LOG2_E)};
  curve.offset = vf_mul(vf_set(-max), curve.slope);
  vf_store(&curve.gain, 1, vf_exp2(vf_fma(vf_set(max), curve.slope, curve.offset)));
  return curve;
}

NPK_INLINE vf_exp_parts vf_compact_reduce(vf x, vf_compact_curve curve) {
  return vf_exp2_reduce(vf_fma(x, curve.slope, curve.offset));
}
#else
typedef struct vf_compact_curve {
  vf_curve curve;
  float gain;
} vf_compact_curve;

NPK_INLINE vf_compact_curve vf_compact_curve_through(float max, float scale) {
  const vf_curve curve = vf_direct_curve(max, npk_compact_scale(max, scale));
  return (vf_compact_curve){curve, npk_gain(curve)};
}

NPK_INLINE vf_exp_parts vf_compact_reduce(vf x, vf_compact_curve curve) {
  return vf_curve_reduce_directly(x, curve.curve);
}
#endif
