// One lane, in portable C. simd.h describes the names.
#pragma once

#define NPK_LANES 1
#define NPK_HAS_FMA 0
#define NPK_HAS_F16 0
#define NPK_HAS_SCALEF 0
#define NPK_RSQRT_BITS 23

typedef float vf;
typedef uint32_t vi;
typedef bool vm;

NPK_INLINE vf vf_load(const void* p, size_t n, float fill) { return n ? *(const float*)p : fill; }
NPK_INLINE vi vi_load_high(const void* p, size_t n) {
  return n ? (vi) * (const uint16_t*)p << 16 : 0;
}
NPK_INLINE vi vi_load_u8(const void* p, size_t n) { return n ? *(const uint8_t*)p : 0; }
NPK_INLINE void vf_store(void* p, size_t n, vf v) { memcpy(p, &v, n ? sizeof v : 0); }

NPK_INLINE void vi_store_high(void* p, size_t n, vi v) {
  if (n) {
    *(uint16_t*)p = (uint16_t)(v >> 16);
  }
}

NPK_INLINE void vi_store_u8(void* p, size_t n, vi v) {
  if (n) {
    *(uint8_t*)p = (uint8_t)v;
  }
}

NPK_INLINE void vf_stream(void* p, vf v) { vf_store(p, 1, v); }
NPK_INLINE void npk_stream_fence(void) {}
NPK_INLINE void npk_prefetch(const void* p) { (void)p; }

NPK_INLINE vf vf_set(float a) { return a; }
NPK_INLINE vf vf_add(vf a, vf b) { return a + b; }
NPK_INLINE vf vf_sub(vf a, vf b) { return a - b; }
NPK_INLINE vf vf_mul(vf a, vf b) { return a * b; }
NPK_INLINE vf vf_div(vf a, vf b) { return a / b; }
NPK_INLINE vf vf_sqrt(vf a) { return sqrtf(a); }
NPK_INLINE vf vf_abs(vf a) { return fabsf(a); }
NPK_INLINE vf vf_rsqrt_estimate(vf a) { return 1.0f / sqrtf(a); }
NPK_INLINE vf vf_fma(vf a, vf b, vf c) { return a * b + c; }
NPK_INLINE vf vf_fms(vf a, vf b, vf c) { return a * b - c; }
NPK_INLINE vf vf_fnma(vf a, vf b, vf c) { return c - a * b; }
NPK_INLINE vf vf_max(vf a, vf b) { return a > b ? a : b; }
NPK_INLINE vf vf_min(vf a, vf b) { return a < b ? a : b; }
NPK_INLINE vf vf_at_least(vf a, vf low) { return vf_max(low, a); }
NPK_INLINE vf vf_at_most(vf a, vf high) { return vf_min(high, a); }

NPK_INLINE vm vf_less(vf a, vf b) { return a < b; }
NPK_INLINE vm vf_equal(vf a, vf b) { return a == b; }
NPK_INLINE vm vi_equal(vi a, vi b) { return a == b; }
NPK_INLINE bool vm_any(vm m) { return m; }
NPK_INLINE vm vm_first(size_t n) { return n != 0; }
NPK_INLINE vf vf_select(vm m, vf a, vf b) { return m ? a : b; }
NPK_INLINE vf vf_keep(vm m, vf a) { return m ? a : 0.0f; }

NPK_INLINE vi vi_set(uint32_t a) { return a; }
NPK_INLINE vi vi_add(vi a, vi b) { return a + b; }
NPK_INLINE vi vi_sub(vi a, vi b) { return a - b; }
NPK_INLINE vi vi_and(vi a, vi b) { return a & b; }
NPK_INLINE vi vi_or(vi a, vi b) { return a | b; }
NPK_INLINE vi vi_shift_left(vi a, int bits) { return a << bits; }
NPK_INLINE vi vi_shift_right(vi a, int bits) { return a >> bits; }
NPK_INLINE vi vi_shift_right_signed(vi a, int bits) { return (vi)((int32_t)a >> bits); }
NPK_INLINE vi vi_join_high(vi low, vi high) { return low >> 16 | (high & 0xFFFF0000); }
NPK_INLINE vi vi_lookup(const uint32_t* table, vi index) { return table[index]; }
NPK_INLINE vf vf_from_int(vi a) { return (float)(int32_t)a; }

NPK_INLINE vi vi_max_s16(vi a, vi b) {
  const vi low = (int16_t)a > (int16_t)b ? a : b;
  return vi_join_high(low << 16, (int32_t)a > (int32_t)b ? a : b);
}

NPK_INLINE vi vi_min_s16(vi a, vi b) { return ~vi_max_s16(~a, ~b); }

NPK_INLINE vi vf_bits(vf a) {
  vi bits;
  memcpy(&bits, &a, sizeof bits);
  return bits;
}

NPK_INLINE vf vf_from_bits(vi bits) {
  vf a;
  memcpy(&a, &bits, sizeof a);
  return a;
}

NPK_INLINE float vf_reduce_add(vf a) { return a; }
NPK_INLINE float vf_reduce_max(vf a) { return a; }

NPK_INLINE void vf_zip(vf a, vf b, vf* low, vf* high) {
  *low = a;
  *high = b;
}

NPK_INLINE void vf_unzip(vf low, vf high, vf* a, vf* b) { vf_zip(low, high, a, b); }
