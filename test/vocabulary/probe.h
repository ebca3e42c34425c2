// The vocabulary as plain functions, so that one test can call it on every instruction set.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct probe {
  const char* isa;
  size_t lanes;
  int has_fma;
  int rsqrt_bits;
  // Both take 1 <= n <= lanes. The other side of each is a whole vector of floats.
  void (*load)(int type, const void* p, size_t n, float* vector);
  void (*store)(int type, void* p, size_t n, const float* vector);
  // y = the operation of that name on the whole vectors a and b.
  void (*apply)(const char* operation, const float* a, const float* b, float* y);
} probe;

extern const probe probe_scalar, probe_sse2, probe_avx2, probe_avx512f, probe_neon, probe_neonfma,
    probe_wasmsimd, probe_wasmrelaxedsimd;

#ifdef __cplusplus
}
#endif
