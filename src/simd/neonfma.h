// NEON with FMA: all of AArch64, and ARMv7 with VFPv4. simd.h describes the names.
#pragma once

#define NPK_HAS_FMA 1

#include "simd/arm.h"

NPK_INLINE vf vf_fma(vf a, vf b, vf c) { return vfmaq_f32(c, a, b); }
NPK_INLINE vf vf_fms(vf a, vf b, vf c) { return vfmaq_f32(vnegq_f32(c), a, b); }
NPK_INLINE vf vf_fnma(vf a, vf b, vf c) { return vfmsq_f32(c, a, b); }

#include "simd/arm_divide.h"
