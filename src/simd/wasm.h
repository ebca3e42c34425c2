// What the WebAssembly vocabularies share, all of it SIMD128.
#pragma once

#include <wasm_simd128.h>

#include "simd/bytes.h"

#define NPK_LANES 4
#define NPK_HAS_FMA 0  // a relaxed multiply-add may round once or twice
#define NPK_HAS_F16 0
#define NPK_HAS_SCALEF 0
#define NPK_RSQRT_BITS 23

typedef v128_t vf;
typedef v128_t vi;
typedef v128_t vm;

NPK_INLINE vf vf_set(float a) { return wasm_f32x4_splat(a); }
NPK_INLINE vf vf_add(vf a, vf b) { return wasm_f32x4_add(a, b); }
NPK_INLINE vf vf_sub(vf a, vf b) { return wasm_f32x4_sub(a, b); }
NPK_INLINE vf vf_mul(vf a, vf b) { return wasm_f32x4_mul(a, b); }
NPK_INLINE vf vf_div(vf a, vf b) { return wasm_f32x4_div(a, b); }
NPK_INLINE vf vf_sqrt(vf a) { return wasm_f32x4_sqrt(a); }
NPK_INLINE vf vf_abs(vf a) { return wasm_f32x4_abs(a); }
NPK_INLINE vf vf_rsqrt_estimate(vf a) { return vf_div(vf_set(1.0f), vf_sqrt(a)); }

// pmax is one instruction on an x86 host and two on Arm; max is about eight on x86 and one on Arm.
NPK_INLINE vf vf_at_least(vf a, vf low) { return wasm_f32x4_pmax(a, low); }
NPK_INLINE vf vf_at_most(vf a, vf high) { return wasm_f32x4_pmin(a, high); }
NPK_INLINE vf vf_max_arm(vf a, vf b) { return wasm_f32x4_max(a, b); }

NPK_INLINE vi vi_set(uint32_t a) { return wasm_u32x4_splat(a); }
NPK_INLINE vi vi_add(vi a, vi b) { return wasm_i32x4_add(a, b); }
NPK_INLINE vi vi_sub(vi a, vi b) { return wasm_i32x4_sub(a, b); }
NPK_INLINE vi vi_and(vi a, vi b) { return wasm_v128_and(a, b); }
NPK_INLINE vi vi_or(vi a, vi b) { return wasm_v128_or(a, b); }
NPK_INLINE vi vi_shift_left(vi a, int bits) { return wasm_i32x4_shl(a, bits); }
NPK_INLINE vi vi_shift_right(vi a, int bits) { return wasm_u32x4_shr(a, bits); }
NPK_INLINE vi vi_shift_right_signed(vi a, int bits) { return wasm_i32x4_shr(a, bits); }
NPK_INLINE vi vf_bits(vf a) { return a; }
NPK_INLINE vf vf_from_bits(vi bits) { return bits; }
NPK_INLINE vf vf_from_int(vi a) { return wasm_f32x4_convert_i32x4(a); }
NPK_INLINE vi vi_max_s16(vi a, vi b) { return wasm_i16x8_max(a, b); }
NPK_INLINE vi vi_min_s16(vi a, vi b) { return wasm_i16x8_min(a, b); }

NPK_INLINE vi vi_join_high(vi low, vi high) {
  return vi_or(vi_shift_right(low, 16), vi_and(high, vi_set(0xFFFF0000)));
}

NPK_INLINE vm vf_less(vf a, vf b) { return wasm_f32x4_lt(a, b); }
NPK_INLINE vm vf_equal(vf a, vf b) { return wasm_f32x4_eq(a, b); }
NPK_INLINE vm vi_equal(vi a, vi b) { return wasm_i32x4_eq(a, b); }
NPK_INLINE bool vm_any(vm m) { return wasm_v128_any_true(m); }
NPK_INLINE vm vm_first(size_t n) { return wasm_i32x4_lt(wasm_i32x4_const(0, 1, 2, 3), vi_set(n)); }
NPK_INLINE vf vf_keep(vm m, vf a) { return wasm_v128_and(m, a); }

