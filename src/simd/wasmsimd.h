// WebAssembly SIMD128. simd.h describes the names.
#pragma once

#include "simd/wasm.h"

NPK_INLINE vf vf_fma(vf a, vf b, vf c) { return vf_add(vf_mul(a, b), c); }
NPK_INLINE vf vf_fms(vf a, vf b, vf c) { return vf_sub(vf_mul(a, b), c); }
NPK_INLINE vf vf_fnma(vf a, vf b, vf c) { return vf_sub(c, vf_mul(a, b)); }
NPK_INLINE vf vf_max(vf a, vf b) { return wasm_f32x4_pmax(a, b); }
NPK_INLINE vf vf_min(vf a, vf b) { return wasm_f32x4_pmin(a, b); }
NPK_INLINE vf vf_select(vm m, vf a, vf b) { return wasm_v128_bitselect(a, b, m); }
