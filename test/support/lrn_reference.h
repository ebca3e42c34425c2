// LRN and its gradient in float64, straight from the definition, with the promised error bounds.
#pragma once

#include <cstddef>
#include <vector>

#include "normpack.h"

namespace npk_test {

inline constexpr npk_layout kLayouts[] = {NPK_NCHW, NPK_NHWC, NPK_NCHW8C, NPK_NCHW16C};
inline constexpr npk_lrn_region kRegions[] = {NPK_LRN_ACROSS_CHANNELS, NPK_LRN_WITHIN_CHANNEL};

// The channels with their padding, and the elements with theirs.
size_t stored_channels(npk_image_shape shape);
size_t stored_elements(npk_image_shape shape);
size_t index_of(npk_image_shape shape, size_t n, size_t c, size_t h, size_t w);

struct LrnResult {
  // Whether a stored result is close enough.
  bool admits(npk_type type, double stored) const;

  double value = 0;
  double error = 0;  // allowed in f32; infinite where nothing is promised
};

// Both take and give tensors in the shape's layout. The results for padding are exact zeros.
std::vector<LrnResult> lrn_reference(npk_image_shape shape, const npk_lrn_params& params,
                                     const std::vector<double>& x);
std::vector<LrnResult> lrn_backward_reference(npk_image_shape shape, const npk_lrn_params& params,
                                              const std::vector<double>& x,
                                              const std::vector<double>& dy);

}  // namespace npk_test
