// SSE2. simd.h describes the names.
#pragma once

#include "simd/x86.h"

#define NPK_LANES 4
#define NPK_HAS_FMA 0
#define NPK_HAS_F16 0
#define NPK_HAS_SCALEF 0
#define NPK_RSQRT_BITS 11

typedef __m128 vf;
typedef __m128i vi;
typedef __m128 vm;

NPK_INLINE vf vf_set(float a) { return _mm_set1_ps(a); }
NPK_INLINE vf vf_add(vf a, vf b) { return _mm_add_ps(a, b); }
NPK_INLINE vf vf_sub(vf a, vf b) { return _mm_sub_ps(a, b); }
NPK_INLINE vf vf_mul(vf a, vf b) { return _mm_mul_ps(a, b); }
NPK_INLINE vf vf_div(vf a, vf b) { return _mm_div_ps(a, b); }
NPK_INLINE vf vf_sqrt(vf a) { return _mm_sqrt_ps(a); }
NPK_INLINE vf vf_abs(vf a) { return _mm_andnot_ps(vf_set(-0.0f), a); }
NPK_INLINE vf vf_rsqrt_estimate(vf a) { return _mm_rsqrt_ps(a); }
NPK_INLINE vf vf_fma(vf a, vf b, vf c) { return vf_add(vf_mul(a, b), c); }
NPK_INLINE vf vf_fms(vf a, vf b, vf c) { return vf_sub(vf_mul(a, b), c); }
NPK_INLINE vf vf_fnma(vf a, vf b, vf c) { return vf_sub(c, vf_mul(a, b)); }
NPK_INLINE vf vf_max(vf a, vf b) { return _mm_max_ps(a, b); }
NPK_INLINE vf vf_min(vf a, vf b) { return _mm_min_ps(a, b); }
NPK_INLINE vf vf_at_least(vf a, vf low) { return _mm_max_ps(low, a); }
NPK_INLINE vf vf_at_most(vf a, vf high) { return _mm_min_ps(high, a); }

NPK_INLINE vm vf_less(vf a, vf b) { return _mm_cmplt_ps(a, b); }
NPK_INLINE vm vf_equal(vf a, vf b) { return _mm_cmpeq_ps(a, b); }
NPK_INLINE vm vi_equal(vi a, vi b) { return _mm_castsi128_ps(_mm_cmpeq_epi32(a, b)); }
NPK_INLINE bool vm_any(vm m) { return _mm_movemask_ps(m) != 0; }
NPK_INLINE vm vm_first(size_t n) { return _mm_loadu_ps(x86_first_lanes(n)); }
NPK_INLINE vf vf_keep(vm m, vf a) { return _mm_and_ps(m, a); }
NPK_INLINE vf vf_select(vm m, vf a, vf b) { return _mm_or_ps(vf_keep(m, a), _mm_andnot_ps(m, b)); }

NPK_INLINE vi vi_set(uint32_t a) { return _mm_set1_epi32((int)a); }
NPK_INLINE vi vi_add(vi a, vi b) { return _mm_add_epi32(a, b); }
NPK_INLINE vi vi_sub(vi a, vi b) { return _mm_sub_epi32(a, b); }
NPK_INLINE vi vi_and(vi a, vi b) { return _mm_and_si128(a, b); }
NPK_INLINE vi vi_or(vi a, vi b) { return _mm_or_si128(a, b); }
NPK_INLINE vi vi_shift_left(vi a, int bits) { return _mm_slli_epi32(a, bits); }
NPK_INLINE vi vi_shift_right(vi a, int bits) { return _mm_srli_epi32(a, bits); }
NPK_INLINE vi vi_shift_right_signed(vi a, int bits) { return _mm_srai_epi32(a, bits); }
NPK_INLINE vi vf_bits(vf a) { return _mm_castps_si128(a); }
NPK_INLINE vf vf_from_bits(vi bits) { return _mm_castsi128_ps(bits); }
NPK_INLINE vf vf_from_int(vi a) { return _mm_cvtepi32_ps(a); }
NPK_INLINE vi vi_max_s16(vi a, vi b) { return _mm_max_epi16(a, b); }
NPK_INLINE vi vi_min_s16(vi a, vi b) { return _mm_min_epi16(a, b); }

