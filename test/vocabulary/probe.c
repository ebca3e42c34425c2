// Compiled once for each instruction set, which PROBE_ISA and PROBE_NAME name.
#include "probe.h"

#include <stdlib.h>

#include "math/storage.h"
#include "normpack.h"

static vf load_as(int type, const void* p, size_t n) {
  switch (type) {
    case NPK_F16:
      return vf_load_f16(p, n);
    case NPK_BF16:
      return vf_load_bf16(p, n);
    case NPK_S8:
      return vf_load_s8(p, n);
    case NPK_U8:
      return vf_load_u8(p, n);
    default:
      return vf_load_f32(p, n);
  }
}

static void load(int type, const void* p, size_t n, float* vector) {
  vf_store(vector, NPK_LANES, load_as(type, p, n));
}

static void store(int type, void* p, size_t n, const float* vector) {
  const vf v = vf_load_f32(vector, NPK_LANES);
  if (type == NPK_F16) vf_store_f16(p, n, v);
  if (type == NPK_BF16) vf_store_bf16(p, n, v);
  if (type == NPK_S8) vf_store_s8(p, n, v);
  if (type == NPK_U8) vf_store_u8(p, n, v);
  if (type == NPK_F32) vf_store_f32(p, n, v);
}

static vf evaluate(const char* operation, vf a, vf b) {
  vf zipped[2], unzipped[2];
  vf_zip(a, b, &zipped[0], &zipped[1]);
  vf_unzip(a, b, &unzipped[0], &unzipped[1]);

#define OPERATION(name, result) \
  if (strcmp(operation, name) == 0) return result
  OPERATION("div", vf_div(a, b));
  OPERATION("sqrt", vf_sqrt(a));
  OPERATION("rsqrt_estimate", vf_rsqrt_estimate(a));
  OPERATION("square_less", vf_fms(a, a, b));
  OPERATION("at_least", vf_at_least(a, b));
  OPERATION("at_most", vf_at_most(a, b));
  OPERATION("any_less", vf_set(vm_any(vf_less(a, b))));
  OPERATION("first_half", vf_select(vm_first((NPK_LANES + 1) / 2), a, b));
  OPERATION("reduce_add", vf_set(vf_reduce_add(a)));
  OPERATION("reduce_max", vf_set(vf_reduce_max(a)));
  OPERATION("zip_low", zipped[0]);
  OPERATION("zip_high", zipped[1]);
  OPERATION("unzip_even", unzipped[0]);
  OPERATION("unzip_odd", unzipped[1]);
  OPERATION("max_s16", vf_from_bits(vi_max_s16(vf_bits(a), vf_bits(b))));
  OPERATION("min_s16", vf_from_bits(vi_min_s16(vf_bits(a), vf_bits(b))));
  OPERATION("join_high", vf_from_bits(vi_join_high(vf_bits(a), vf_bits(b))));
  abort();
}

static void apply(const char* operation, const float* a, const float* b, float* y) {
  vf_store(y, NPK_LANES, evaluate(operation, vf_load_f32(a, NPK_LANES), vf_load_f32(b, NPK_LANES)));
}

const probe PROBE_NAME = {PROBE_ISA, NPK_LANES, NPK_HAS_FMA, NPK_RSQRT_BITS, load, store, apply};
