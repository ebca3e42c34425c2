// A user's program, valid as C11 and as C++17. It checks a softmax and an LRN against double
// precision, and prints the instruction set and a digest of the results' bits.
#include <fenv.h>
#include <math.h>
#include <normpack.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef CALL_SOFTMAX
#define CALL_SOFTMAX 1
#endif
#ifndef CALL_LRN
#define CALL_LRN 1
#endif

enum { COUNT = 2 * 3 * 5 * 7 * 37 };

static float x[COUNT], y[COUNT];
static uint32_t digest;

static void require(bool condition, const char* what) {
  if (!condition) {
    fprintf(stderr, "consumer: wrong %s\n", what);
    exit(1);
  }
}

static void add_to_digest(void) {
  const unsigned char* bytes = (const unsigned char*)y;
  for (size_t i = 0; i < sizeof y; i++) {
    digest = (digest * 16777619U) ^ bytes[i];
  }
}

static bool is_close(float value, double expected) {
  return fabs(value - expected) <= 1e-5 * expected;
}

#if CALL_SOFTMAX
static void check_softmax(size_t axis, size_t inner) {
  const size_t outer = COUNT / axis / inner;
  require(npk_softmax(NPK_F32, outer, axis, inner, x, y, NULL) == NPK_OK, "softmax status");
  for (size_t row = 0; row < outer * inner; row++) {
    const size_t first = (row / inner * axis * inner) + (row % inner);
    double sum = 0;
    for (size_t i = 0; i < axis; i++) {
      sum += exp((double)x[first + (i * inner)]);
    }
    for (size_t i = first; i < first + (axis * inner); i += inner) {
      require(is_close(y[i], exp((double)x[i]) / sum), "softmax");
    }
  }
  add_to_digest();
}

// What a compiler gets wrong once it assumes that numbers are finite.
static void check_special_values(void) {
  const float rows[] = {-INFINITY, 0, 0, 1, NAN, 2};
  require(npk_softmax(NPK_F32, 2, 3, 1, rows, y, NULL) == NPK_OK, "softmax status");
  require(y[0] == 0 && is_close(y[1], 0.5), "softmax beside -inf");
  require(isnan(y[3]) && isnan(y[5]), "softmax beside NaN");

  npk_softmax_options options = NPK_SOFTMAX_OPTIONS_INIT;
  options.scale = NAN;
  require(npk_softmax(NPK_F32, 1, 3, 1, x, y, &options) == NPK_ERROR_PARAMETER, "check of scale");
}
#endif

#if CALL_LRN
static void check_lrn(float beta) {
  const npk_image_shape shape = {1, 35, 6, 37, NPK_NCHW};
  const size_t plane = shape.h * shape.w;
  const npk_lrn_params params = npk_lrn_onnx(5, 2.5F, beta, 1.0F);
  require(npk_lrn(NPK_F32, shape, &params, x, y, NULL) == NPK_OK, "LRN status");
  for (size_t i = 0; i < COUNT; i++) {
    double sum = 0;
    for (size_t j = i % plane; j < COUNT && j <= i + (2 * plane); j += plane) {
      sum += j + (2 * plane) >= i ? (double)x[j] * x[j] : 0;
    }
    require(is_close(y[i], x[i] * pow(1 + (0.5 * sum), -beta)), "LRN");
  }
  add_to_digest();
}
#endif

int main(void) {
  fesetenv(FE_DFL_ENV);  // a program linked with -ffast-math starts with flush-to-zero on
  for (uint32_t i = 0; i < COUNT; i++) {
    x[i] = (float)((i * 2654435761U) >> 12) / (1 << 17);
  }
#if CALL_SOFTMAX
  check_softmax(7, 1);
  check_softmax(185, 1);
  check_softmax(COUNT, 1);
  check_softmax(35, 37);
  check_special_values();
#endif
#if CALL_LRN
  check_lrn(0.75F);
  check_lrn(0.6F);
#endif
  printf("%s %08x\n", npk_isa(), (unsigned)digest);
  return 0;
}
