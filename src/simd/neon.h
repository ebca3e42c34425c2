// NEON without FMA, on AArch64 and ARMv7. simd.h describes the names.
#pragma once

#define NPK_HAS_FMA 0

#include "simd/arm.h"

NPK_INLINE vf vf_fma(vf a, vf b, vf c) { return vmlaq_f32(c, a, b); }
NPK_INLINE vf vf_fms(vf a, vf b, vf c) { return vf_sub(vf_mul(a, b), c); }
NPK_INLINE vf vf_fnma(vf a, vf b, vf c) { return vmlsq_f32(c, a, b); }

#include "simd/arm_divide.h"
