// What npk_lrn and npk_lrn_backward refuse, the frameworks' conventions, and the use of threads.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <vector>

#include "normpack.h"
#include "support/effort.h"
#include "support/lrn_reference.h"
#include "support/pool.h"

namespace npk_test {
namespace {

constexpr npk_lrn_region kAcross = NPK_LRN_ACROSS_CHANNELS;
constexpr npk_lrn_region kWithin = NPK_LRN_WITHIN_CHANNEL;

// A valid call in either direction, for a test to spoil.
class LrnArguments : public testing::TestWithParam<bool> {
 protected:
  static constexpr size_t kSize = 24;

  LrnArguments() { options.workspace = memory.data() + 6 * kSize; }

  static bool backward() { return GetParam(); }

  npk_status call() {
    std::iota(memory.begin(), memory.end(), 1.0f);
    const std::vector<float> before = memory;
    const npk_status status = backward()
                                  ? npk_lrn_backward(type, shape, given_params, x, dy, y, &options)
                                  : npk_lrn(type, shape, given_params, x, y, &options);
    EXPECT_TRUE(status == NPK_OK || memory == before) << "a refused call wrote something";
    return status;
  }

  std::vector<float> memory = std::vector<float>(10 * kSize);
  npk_type type = NPK_F32;
  npk_image_shape shape = {1, 2, 3, 4, NPK_NCHW};
  npk_lrn_params params = {kAcross, 1, 1, 1, 0.75f, 1};
  const npk_lrn_params* given_params = &params;
  float* x = memory.data() + kSize;
  float* dy = memory.data() + 3 * kSize;
  float* y = memory.data() + 5 * kSize;
  npk_lrn_options options = NPK_LRN_OPTIONS_INIT;
};
INSTANTIATE_TEST_SUITE_P(, LrnArguments, testing::Bool(), [](const auto& backward) {
  return backward.param ? "backward" : "forward";
});

TEST_P(LrnArguments, NeedEveryPointer) {
  EXPECT_EQ(call(), NPK_OK);
  for (float** pointer : {&x, &y, &dy, &options.workspace}) {
    float* const valid = *pointer;
    *pointer = nullptr;
    const bool needed = backward() || pointer == &x || pointer == &y;
    EXPECT_EQ(call(), needed ? NPK_ERROR_NULL_POINTER : NPK_OK);
    *pointer = valid;
  }
  given_params = nullptr;
  EXPECT_EQ(call(), NPK_ERROR_NULL_POINTER);
}

TEST_P(LrnArguments, NeedAFloatType) {
  for (const npk_type other : {NPK_S8, NPK_U8, NPK_BOOL, NPK_SAME_TYPE}) {
    type = other;
    EXPECT_EQ(call(), NPK_ERROR_TYPE);
  }
}

TEST_P(LrnArguments, NeedInitialisedOptions) {
  options.struct_size = 0;
  EXPECT_EQ(call(), NPK_ERROR_OPTIONS);
}

TEST_P(LrnArguments, NeedFiniteParameters) {
  for (float* value : {&params.coefficient, &params.beta, &params.k}) {
    for (const float bad : {NAN, INFINITY, -INFINITY}) {
      *value = bad;
      EXPECT_EQ(call(), NPK_ERROR_PARAMETER);
    }
    *value = 1;
  }
}

TEST_P(LrnArguments, NeedAWindowWithinTheLimit) {
  for (const auto& [region, limit] : {std::tuple{kAcross, size_t{255}}, {kWithin, 32}}) {
    params = {region, 7, limit - 8, 1, 1, 1};
    EXPECT_EQ(call(), NPK_OK);
    params.after++;
    EXPECT_EQ(call(), NPK_ERROR_TOO_LARGE);
    params.after = SIZE_MAX - 3;  // the width wraps around
    EXPECT_EQ(call(), NPK_ERROR_TOO_LARGE);
  }
}

TEST_P(LrnArguments, NeedAnExtentThatFits) {
  constexpr size_t kRoot = size_t{1} << (4 * sizeof(size_t));
  const npk_image_shape shapes[] = {{kRoot, kRoot, 1, 1, NPK_NCHW},
                                    {1, 1, kRoot, kRoot, NPK_NHWC},
                                    {1, SIZE_MAX - 2, 1, 1, NPK_NCHW8C},
                                    {SIZE_MAX / 16 + 1, 1, 1, 1, NPK_NCHW16C}};
  for (const npk_image_shape& huge : shapes) {
    shape = huge;
    EXPECT_EQ(call(), NPK_ERROR_TOO_LARGE);
    EXPECT_EQ(npk_lrn_workspace_size(shape, &params), SIZE_MAX);
  }
  shape = {1, 1, 1, SIZE_MAX / 3, NPK_NCHW};  // only the bytes overflow
  EXPECT_EQ(call(), NPK_ERROR_TOO_LARGE);
}

TEST_P(LrnArguments, MayOverlapOnlyInPlaceAcrossChannels) {
  float* const replaced = backward() ? dy : x;
  for (const npk_lrn_region region : kRegions) {
    params.region = region;
    for (const int offset : {-24, -23, -1, 0, 1, 23, 24}) {
      y = replaced + offset;
      const bool allowed = std::abs(offset) == kSize || (offset == 0 && region == kAcross);
      EXPECT_EQ(call(), allowed ? NPK_OK : NPK_ERROR_OVERLAP) << offset;
    }
  }
  params.region = kAcross;
  y = x;
  EXPECT_EQ(call(), backward() ? NPK_ERROR_OVERLAP : NPK_OK);
}

TEST_P(LrnArguments, NeedAWorkspaceApartFromTheOutput) {
  const size_t size = npk_lrn_workspace_size(shape, &params);
  y = options.workspace + size;
  EXPECT_EQ(call(), NPK_OK);
  y--;
  EXPECT_EQ(call(), NPK_ERROR_OVERLAP);
  y++;
  x = options.workspace;  // backward only reads both
  EXPECT_EQ(call(), backward() ? NPK_OK : NPK_ERROR_OVERLAP);
}

TEST_P(LrnArguments, MayBeEmptyWithNoData) {
  x = dy = y = options.workspace = nullptr;
  for (size_t* length : {&shape.n, &shape.c, &shape.h, &shape.w}) {
    shape = {SIZE_MAX, SIZE_MAX, SIZE_MAX, SIZE_MAX, NPK_NCHW8C};
    *length = 0;
    EXPECT_EQ(call(), NPK_OK);
    EXPECT_EQ(npk_lrn_workspace_size(shape, &params), 0U);
  }
}

TEST_P(LrnArguments, RefuseWhatTheFrameworksRefuse) {
  for (const npk_lrn_params& refused :
       {npk_lrn_onnx(0, 1, 1, 1), npk_lrn_pytorch(0, 1, 1, 1), npk_lrn_onednn(kWithin, 0, 1, 1, 1),
        npk_lrn_caffe(kAcross, 0, 1, 1, 1), npk_lrn_caffe(kAcross, 4, 1, 1, 1),
        npk_lrn_caffe(kWithin, 2, 1, 1, 1), npk_lrn_onnx(5, NAN, 1, 1)}) {
    params = refused;
    EXPECT_EQ(call(), NPK_ERROR_PARAMETER);
  }
  params = npk_lrn_tensorflow(SIZE_MAX, 1, 1, 1);  // a radius of -1
  EXPECT_EQ(call(), NPK_ERROR_TOO_LARGE);
}

auto fields(const npk_lrn_params& p) {
  return std::tuple{p.region, p.before, p.after, p.coefficient, p.beta, p.k};
}

TEST(LrnConventions, FollowEachFramework) {
  EXPECT_EQ(fields(npk_lrn_onnx(5, 10, 0.75f, 3)), fields({kAcross, 2, 2, 2, 0.75f, 3}));
  EXPECT_EQ(fields(npk_lrn_onnx(4, 10, 0.75f, 3)), fields({kAcross, 1, 2, 2.5f, 0.75f, 3}));
  EXPECT_EQ(fields(npk_lrn_pytorch(4, 10, 0.75f, 3)), fields({kAcross, 2, 1, 2.5f, 0.75f, 3}));
  EXPECT_EQ(fields(npk_lrn_tensorflow(4, 3, 10, 0.75f)), fields({kAcross, 4, 4, 10, 0.75f, 3}));
  EXPECT_EQ(fields(npk_lrn_caffe(kAcross, 5, 10, 0.75f, 3)), fields({kAcross, 2, 2, 2, 0.75f, 3}));
  EXPECT_EQ(fields(npk_lrn_caffe(kWithin, 3, 18, 0.75f, 3)), fields({kWithin, 1, 1, 2, 0.75f, 1}));
  EXPECT_EQ(fields(npk_lrn_onednn(kAcross, 4, 8, 0.5f, 3)), fields({kAcross, 1, 1, 2, 0.5f, 3}));
  EXPECT_EQ(fields(npk_lrn_onednn(kWithin, 4, 32, 0.5f, 3)), fields({kWithin, 1, 1, 2, 0.5f, 3}));
}

// The most tasks that a call on one image of zeros makes.
size_t tasks_of(npk_image_shape shape, const npk_lrn_params& params, bool in_place) {
  std::vector<float> x(stored_elements(shape));
  std::vector<float> y(x.size());
  Pool pool(2);
  npk_lrn_options options = NPK_LRN_OPTIONS_INIT;
  options.threads = pool.threads();
  EXPECT_EQ(npk_lrn(NPK_F32, shape, &params, x.data(), (in_place ? x : y).data(), &options),
            NPK_OK);
  return pool.most_tasks();
}

TEST(LrnThreads, ShareOneLargeImageButNotASmallOne) {
  for (const npk_layout layout : kLayouts) {
    for (const npk_lrn_region region : kRegions) {
      for (const size_t size : {5, 11}) {
        const npk_lrn_params params = npk_lrn_onednn(region, size, 1, 0.75f, 1);
        EXPECT_EQ(tasks_of({1, 16, 9, 9, layout}, params, false), 0U);
        if (!affordable(2000000)) continue;
        EXPECT_GE(tasks_of({1, 24, 56, 56, layout}, params, region == kAcross), 2U);
        EXPECT_GE(tasks_of({1, 2048, 6, 6, layout}, params, false), 2U);
        EXPECT_GE(tasks_of({1, 1, 280, 280, layout}, params, false), 2U);
      }
    }
  }
}

}  // namespace
}  // namespace npk_test
