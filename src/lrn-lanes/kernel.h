// A short window across channels that lie along the lanes: NHWC and the blocked layouts. The terms
// never leave the registers, and the window comes from sliding one vector into the next.
#pragma once

#include "lrn/operands.h"

enum { NPK_LRN_LANES_REACH = 4 };

// Channel c of pixel p is at `p * stride + c / block * block_stride + c % block`.
typedef struct npk_lrn_pixels {
  size_t stride;
  size_t channels;
  size_t extent;  // the channels with their padding, which reads as zeros and gets zeros
  // block is a power of two, and a whole number of vectors. A kernel for pairs, which has two
  // pixels in a vector, needs block and stride to be half a vector.
  size_t block, block_stride;
  size_t before, after;  // at most NPK_LRN_LANES_REACH and the lanes of a vector
} npk_lrn_pixels;

// Does `count` pixels from `at` on.
typedef void npk_lrn_lanes_kernel(const npk_lrn_operands* operands, const npk_lrn_pixels* pixels,
                                  size_t at, size_t count);
