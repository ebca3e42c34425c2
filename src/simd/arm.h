// What the NEON vocabularies share, on AArch64 and ARMv7. ARMv7's NEON always flushes subnormals.
#pragma once

#include <arm_neon.h>

#include "simd/bytes.h"

#if defined(__aarch64__) || defined(_M_ARM64)
#define NPK_AARCH64 1
#else
#define NPK_AARCH64 0
#endif

#define NPK_LANES 4
#define NPK_HAS_F16 (NPK_AARCH64 || NPK_HAS_FMA)  // VFPv4 brought both to ARMv7
#define NPK_HAS_SCALEF 0
#define NPK_RSQRT_BITS 8

typedef float32x4_t vf;
typedef uint32x4_t vi;
typedef uint32x4_t vm;

NPK_INLINE vf vf_set(float a) { return vdupq_n_f32(a); }
NPK_INLINE vf vf_add(vf a, vf b) { return vaddq_f32(a, b); }
NPK_INLINE vf vf_sub(vf a, vf b) { return vsubq_f32(a, b); }
NPK_INLINE vf vf_mul(vf a, vf b) { return vmulq_f32(a, b); }
NPK_INLINE vf vf_abs(vf a) { return vabsq_f32(a); }
NPK_INLINE vf vf_rsqrt_estimate(vf a) { return vrsqrteq_f32(a); }
NPK_INLINE vf vf_max(vf a, vf b) { return vmaxq_f32(a, b); }
NPK_INLINE vf vf_min(vf a, vf b) { return vminq_f32(a, b); }
NPK_INLINE vf vf_at_least(vf a, vf low) { return vmaxq_f32(a, low); }
NPK_INLINE vf vf_at_most(vf a, vf high) { return vminq_f32(a, high); }

NPK_INLINE vi vi_set(uint32_t a) { return vdupq_n_u32(a); }
NPK_INLINE vi vi_add(vi a, vi b) { return vaddq_u32(a, b); }
NPK_INLINE vi vi_sub(vi a, vi b) { return vsubq_u32(a, b); }
NPK_INLINE vi vi_and(vi a, vi b) { return vandq_u32(a, b); }
NPK_INLINE vi vi_or(vi a, vi b) { return vorrq_u32(a, b); }
NPK_INLINE vi vf_bits(vf a) { return vreinterpretq_u32_f32(a); }
NPK_INLINE vf vf_from_bits(vi bits) { return vreinterpretq_f32_u32(bits); }
NPK_INLINE vf vf_from_int(vi a) { return vcvtq_f32_s32(vreinterpretq_s32_u32(a)); }
NPK_INLINE vi vi_join_high(vi low, vi high) { return vsriq_n_u32(high, low, 16); }

NPK_INLINE vi vi_max_s16(vi a, vi b) {
  return vreinterpretq_u32_s16(vmaxq_s16(vreinterpretq_s16_u32(a), vreinterpretq_s16_u32(b)));
}

NPK_INLINE vi vi_min_s16(vi a, vi b) {
  return vreinterpretq_u32_s16(vminq_s16(vreinterpretq_s16_u32(a), vreinterpretq_s16_u32(b)));
}

// The intrinsics for a shift by an immediate take no function's argument; the operators do.
#if defined(_MSC_VER) && !defined(__clang__)
NPK_INLINE vi vi_shift_left(vi a, int bits) { return vshlq_u32(a, vdupq_n_s32(bits)); }
NPK_INLINE vi vi_shift_right(vi a, int bits) { return vshlq_u32(a, vdupq_n_s32(-bits)); }
NPK_INLINE vi vi_shift_right_signed(vi a, int bits) { return vshlq_s32(a, vdupq_n_s32(-bits)); }
NPK_INLINE void npk_prefetch(const void* p) { (void)p; }
#else
NPK_INLINE vi vi_shift_left(vi a, int bits) { return a << bits; }
NPK_INLINE vi vi_shift_right(vi a, int bits) { return a >> bits; }
NPK_INLINE vi vi_shift_right_signed(vi a, int bits) { return (vi)((int32x4_t)a >> bits); }
NPK_INLINE void npk_prefetch(const void* p) { __builtin_prefetch(p); }
#endif

NPK_INLINE vm vf_less(vf a, vf b) { return vcltq_f32(a, b); }
NPK_INLINE vm vf_equal(vf a, vf b) { return vceqq_f32(a, b); }
NPK_INLINE vm vi_equal(vi a, vi b) { return vceqq_u32(a, b); }
NPK_INLINE vf vf_keep(vm m, vf a) { return vf_from_bits(vi_and(m, vf_bits(a))); }
NPK_INLINE vf vf_select(vm m, vf a, vf b) { return vbslq_f32(m, a, b); }
NPK_INLINE bool vm_any(vm m) { return vget_lane_u64(vreinterpret_u64_u16(vmovn_u32(m)), 0) != 0; }

