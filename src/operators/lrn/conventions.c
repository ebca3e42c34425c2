// Each framework's attributes as npk_lrn_params. A coefficient of NaN makes npk_lrn refuse them.
#include "normpack.h"

// The mean over the whole window, however much of it lies outside the tensor.
static npk_lrn_params averaging(npk_lrn_region region, size_t size, size_t before, size_t after,
                                float alpha, float beta, float k) {
  if (size == 0) {
    return (npk_lrn_params){region, 0, 0, NAN, beta, k};
  }
  const double cells = (double)size * (region == NPK_LRN_WITHIN_CHANNEL ? (double)size : 1);
  return (npk_lrn_params){region, before, after, (float)(alpha / cells), beta, k};
}

npk_lrn_params npk_lrn_onnx(size_t size, float alpha, float beta, float bias) {
  return averaging(NPK_LRN_ACROSS_CHANNELS, size, (size - 1) / 2, size / 2, alpha, beta, bias);
}

npk_lrn_params npk_lrn_pytorch(size_t size, float alpha, float beta, float k) {
  return averaging(NPK_LRN_ACROSS_CHANNELS, size, size / 2, (size - 1) / 2, alpha, beta, k);
}

npk_lrn_params npk_lrn_tensorflow(size_t depth_radius, float bias, float alpha, float beta) {
  return (npk_lrn_params){NPK_LRN_ACROSS_CHANNELS, depth_radius, depth_radius, alpha, beta, bias};
}

npk_lrn_params npk_lrn_onednn(npk_lrn_region region, size_t size, float alpha, float beta,
                              float k) {
  return averaging(region, size, (size - 1) / 2, (size - 1) / 2, alpha, beta, k);
}

npk_lrn_params npk_lrn_caffe(npk_lrn_region region, size_t size, float alpha, float beta, float k) {
  return npk_lrn_onednn(region, size % 2 ? size : 0, alpha, beta,
                        region == NPK_LRN_WITHIN_CHANNEL ? 1.0f : k);
}
