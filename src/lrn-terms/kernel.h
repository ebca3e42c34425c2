// Brings terms from the tensors into scratch memory.
#pragma once

#include "lrn/operands.h"

// terms[i] = the sum of the terms at `at + i + j * stride`, for i < n and j < taps, with taps >= 1.
typedef void npk_lrn_terms_kernel(const npk_lrn_operands* operands, size_t at, size_t n,
                                  size_t taps, size_t stride, float* terms);
