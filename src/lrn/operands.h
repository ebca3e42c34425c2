// What the LRN kernels share. Both directions are a window sum of terms, and then a pointwise step:
//
//             term          step
//   forward   x^2           d = k + coefficient * sum, factor = d^-beta, y = x * factor
//   backward  dy * slope    dx = dy * factor + x * sum, over the mirrored window
//
// For training, forward saves factor, and slope = -2 * beta * coefficient * y / d. A slope can be
// too extreme for f32 when the gradient is not. Forward then marks the element: it saves -factor
// and d instead, and backward takes that image in double precision.
#pragma once

#include <stddef.h>

// The pointwise steps. The first three need a normal k > 0 and a coefficient >= 0.
typedef enum npk_lrn_step {
  NPK_LRN_BETA075,
  NPK_LRN_BETA050,
  NPK_LRN_BETA1,
  NPK_LRN_POWER,
  NPK_LRN_BACKWARD,
  NPK_LRN_STEP_COUNT,
} npk_lrn_step;

// Whole tensors of one layout. A kernel takes an element's index, `at`, which is the same in all.
typedef struct npk_lrn_operands {
  const void *x, *dy;
  void* y;                // or dx
  float *factor, *slope;  // NULL for inference
  float k, coefficient, beta;
  // May be added to a square. CPUs stall on a subnormal result, so this is FLT_MIN wherever k
  // makes it vanish, and else 0.
  float least_square;
  // Forward marks an element whose factor / d is below this or above 2^80. It is 2^-80, or else
  // -inf for no marks at all.
  float least_ratio;
  float safe_d;  // no smaller d of this call needs a mark
} npk_lrn_operands;

// A kernel may read and write this many floats past those that it needs from a scratch buffer.
enum { NPK_LRN_SLACK = 64 };
