// WebAssembly relaxed SIMD, where each of these is the host's own instruction. simd.h describes
// the names.
#pragma once

#include "simd/wasm.h"

NPK_INLINE vf vf_fma(vf a, vf b, vf c) { return wasm_f32x4_relaxed_madd(a, b, c); }
NPK_INLINE vf vf_fms(vf a, vf b, vf c) { return vf_fma(a, b, wasm_f32x4_neg(c)); }
NPK_INLINE vf vf_fnma(vf a, vf b, vf c) { return wasm_f32x4_relaxed_nmadd(a, b, c); }
NPK_INLINE vf vf_max(vf a, vf b) { return wasm_f32x4_relaxed_max(a, b); }
NPK_INLINE vf vf_min(vf a, vf b) { return wasm_f32x4_relaxed_min(a, b); }
NPK_INLINE vf vf_select(vm m, vf a, vf b) { return wasm_i32x4_relaxed_laneselect(a, b, m); }
