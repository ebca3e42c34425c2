// Tensors past 2^31 elements, in mappings that need little real memory.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "normpack.h"
#include "process/fresh_process.h"
#include "support/effort.h"
#include "support/softmax_case.h"
#include "support/types.h"

#if SIZE_MAX > UINT32_MAX

namespace npk_test {
namespace {

constexpr size_t kPast31Bits = size_t{1} << 31;

// Zeros that take memory only where they are written. They last until the child process ends.
template <typename T>
T* sparse(size_t count) {
  void* map = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  EXPECT_NE(map, MAP_FAILED);
  return static_cast<T*>(map);
}

// The first 2^31 elements are one block of memory over and over. The `tail` after them is not.
template <typename T>
T* aliased(size_t tail) {
  const size_t block = 1 << 20;
  T* data = sparse<T>(kPast31Bits + tail);
  const int file = memfd_create("block", 0);
  EXPECT_EQ(ftruncate(file, block * sizeof(T)), 0);
  for (size_t i = 0; i < kPast31Bits; i += block) {
    EXPECT_NE(mmap(data + i, block * sizeof(T), PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0),
              MAP_FAILED);
  }
  return data;
}

class Huge : public testing::Test {
  void SetUp() override {
    if (!affordable(9000000)) GTEST_SKIP() << "too large for NORMPACK_TEST_EFFORT";
#ifdef NPK_TEST_SANITIZED
    GTEST_SKIP() << "too slow under a sanitizer";
#endif
  }
};

void expect_same_as_dense(Op op, size_t inner, npk_strides strides) {
  const size_t axis = inner == 1 ? 20 : 3;
  Random random(1);
  SoftmaxCase dense(op, NPK_F32, 3, axis, inner);
  dense.fill(Pattern::kNormal, random);
  const auto offset = [&](size_t i) {
    return i / inner / axis * strides.outer + i / inner % axis * strides.axis + i % inner;
  };
  const size_t extent = offset(dense.input.size() - 1) + 1;
  auto* input = sparse<uint32_t>(extent);
  auto* dy = sparse<uint32_t>(extent);
  auto* output = sparse<uint32_t>(extent);
  for (size_t i = 0; i < dense.input.size(); i++) input[offset(i)] = dense.input[i];
  for (size_t i = 0; i < dense.dy.size(); i++) dy[offset(i)] = dense.dy[i];
  npk_softmax_options options = NPK_SOFTMAX_OPTIONS_INIT;
  options.x_strides = options.y_strides = strides;
  ASSERT_EQ(call(op, NPK_F32, 3, axis, inner, input, dy, output, &options), NPK_OK);
  const Bits expected = dense.run().bits;
  for (size_t i = 0; i < expected.size(); i++) {
    ASSERT_NEAR(decode(NPK_F32, output[op == Op::kLogsumexp ? i : offset(i)]),
                decode(NPK_F32, expected[i]), 1e-4)
        << dense.describe();
  }
}

TEST_F(Huge, Strides) {
  const size_t far = kPast31Bits + 7;  // twice this is past 32 bits
  in_fresh_process([&] {
    for (const Op op : kOps) {
      expect_same_as_dense(op, 1, {far, 1});
      expect_same_as_dense(op, 5, {far, 5});
      expect_same_as_dense(op, 70, {70, far});
    }
  });
}

TEST_F(Huge, AttentionStrides) {
  in_fresh_process([] {
    const size_t far = kPast31Bits + 7;
    auto* x = sparse<float>(2 * far + 2);
    auto* mask = sparse<float>(2 * far + 2);
    x[2 * far] = 1;
    mask[2 * far + 1] = 3;
    npk_attention_options options = NPK_ATTENTION_OPTIONS_INIT;
    options.x_stride = options.y_stride = far;
    options.mask = {mask, NPK_F32, 0, 0, far};
    ASSERT_EQ(npk_attention_softmax(NPK_F32, {1, 1, 3, 2}, x, x, &options), NPK_OK);
    EXPECT_NEAR(x[far], 0.5, 2e-6);
    EXPECT_NEAR(x[2 * far], 1 / (1 + std::exp(2.0)), 1e-6);
  });
}

TEST_F(Huge, OneRow) {
  in_fresh_process([] {
    const size_t length = kPast31Bits + 100;
    auto* x = aliased<uint8_t>(100);
    auto* y = aliased<uint8_t>(100);
    x[length - 2] = 22;  // weighs about as much as all of the zeros together
    const double peak = std::exp(22.0) / (std::exp(22.0) + static_cast<double>(length - 1));
    y[length - 1] = 9;
    ASSERT_EQ(npk_softmax(NPK_U8, 1, length, 1, x, y, nullptr), NPK_OK);
    EXPECT_NEAR(y[length - 2], 256 * peak, 1);
    EXPECT_EQ(y[length - 1], 0);
  });
}

TEST_F(Huge, Lrn) {
  in_fresh_process([] {
    const npk_image_shape shape = {1, 256, (kPast31Bits >> 16) + 1, 256, NPK_NHWC};
    const size_t tail = 1 << 16;
    auto* x = aliased<uint16_t>(tail);
    uint16_t* last = x + kPast31Bits + tail - 1;
    last[0] = encode(NPK_BF16, 3);
    last[-1] = encode(NPK_BF16, 2);
    const npk_lrn_params params = npk_lrn_onnx(3, 3, 0.5F, 3);
    ASSERT_EQ(npk_lrn(NPK_BF16, shape, &params, x, x, nullptr), NPK_OK);
    EXPECT_NEAR(decode(NPK_BF16, *last), 0.75, ulp(NPK_BF16, 0.75));
  });
}

}  // namespace
}  // namespace npk_test

#endif
