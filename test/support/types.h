// The storage types as real numbers, worked out from their definitions and not from the library.
// Call these outside a FlushToZero scope.
#pragma once

#include <cstddef>
#include <cstdint>

#include "normpack.h"

namespace npk_test {

inline constexpr npk_type kFloatTypes[] = {NPK_F32, NPK_F16, NPK_BF16};
inline constexpr npk_type kNumberTypes[] = {NPK_F32, NPK_F16, NPK_BF16, NPK_S8, NPK_U8};

size_t size_of(npk_type type);
const char* name_of(npk_type type);
bool is_float(npk_type type);

double decode(npk_type type, uint32_t bits);
// Rounds to nearest, ties to even. Floats overflow to infinity; integers saturate, and NaN is 0.
uint32_t encode(npk_type type, double value);
inline double round_to(npk_type type, double value) { return decode(type, encode(type, value)); }

// The distance between a float type's neighbouring values at `value`.
double ulp(npk_type type, double value);

}  // namespace npk_test