NPK_INLINE vi vi_lookup(const uint32_t* table, vi index) {
  vi entries = wasm_v128_load32_zero(table + wasm_u32x4_extract_lane(index, 0));
  entries = wasm_v128_load32_lane(table + wasm_u32x4_extract_lane(index, 1), entries, 1);
  entries = wasm_v128_load32_lane(table + wasm_u32x4_extract_lane(index, 2), entries, 2);
  return wasm_v128_load32_lane(table + wasm_u32x4_extract_lane(index, 3), entries, 3);
}

NPK_INLINE vf vf_load(const void* p, size_t n, float fill) {
  if (n == NPK_LANES) {
    return wasm_v128_load(p);
  }
  if (n == 1) {
    return wasm_v128_load32_lane(p, vf_set(fill), 0);
  }
  const vf two = wasm_v128_load64_lane(p, vf_set(fill), 0);
  return n == 2 ? two : wasm_v128_load32_lane((const float*)p + 2, two, 2);
}

NPK_INLINE void vf_store(void* p, size_t n, vf v) {
  if (n == NPK_LANES) {
    wasm_v128_store(p, v);
  } else if (n == 1) {
    wasm_v128_store32_lane(p, v, 0);
  } else {
    wasm_v128_store64_lane(p, v, 0);
    if (n == 3) {
      wasm_v128_store32_lane((float*)p + 2, v, 2);
    }
  }
}

// WebAssembly has no control of the caches.
NPK_INLINE void vf_stream(void* p, vf v) { vf_store(p, NPK_LANES, v); }
NPK_INLINE void npk_stream_fence(void) {}
NPK_INLINE void npk_prefetch(const void* p) { (void)p; }

NPK_INLINE vi vi_load_high(const void* p, size_t n) {
  const vi halves =
      n == NPK_LANES ? wasm_v128_load64_zero(p) : wasm_u64x2_splat(npk_load_bytes(p, 2 * n));
  return wasm_i16x8_shuffle(vi_set(0), halves, 0, 8, 1, 9, 2, 10, 3, 11);
}

NPK_INLINE vi vi_load_u8(const void* p, size_t n) {
  const vi bytes =
      n == NPK_LANES ? wasm_v128_load32_zero(p) : vi_set((uint32_t)npk_load_bytes(p, n));
  return wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(bytes));
}

NPK_INLINE void vi_store_high(void* p, size_t n, vi v) {
  v = vi_shift_right(v, 16);
  npk_store_bytes(p, 2 * n, wasm_u64x2_extract_lane(wasm_u16x8_narrow_i32x4(v, v), 0));
}

NPK_INLINE void vi_store_u8(void* p, size_t n, vi v) {
  v = vi_and(v, vi_set(0xFF));
  v = wasm_u16x8_narrow_i32x4(v, v);
  npk_store_bytes(p, n, wasm_u32x4_extract_lane(wasm_u8x16_narrow_i16x8(v, v), 0));
}

NPK_INLINE float vf_reduce_add(vf a) {
  a = vf_add(a, wasm_i32x4_shuffle(a, a, 2, 3, 2, 3));
  return wasm_f32x4_extract_lane(a, 0) + wasm_f32x4_extract_lane(a, 1);
}

NPK_INLINE float vf_reduce_max(vf a) {
  a = wasm_f32x4_pmax(a, wasm_i32x4_shuffle(a, a, 2, 3, 2, 3));
  return wasm_f32x4_extract_lane(wasm_f32x4_pmax(a, wasm_i32x4_shuffle(a, a, 1, 1, 1, 1)), 0);
}

NPK_INLINE void vf_zip(vf a, vf b, vf* low, vf* high) {
  *low = wasm_i32x4_shuffle(a, b, 0, 4, 1, 5);
  *high = wasm_i32x4_shuffle(a, b, 2, 6, 3, 7);
}

NPK_INLINE void vf_unzip(vf low, vf high, vf* a, vf* b) {
  *a = wasm_i32x4_shuffle(low, high, 0, 2, 4, 6);
  *b = wasm_i32x4_shuffle(low, high, 1, 3, 5, 7);
}

#define vf_slide(low, high, shift) \
  wasm_i32x4_shuffle(low, high, shift, (shift) + 1, (shift) + 2, (shift) + 3)