NPK_INLINE vm vm_first(size_t n) {
  static const uint32_t lanes[NPK_LANES] = {0, 1, 2, 3};
  return vcltq_u32(vld1q_u32(lanes), vi_set((uint32_t)n));
}

// Two indices leave the vector in each move, since such moves are slow.
NPK_INLINE uint32x2_t arm_lookup_pair(const uint32_t* table, uint32x2_t index) {
  const uint64_t pair = vget_lane_u64(vreinterpret_u64_u32(index), 0);
  return vld1_lane_u32(table + (pair >> 32), vld1_dup_u32(table + (uint32_t)pair), 1);
}

NPK_INLINE vi vi_lookup(const uint32_t* table, vi index) {
  return vcombine_u32(arm_lookup_pair(table, vget_low_u32(index)),
                      arm_lookup_pair(table, vget_high_u32(index)));
}

NPK_INLINE vf vf_load(const void* p, size_t n, float fill) {
  const float* x = p;
  if (n == NPK_LANES) {
    return vld1q_f32(x);
  }
  if (n == 1) {
    return vld1q_lane_f32(x, vf_set(fill), 0);
  }
  const vf two = vcombine_f32(vld1_f32(x), vdup_n_f32(fill));
  return n == 2 ? two : vld1q_lane_f32(x + 2, two, 2);
}

NPK_INLINE void vf_store(void* p, size_t n, vf v) {
  float* y = p;
  if (n == NPK_LANES) {
    vst1q_f32(y, v);
  } else if (n == 1) {
    vst1q_lane_f32(y, v, 0);
  } else {
    vst1_f32(y, vget_low_f32(v));
    if (n == 3) {
      vst1q_lane_f32(y + 2, v, 2);
    }
  }
}

// No intrinsic stores past the caches.
NPK_INLINE void vf_stream(void* p, vf v) { vf_store(p, NPK_LANES, v); }
NPK_INLINE void npk_stream_fence(void) {}

NPK_INLINE uint16x4_t arm_load_u16(const void* p, size_t n) {
  return n == NPK_LANES ? vld1_u16(p) : vcreate_u16(npk_load_bytes(p, 2 * n));
}

NPK_INLINE void arm_store_u16(void* p, size_t n, uint16x4_t v) {
  if (n == NPK_LANES) {
    vst1_u16(p, v);
  } else {
    npk_store_bytes(p, 2 * n, vget_lane_u64(vreinterpret_u64_u16(v), 0));
  }
}

NPK_INLINE vi vi_load_high(const void* p, size_t n) { return vshll_n_u16(arm_load_u16(p, n), 16); }
NPK_INLINE void vi_store_high(void* p, size_t n, vi v) { arm_store_u16(p, n, vshrn_n_u32(v, 16)); }

NPK_INLINE vi vi_load_u8(const void* p, size_t n) {
  return vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(npk_load_bytes(p, n)))));
}

NPK_INLINE void vi_store_u8(void* p, size_t n, vi v) {
  const uint8x8_t bytes = vmovn_u16(vcombine_u16(vmovn_u32(v), vmovn_u32(v)));
  npk_store_bytes(p, n, vget_lane_u32(vreinterpret_u32_u8(bytes), 0));
}

#if NPK_HAS_F16  // These conversions keep f16 subnormals in every floating-point mode.
NPK_INLINE vf vf_load_f16(const void* p, size_t n) {
  return vcvt_f32_f16(vreinterpret_f16_u16(arm_load_u16(p, n)));
}

NPK_INLINE void vf_store_f16(void* p, size_t n, vf v) {
  arm_store_u16(p, n, vreinterpret_u16_f16(vcvt_f16_f32(v)));
}
#endif

NPK_INLINE float vf_reduce_add(vf a) {
  const float32x2_t half = vadd_f32(vget_low_f32(a), vget_high_f32(a));
  return vget_lane_f32(vpadd_f32(half, half), 0);
}

NPK_INLINE float vf_reduce_max(vf a) {
  const float32x2_t half = vmax_f32(vget_low_f32(a), vget_high_f32(a));
  return vget_lane_f32(vpmax_f32(half, half), 0);
}

NPK_INLINE void vf_zip(vf a, vf b, vf* low, vf* high) {
  const float32x4x2_t zipped = vzipq_f32(a, b);
  *low = zipped.val[0];
  *high = zipped.val[1];
}

NPK_INLINE void vf_unzip(vf low, vf high, vf* a, vf* b) {
  const float32x4x2_t unzipped = vuzpq_f32(low, high);
  *a = unzipped.val[0];
  *b = unzipped.val[1];
}

#define vf_slide(low, high, shift) vextq_f32(low, high, shift)