NPK_INLINE vi vi_join_high(vi low, vi high) {
  return vi_or(vi_shift_right(low, 16), vi_and(high, vi_set(0xFFFF0000)));
}

NPK_INLINE vi vi_lookup(const uint32_t* table, vi index) {
  const uint64_t low = (uint64_t)_mm_cvtsi128_si64(index);
  const uint64_t high = (uint64_t)_mm_cvtsi128_si64(_mm_srli_si128(index, 8));
  return _mm_setr_epi32((int)table[(uint32_t)low], (int)table[low >> 32],
                        (int)table[(uint32_t)high], (int)table[high >> 32]);
}

NPK_INLINE vf vf_load(const void* p, size_t n, float fill) {
  const float* x = p;
  if (n == NPK_LANES) {
    return _mm_loadu_ps(x);
  }
  if (n == 1) {
    return _mm_move_ss(vf_set(fill), _mm_load_ss(x));
  }
  const vf high = n == 3 ? _mm_move_ss(vf_set(fill), _mm_load_ss(x + 2)) : vf_set(fill);
  return _mm_movelh_ps(vf_from_bits(_mm_loadl_epi64(p)), high);
}

NPK_INLINE void vf_store(void* p, size_t n, vf v) { x86_store_floats(p, n, v); }
NPK_INLINE void vf_stream(void* p, vf v) { _mm_stream_ps(p, v); }

NPK_INLINE vi vi_load_high(const void* p, size_t n) {
  return _mm_unpacklo_epi16(vi_set(0), x86_load_bytes(p, 2 * n));
}

NPK_INLINE vi vi_load_u8(const void* p, size_t n) {
  return _mm_unpacklo_epi16(_mm_unpacklo_epi8(x86_load_bytes(p, n), vi_set(0)), vi_set(0));
}

// SSE2 packs only with signed saturation, which leaves a sign-extended value alone.
NPK_INLINE void vi_store_high(void* p, size_t n, vi v) {
  v = vi_shift_right_signed(v, 16);
  x86_store_bytes(p, 2 * n, _mm_packs_epi32(v, v));
}

NPK_INLINE void vi_store_u8(void* p, size_t n, vi v) {
  v = vi_and(v, vi_set(0xFF));
  v = _mm_packs_epi32(v, v);
  x86_store_bytes(p, n, _mm_packus_epi16(v, v));
}

NPK_INLINE float vf_reduce_add(vf a) { return x86_reduce_add(a); }
NPK_INLINE float vf_reduce_max(vf a) { return x86_reduce_max(a); }

NPK_INLINE void vf_zip(vf a, vf b, vf* low, vf* high) {
  *low = _mm_unpacklo_ps(a, b);
  *high = _mm_unpackhi_ps(a, b);
}

NPK_INLINE void vf_unzip(vf low, vf high, vf* a, vf* b) {
  *a = _mm_shuffle_ps(low, high, _MM_SHUFFLE(2, 0, 2, 0));
  *b = _mm_shuffle_ps(low, high, _MM_SHUFFLE(3, 1, 3, 1));
}

// Every shift comes from the middle pair of lanes, which compilers then compute only once.
NPK_INLINE vf vf_slide(vf low, vf high, int shift) {
  const vf middle = _mm_shuffle_ps(low, high, _MM_SHUFFLE(1, 0, 3, 2));
  if (shift == 2) {
    return middle;
  }
  return shift == 1 ? _mm_shuffle_ps(low, middle, _MM_SHUFFLE(2, 1, 2, 1))
                    : _mm_shuffle_ps(middle, high, _MM_SHUFFLE(2, 1, 2, 1));
}
