// npk_lrn with plain arguments, which is all that JavaScript can pass.
#include <normpack.h>

npk_status lrn(npk_layout layout, size_t n, size_t c, size_t h, size_t w, size_t size, float alpha,
               float beta, float k, const float* x, float* y) {
  const npk_lrn_params params = npk_lrn_onnx(size, alpha, beta, k);
  return npk_lrn(NPK_F32, (npk_image_shape){n, c, h, w, layout}, &params, x, y, NULL);
}
