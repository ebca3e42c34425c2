// Short windows across channels that lie along the lanes, as in NHWC and the blocked layouts. The
// terms never leave the registers: a window comes from sliding one vector into the next.
#pragma once

#include <stdbool.h>

#include "lrn/operands.h"

enum { NPK_LRN_LANES_REACH = 8 };

// A range of channels in each of some pixels. A kernel for pairs has two pixels in each vector, so
// its stride must be half a vector.
typedef struct npk_lrn_lanes {
  size_t at, pixels, stride;
  size_t channels;       // in the range: from 1 to the stride
  size_t before, after;  // at most NPK_LRN_LANES_REACH, and the channels in a vector
  // The channels that follow the range, which is then whole vectors, and where they start in
  // relation to it.
  size_t following, ahead;
  // Holds a vector for each pixel. The kernel leaves there what the following range needs of this
  // one, whose elements may then be overwritten. It reads it unless the range is the first.
  float* carry;
  bool first;
} npk_lrn_lanes;

// sums[p * stride + c] = the window sum of channel c of pixel p. Past the last vector of a pixel,
// it is left as it was.
//
// A variant with a fixed reach ignores before and after. One whose math is a pointwise step writes
// y instead of sums, for inference on a range that is all the channels and whole vectors.
typedef void npk_lrn_lanes_kernel(const npk_lrn_operands* operands, const npk_lrn_lanes* lanes,
                                  float* sums);
