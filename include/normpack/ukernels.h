// The two classic softmax microkernels, and the registry of every kernel variant in this build.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "normpack/config.h"
#include "normpack/visibility.h"

#ifdef __cplusplus
extern "C" {
#endif

NPK_PUBLIC_BEGIN

// The maximum, or -inf if n is 0. With a NaN in x the result is unspecified.
typedef float npk_f32_rmax_kernel(size_t n, const float* x);
typedef npk_f32_rmax_kernel* npk_f32_rmax_fn;

// y = exp(x - max) for x <= max; returns the sum, which is NaN if any x is. y may be x, or NULL.
//
// Each y is within 2.5e-7, relative, of the exp of x - max rounded to f32. Where that is below
// FLT_MIN, y is from 0 to FLT_MIN, and for x - max < -105 it is 0.
//
// The sum is a plain one, in about c = lanes * accumulators chains. Its relative error grows with
// the length: up to (n / c + 30) * 2^-24 when the accumulators share a step evenly, and nearer the
// square root of n / c times 2^-24 on random data. Sum a long row in pieces, or call npk_softmax,
// whose error does not grow.
typedef float npk_f32_raddstoreexpminusmax_kernel(size_t n, const float* x, float max, float* y);
typedef npk_f32_raddstoreexpminusmax_kernel* npk_f32_raddstoreexpminusmax_fn;

// Each built variant of those two, by name: npk_f32_rmax_ukernel__avx2_x32_acc4 and so on.
#include "normpack/ukernel_variants.h"

typedef struct npk_ukernel {
  const char* name;
  const char* kind;        // "f32-rmax", "f32-raddstoreexpminusmax", or one internal to operators
  const char* isa;         // a name that npk_init takes, or "avx"
  const char* parameters;  // of its template, as "key=value key=value"
  size_t step;             // elements in one turn of the main loop
  size_t lanes;            // floats in a vector
  size_t accumulators;
  bool selected;           // the choice for its instruction set
  void (*function)(void);  // to be cast to its kind's type
} npk_ukernel;

// Every variant in this build. A program that calls this links them all.
const npk_ukernel* npk_ukernels(size_t* count);
// Whether this CPU can run it, whatever cap npk_init was given.
bool npk_ukernel_supported(const npk_ukernel* ukernel);
// The choice of that kind for npk_isa(), or NULL for an unknown kind.
const npk_ukernel* npk_selected_ukernel(const char* kind);

NPK_PUBLIC_END

#ifdef __cplusplus
}
#endif
