// What the x86 vocabularies share, all of it SSE2.
#pragma once

#include <emmintrin.h>

#include "simd/bytes.h"

#define NPK_MAX_DROPS_FIRST_NAN

// 1 <= size <= 16.
NPK_INLINE __m128i x86_load_bytes(const void* p, size_t size) {
  if (size == 16) {
    return _mm_loadu_si128((const __m128i*)p);
  }
  if (size <= 8) {
    return _mm_cvtsi64_si128((long long)npk_load_bytes(p, size));
  }
  const __m128i high = _mm_cvtsi64_si128((long long)npk_load_bytes((const char*)p + 8, size - 8));
  return _mm_unpacklo_epi64(_mm_loadl_epi64((const __m128i*)p), high);
}

NPK_INLINE void x86_store_bytes(void* p, size_t size, __m128i v) {
  if (size == 16) {
    _mm_storeu_si128((__m128i*)p, v);
  } else if (size <= 8) {
    npk_store_bytes(p, size, (uint64_t)_mm_cvtsi128_si64(v));
  } else {
    _mm_storel_epi64((__m128i*)p, v);
    npk_store_bytes((char*)p + 8, size - 8, (uint64_t)_mm_cvtsi128_si64(_mm_srli_si128(v, 8)));
  }
}

// 1 <= n <= 4.
NPK_INLINE void x86_store_floats(float* p, size_t n, __m128 v) {
  if (n == 4) {
    _mm_storeu_ps(p, v);
    return;
  }
  if (n & 2) {
    _mm_storel_pi((__m64*)p, v);
    v = _mm_movehl_ps(v, v);
    p += 2;
  }
  if (n & 1) {
    _mm_store_ss(p, v);
  }
}

// Up to eight words, of which the first n are all ones and the rest zero.
NPK_INLINE const void* x86_first_lanes(size_t n) {
  static const int32_t words[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
  return words + 8 - n;
}

NPK_INLINE float x86_reduce_add(__m128 a) {
  a = _mm_add_ps(a, _mm_movehl_ps(a, a));
  return _mm_cvtss_f32(_mm_add_ss(a, _mm_shuffle_ps(a, a, 1)));
}

NPK_INLINE float x86_reduce_max(__m128 a) {
  a = _mm_max_ps(a, _mm_movehl_ps(a, a));
  return _mm_cvtss_f32(_mm_max_ss(a, _mm_shuffle_ps(a, a, 1)));
}

NPK_INLINE void npk_stream_fence(void) { _mm_sfence(); }
NPK_INLINE void npk_prefetch(const void* p) { _mm_prefetch((const char*)p, _MM_HINT_T0); }
