// y = f(x) for a function of src/math, applied to the totals of a group of rows. y may be x.
#pragma once

#include <stddef.h>

typedef void npk_f32_map_kernel(size_t n, const float* x, float* y);
