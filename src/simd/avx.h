// AVX: the floating-point half of the vocabulary, which avx2.h completes. simd.h describes it.
#pragma once

#include <immintrin.h>

#include "simd/x86.h"

#define NPK_LANES 8
#define NPK_RSQRT_BITS 11

typedef __m256 vf;
typedef __m256 vm;

NPK_INLINE vf vf_set(float a) { return _mm256_set1_ps(a); }
NPK_INLINE vf vf_add(vf a, vf b) { return _mm256_add_ps(a, b); }
NPK_INLINE vf vf_sub(vf a, vf b) { return _mm256_sub_ps(a, b); }
NPK_INLINE vf vf_mul(vf a, vf b) { return _mm256_mul_ps(a, b); }
NPK_INLINE vf vf_div(vf a, vf b) { return _mm256_div_ps(a, b); }
NPK_INLINE vf vf_sqrt(vf a) { return _mm256_sqrt_ps(a); }
NPK_INLINE vf vf_abs(vf a) { return _mm256_andnot_ps(vf_set(-0.0f), a); }
NPK_INLINE vf vf_rsqrt_estimate(vf a) { return _mm256_rsqrt_ps(a); }
NPK_INLINE vf vf_max(vf a, vf b) { return _mm256_max_ps(a, b); }
NPK_INLINE vf vf_min(vf a, vf b) { return _mm256_min_ps(a, b); }
NPK_INLINE vf vf_at_least(vf a, vf low) { return _mm256_max_ps(low, a); }
NPK_INLINE vf vf_at_most(vf a, vf high) { return _mm256_min_ps(high, a); }

NPK_INLINE vm vf_less(vf a, vf b) { return _mm256_cmp_ps(a, b, _CMP_LT_OQ); }
NPK_INLINE vm vf_equal(vf a, vf b) { return _mm256_cmp_ps(a, b, _CMP_EQ_OQ); }
NPK_INLINE bool vm_any(vm m) { return _mm256_movemask_ps(m) != 0; }
NPK_INLINE vm vm_first(size_t n) { return _mm256_loadu_ps(x86_first_lanes(n)); }
NPK_INLINE vf vf_keep(vm m, vf a) { return _mm256_and_ps(m, a); }
NPK_INLINE vf vf_select(vm m, vf a, vf b) { return _mm256_blendv_ps(b, a, m); }

NPK_INLINE vf vf_load(const void* p, size_t n, float fill) {
  if (n == NPK_LANES) {
    return _mm256_loadu_ps(p);
  }
  const vm first = vm_first(n);
  return _mm256_or_ps(_mm256_maskload_ps(p, _mm256_castps_si256(first)),
                      _mm256_andnot_ps(first, vf_set(fill)));
}

NPK_INLINE __m128 avx_low(vf a) { return _mm256_castps256_ps128(a); }
NPK_INLINE __m128 avx_high(vf a) { return _mm256_extractf128_ps(a, 1); }

// In pieces, because a masked store is microcoded on AMD's CPUs up to Zen 3.
NPK_INLINE void vf_store(void* p, size_t n, vf v) {
  if (n == NPK_LANES) {
    _mm256_storeu_ps(p, v);
  } else if (n > 4) {
    _mm_storeu_ps(p, avx_low(v));
    x86_store_floats((float*)p + 4, n & 3, avx_high(v));
  } else {
    x86_store_floats(p, n, avx_low(v));
  }
}

NPK_INLINE void vf_stream(void* p, vf v) { _mm256_stream_ps(p, v); }

NPK_INLINE float vf_reduce_add(vf a) { return x86_reduce_add(_mm_add_ps(avx_low(a), avx_high(a))); }
NPK_INLINE float vf_reduce_max(vf a) { return x86_reduce_max(_mm_max_ps(avx_low(a), avx_high(a))); }

NPK_INLINE void vf_zip(vf a, vf b, vf* low, vf* high) {
  const vf first = _mm256_unpacklo_ps(a, b);
  const vf second = _mm256_unpackhi_ps(a, b);
  *low = _mm256_insertf128_ps(first, avx_low(second), 1);
  *high = _mm256_permute2f128_ps(first, second, 0x31);
}

NPK_INLINE void vf_unzip(vf low, vf high, vf* a, vf* b) {
  const vf first = _mm256_insertf128_ps(low, avx_low(high), 1);
  const vf second = _mm256_permute2f128_ps(low, high, 0x31);
  *a = _mm256_shuffle_ps(first, second, _MM_SHUFFLE(2, 0, 2, 0));
  *b = _mm256_shuffle_ps(first, second, _MM_SHUFFLE(3, 1, 3, 1));
}
