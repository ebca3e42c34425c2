// AVX2 with FMA and F16C. simd.h describes the names.
#pragma once

#include "simd/avx.h"

#define NPK_HAS_FMA 1
#define NPK_HAS_F16 1
#define NPK_HAS_SCALEF 0
#define NPK_HAS_PICK 1

typedef __m256i vi;

NPK_INLINE vf vf_fma(vf a, vf b, vf c) { return _mm256_fmadd_ps(a, b, c); }
NPK_INLINE vf vf_fms(vf a, vf b, vf c) { return _mm256_fmsub_ps(a, b, c); }
NPK_INLINE vf vf_fnma(vf a, vf b, vf c) { return _mm256_fnmadd_ps(a, b, c); }

NPK_INLINE vi vi_set(uint32_t a) { return _mm256_set1_epi32((int)a); }
NPK_INLINE vi vi_add(vi a, vi b) { return _mm256_add_epi32(a, b); }
NPK_INLINE vi vi_sub(vi a, vi b) { return _mm256_sub_epi32(a, b); }
NPK_INLINE vi vi_and(vi a, vi b) { return _mm256_and_si256(a, b); }
NPK_INLINE vi vi_or(vi a, vi b) { return _mm256_or_si256(a, b); }
NPK_INLINE vi vi_shift_left(vi a, int bits) { return _mm256_slli_epi32(a, bits); }
NPK_INLINE vi vi_shift_right(vi a, int bits) { return _mm256_srli_epi32(a, bits); }
NPK_INLINE vi vi_shift_right_signed(vi a, int bits) { return _mm256_srai_epi32(a, bits); }
NPK_INLINE vm vi_equal(vi a, vi b) { return _mm256_castsi256_ps(_mm256_cmpeq_epi32(a, b)); }
NPK_INLINE vi vf_bits(vf a) { return _mm256_castps_si256(a); }
NPK_INLINE vf vf_from_bits(vi bits) { return _mm256_castsi256_ps(bits); }
NPK_INLINE vf vf_from_int(vi a) { return _mm256_cvtepi32_ps(a); }
NPK_INLINE vi vi_max_s16(vi a, vi b) { return _mm256_max_epi16(a, b); }
NPK_INLINE vi vi_min_s16(vi a, vi b) { return _mm256_min_epi16(a, b); }

NPK_INLINE vi vi_join_high(vi low, vi high) {
  return _mm256_blend_epi16(high, vi_shift_right(low, 16), 0x55);
}

NPK_INLINE vi vi_lookup(const uint32_t* table, vi index) {
  return _mm256_i32gather_epi32((const int*)table, index, 4);
}

NPK_INLINE vi vi_pick(vi index, int a, int b, int c, int d) {
  const vi table = _mm256_setr_epi32(a, b, c, d, a, b, c, d);
  return vf_bits(_mm256_permutevar_ps(vf_from_bits(table), index));
}

// A byte index with its top bit set gives 0.
NPK_INLINE vi vi_load_high(const void* p, size_t n) {
  const vi bytes = _mm256_setr_epi32(0x0100FFFF, 0x0302FFFF, 0x0504FFFF, 0x0706FFFF, 0x0908FFFF,
                                     0x0B0AFFFF, 0x0D0CFFFF, 0x0F0EFFFF);
  return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(x86_load_bytes(p, 2 * n)), bytes);
}

NPK_INLINE vi vi_load_u8(const void* p, size_t n) {
  return _mm256_cvtepu8_epi32(x86_load_bytes(p, n));
}

NPK_INLINE vf vf_load_f16(const void* p, size_t n) {
  return _mm256_cvtph_ps(x86_load_bytes(p, 2 * n));
}

NPK_INLINE void vi_store_high(void* p, size_t n, vi v) {
  v = _mm256_shuffle_epi8(v, _mm256_set1_epi64x(0x0F0E0B0A07060302));
  x86_store_bytes(p, 2 * n, _mm256_castsi256_si128(_mm256_permute4x64_epi64(v, 0x08)));
}

NPK_INLINE void vi_store_u8(void* p, size_t n, vi v) {
  v = _mm256_shuffle_epi8(v, vi_set(0x0C080400));
  x86_store_bytes(p, n,
                  _mm_unpacklo_epi32(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1)));
}

NPK_INLINE void vf_store_f16(void* p, size_t n, vf v) {
  x86_store_bytes(p, 2 * n, _mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
}

// The byte shift works within 128-bit halves, so the two middle halves stand in for one operand.
#define avx2_middle(low, high) _mm256_permute2f128_ps(low, high, 0x21)
#define avx2_shift(low, high, shift) \
  vf_from_bits(_mm256_alignr_epi8(vf_bits(high), vf_bits(low), (shift) % 4 * 4))
#define vf_slide(low, high, shift)                                \
  ((shift) == 4  ? avx2_middle(low, high)                         \
   : (shift) < 4 ? avx2_shift(low, avx2_middle(low, high), shift) \
                 : avx2_shift(avx2_middle(low, high), high, shift))
