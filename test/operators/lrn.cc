// The results of npk_lrn and npk_lrn_backward.
#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <vector>

#include "support/effort.h"
#include "support/lrn_case.h"
#include "support/types.h"

namespace npk_test {
namespace {

constexpr npk_lrn_region kAcross = NPK_LRN_ACROSS_CHANNELS;
constexpr npk_lrn_region kWithin = NPK_LRN_WITHIN_CHANNEL;

// Both directions in every layout, with the type and the conditions left to chance.
void check_layouts(size_t n, size_t c, size_t h, size_t w, const npk_lrn_params& params,
                   Random& random) {
  const size_t width = params.before + 1 + params.after;
  if (!affordable(16 * n * c * h * w * (params.region == kAcross ? width : width * width))) return;
  for (const npk_layout layout : kLayouts) {
    for (const Pass pass : {Pass::kInference, Pass::kBackward}) {
      const npk_type type = random.one_in(3) ? random.pick(kFloatTypes) : NPK_F32;
      LrnCase lrn(pass, type, {n, c, h, w, layout}, params, random);
      lrn.conditions = Conditions::draw(random);
      ASSERT_EQ(lrn.check(), "");
    }
  }
}

std::vector<float> forward(const npk_lrn_params& params, const std::vector<float>& channels) {
  std::vector<float> y(channels.size());
  const npk_image_shape shape = {1, channels.size(), 1, 1, NPK_NCHW};
  EXPECT_EQ(npk_lrn(NPK_F32, shape, &params, channels.data(), y.data(), nullptr), NPK_OK);
  return y;
}

TEST(Lrn, MatchesTheReferenceOnRandomCases) {
  for (size_t seed = 0; seed < scaled(1500); seed++) {
    Random random(seed);
    ASSERT_EQ(check_random_lrn(random), "") << "seed " << seed;
  }
}

TEST(Lrn, TakesEveryChannelCount) {
  Random random(1);
  for (size_t c = 1; c <= 50; c++) {
    check_layouts(2, c, 1, 3, {kAcross, 2, 2, 0.5f, 0.75f, 2}, random);
    check_layouts(3, c, 1, 1, {kAcross, 1, 6, 0.5f, 0.6f, 2}, random);
    check_layouts(1, c, 2, 3, {kWithin, 1, 1, 0.5f, 0.5f, 2}, random);
  }
}

TEST(Lrn, TakesEveryShortWindow) {
  Random random(2);
  for (size_t before = 0; before <= 5; before++) {
    for (size_t after = 0; after <= 5; after++) {
      check_layouts(1, 19, 5, 11, {kAcross, before, after, 3, 0.75f, 1}, random);
      check_layouts(1, 3, 7, 18, {kWithin, before, after, 3, 1, 1}, random);
    }
  }
}

TEST(Lrn, TakesTheWidestWindows) {
  Random random(3);
  for (const size_t before : {0, 127, 254}) {
    check_layouts(1, 270, 1, 1, {kAcross, before, 254 - before, 0.1f, 0.75f, 1}, random);
    check_layouts(1, 260, 3, 7, {kAcross, before, 254 - before, 0.1f, 0.75f, 1}, random);
  }
  for (const size_t before : {0, 15, 31}) {
    check_layouts(1, 1, 34, 35, {kWithin, before, 31 - before, 0.1f, 0.75f, 1}, random);
  }
}

// Each of these is long enough on one axis to be cut into tiles or chunks there.
TEST(Lrn, JoinsTilesOnEveryAxis) {
  Random random(4);
  check_layouts(2, 7, 3, 701, {kAcross, 1, 2, 0.5f, 0.75f, 1}, random);
  check_layouts(1, 19, 3, 101, {kAcross, 9, 5, 0.5f, 0.75f, 1}, random);
  check_layouts(2, 1301, 1, 3, {kAcross, 6, 2, 0.5f, 0.75f, 1}, random);
  check_layouts(1, 70001, 1, 1, {kAcross, 0, 5, 0.5f, 0.75f, 1}, random);
  check_layouts(2, 3, 4, 701, {kWithin, 1, 2, 0.5f, 0.75f, 1}, random);
  check_layouts(1, 3, 701, 5, {kWithin, 2, 1, 0.5f, 0.75f, 1}, random);
  check_layouts(1, 701, 3, 4, {kWithin, 1, 1, 0.5f, 0.75f, 1}, random);
}

// The sums run from the bottom of f32's range to the top.
TEST(Lrn, KeepsItsBoundForEverySizeOfSum) {
  Random random(5);
  const size_t count = scaled(20000);
  for (const float beta : {0.75f, 0.5f, 1.0f, 0.6f, 0.01f, 3.0f, -1.7f, 40.0f}) {
    for (const float k : {FLT_MIN, 0.7f}) {
      LrnCase lrn(Pass::kInference, NPK_F32, {1, 1, 1, count, NPK_NCHW},
                  {kAcross, 0, 0, 1, beta, k}, random);
      for (size_t i = 0; i < count; i++) {
        lrn.set_x(i, std::exp2(i % 2 ? random.uniform(-63, 65) : random.uniform(-3, 1)));
      }
      ASSERT_EQ(lrn.check(), "");
    }
  }
}

TEST(Lrn, SpoilsNothingOutsideASpecialValuesWindow) {
  Random random(6);
  for (const double special : {1e4, 3e19, double{INFINITY}, double{NAN}}) {
    for (const npk_layout layout : kLayouts) {
      for (const npk_lrn_region region : kRegions) {
        for (const float beta : {0.75f, 0.5f, 1.0f, 0.6f}) {
          const size_t after = random.pick<size_t>({2, 6});
          LrnCase lrn(random.pick(kPasses), NPK_F32,
                      {2, 17, 3, random.pick<size_t>({4, 21}), layout},
                      {region, 2, after, 1, beta, 1}, random);
          for (size_t i = 0; i < 4; i++) lrn.set_x(random.below(lrn.x.size()), special);
          ASSERT_EQ(lrn.check(), "");
        }
      }
    }
  }
}

TEST(Lrn, FollowsPowOutsideTheUsualRange) {
  const auto lone = [](float x, float coefficient, float beta, float k) {
    return forward({kAcross, 0, 0, coefficient, beta, k}, {x})[0];
  };
  for (const float beta : {0.75f, 0.5f, 1.0f, 0.6f}) {
    EXPECT_EQ(lone(-2, 0, beta, 0), -INFINITY);
    EXPECT_TRUE(std::isnan(lone(0, 1, beta, 0)));
    EXPECT_EQ(lone(1e20f, 1, beta, 1), 0);
    EXPECT_FALSE(std::signbit(lone(1e20f, 1, beta, 1)));
    EXPECT_EQ(lone(1e20f, 1, -beta, 1), INFINITY);
    EXPECT_EQ(lone(2, 0, -beta, 0), 0);
  }
  EXPECT_TRUE(std::isnan(lone(1, 0, 0.75f, -2)));
  EXPECT_FLOAT_EQ(lone(1, 0, 1, -2), -0.5f);
  EXPECT_FLOAT_EQ(lone(1, -3, 2, 1), 0.25f);
  EXPECT_FLOAT_EQ(lone(1, 0, -3, -2), -8);
  EXPECT_EQ(lone(1e20f, 1, 0, 1), 1e20f);
  EXPECT_EQ(lone(3, 0, FLT_MAX, 1), 3);
  EXPECT_EQ(lone(3, 0, FLT_MAX, 2), 0);
  EXPECT_EQ(lone(3, 0, FLT_MAX, 0.5f), INFINITY);
}

// A running sum would cancel here.
TEST(Lrn, SumsEachWindowByItself) {
  const std::vector<float> y = forward(npk_lrn_onnx(3, 3, 0.75f, 1), {1e4f, 1, 1, 1, 1, 1});
  const double expected[] = {0.01, 1e-6, 0.3535534, 0.3535534, 0.3535534, 0.4386913};
  for (size_t c = 0; c < y.size(); c++) EXPECT_NEAR(y[c], expected[c], 2e-6 * expected[c]);
}

// 300 squared is past the largest f16.
TEST(Lrn, SquaresHalvesInSinglePrecision) {
  const npk_lrn_params params = npk_lrn_onnx(1, 1e-4f, 0.75f, 1);
  auto x = static_cast<uint16_t>(encode(NPK_F16, 300));
  ASSERT_EQ(npk_lrn(NPK_F16, {1, 1, 1, 1, NPK_NCHW}, &params, &x, &x, nullptr), NPK_OK);
  EXPECT_EQ(decode(NPK_F16, x), 53.34375);
}

// This takes nothing from the reference's formula for the gradient.
TEST(LrnBackward, AgreesWithFiniteDifferences) {
  Random random(7);
  for (const npk_lrn_region region : kRegions) {
    for (const npk_layout layout : kLayouts) {
      const LrnCase lrn(Pass::kBackward, NPK_F32, {2, 9, 3, 4, layout},
                        {region, 1, 2, 0.4f, random.pick<float>({0.75f, 1.3f}), 2}, random);
      const Outcome outcome = lrn.run();
      ASSERT_EQ(outcome.error, "");
      std::vector<double> x;
      for (const uint32_t bits : lrn.x) x.push_back(decode(NPK_F32, bits));
      const auto loss = [&](size_t i, double step) {
        std::vector<double> moved = x;
        moved[i] += step;
        const std::vector<LrnResult> y = lrn_reference(lrn.shape, lrn.params, moved);
        double sum = 0;
        for (size_t j = 0; j < y.size(); j++) {
          if (!std::isnan(x[j])) sum += y[j].value * decode(NPK_F32, lrn.dy[j]);
        }
        return sum;
      };
      for (size_t trial = 0; trial < scaled(100); trial++) {
        const size_t i = random.below(x.size());
        const double slope = (loss(i, 1e-5) - loss(i, -1e-5)) / 2e-5;
        ASSERT_NEAR(decode(NPK_F32, outcome.bits[i]), slope, 2e-6) << lrn.describe() << " at " << i;
      }
    }
  }
}

// dy * slope is below or above f32's range here, but the gradient is not.
TEST(LrnBackward, TakesSlopesOutsideTheRangeOfFloats) {
  const struct {
    double x;
    float beta, k;
    double dx;
  } cases[] = {{1e14, 1, 1, -1e-28},
               {1e18, 0.75f, 1, -5e-28},
               {1e8, 2, 1, -3e-32},
               {1e-17, 0.75f, 0, -1.5811388e25},
               {1e-15, 0.75f, 1e-37f, -1.5811388e22}};
  Random random(9);
  for (const auto& [x, beta, k, dx] : cases) {
    for (const bool flush : {false, true}) {
      LrnCase lone(Pass::kBackward, NPK_F32, {1, 1, 1, 1, NPK_NCHW}, {kAcross, 0, 0, 1, beta, k},
                   random);
      lone.set_x(0, x);
      lone.dy = {encode(NPK_F32, 1)};
      lone.conditions.flush_to_zero = flush;
      EXPECT_NEAR(decode(NPK_F32, lone.run().bits[0]) / dx, 1, 3e-5) << lone.describe();
    }
    for (const npk_layout layout : kLayouts) {
      for (const npk_lrn_region region : kRegions) {
        LrnCase lrn(Pass::kBackward, NPK_F32, {3, 11, 3, 4, layout}, {region, 1, 2, 1, beta, k},
                    random);
        lrn.conditions = Conditions::draw(random);
        const size_t image = lrn.x.size() / 3;
        for (size_t i = image; i < 2 * image; i++) lrn.set_x(i, decode(NPK_F32, lrn.x[i]) * x / 8);
        ASSERT_EQ(lrn.check(), "");
      }
    }
    // Long rows and a window of 5 have a loop of their own.
    LrnCase wide(Pass::kBackward, NPK_F32, {1, 7, 14, 14, NPK_NCHW}, {kAcross, 2, 2, 1, beta, k},
                 random);
    for (size_t c = 0; c < 7; c++) wide.set_x(c * 14 * 14 + 50, c == 3 ? x : 0);
    ASSERT_EQ(wide.check(), "");
  }
}

// ---- The same image gives the same bits ----

// NaNs may differ in their sign and payload.
void expect_same_bits(npk_type type, const Bits& a, const Bits& b, size_t b_start,
                      const std::string& description) {
  for (size_t i = 0; i < a.size(); i++) {
    if (std::isnan(decode(type, a[i])) && std::isnan(decode(type, b[b_start + i]))) continue;
    ASSERT_EQ(a[i], b[b_start + i]) << description << " at " << i;
  }
}

TEST(Lrn, GivesAnImageTheSameBitsInAnyBatchAndPlace) {
  for (size_t seed = 0; seed < scaled(400); seed++) {
    Random random(seed);
    const LrnCase batch = LrnCase::draw(6000, random);
    LrnCase alone = batch;
    alone.shape.n = 1;
    const size_t size = stored_elements(alone.shape);
    const size_t start = random.below(batch.shape.n) * size;
    for (Bits* tensor : {&alone.x, &alone.dy}) {
      if (!tensor->empty()) *tensor = Bits(&(*tensor)[start], &(*tensor)[start] + size);
    }
    alone.conditions = Conditions::draw(random);
    alone.conditions.flush_to_zero = batch.conditions.flush_to_zero;
    if (alone.pass != Pass::kBackward)
      alone.pass = random.pick({Pass::kInference, Pass::kTraining});
    expect_same_bits(batch.type, alone.run().bits, batch.run().bits, start, batch.describe());
  }
}

TEST(LrnThreads, ShareOneImageAndGiveTheSameBits) {
  const npk_image_shape shapes[] = {
      {1, 37, 53, 61, NPK_NCHW}, {1, 1150, 9, 10, NPK_NCHW}, {1, 3, 170, 201, NPK_NCHW}};
  Random random(8);
  for (npk_image_shape shape : shapes) {
    for (const npk_layout layout : kLayouts) {
      shape.layout = layout;
      if (!affordable(16 * stored_elements(shape))) continue;
      LrnCase lrn(Pass::kBackward, NPK_F32, shape, {}, random);
      for (const npk_lrn_params& params : {npk_lrn_params{kAcross, 2, 2, 0.5f, 0.75f, 1},
                                           npk_lrn_params{kAcross, 1, 7, 0.5f, 0.6f, 1},
                                           npk_lrn_params{kWithin, 2, 1, 0.5f, 0.75f, 1}}) {
        lrn.params = params;
        lrn.pass = random.pick(kPasses);
        lrn.conditions = {};
        const Bits alone = lrn.run().bits;
        for (const bool in_place : {false, true}) {
          lrn.conditions.in_place = in_place;
          lrn.conditions.threads = random.pick<size_t>({2, 3, 7});
          ASSERT_TRUE(lrn.run().bits == alone) << lrn.describe();
        }
      }
    }
  }
}

[[gnu::noinline]] void fill_the_stack(float value) {
  volatile float cells[8192];
  for (volatile float& cell : cells) cell = value;
}

// A block's padding has no sums of its own, and what lay there must not hide an extreme slope.
TEST(Lrn, BackwardDoesNotDependOnWhatTheStackHeld) {
  const npk_image_shape shape = {1, 1, 4, 4, NPK_NCHW16C};
  const npk_lrn_params params = {NPK_LRN_ACROSS_CHANNELS, 1, 1, 700, 1, 2};
  const std::vector<float> x(stored_elements(shape), 3e14F), dy(x.size(), 7);
  std::vector<float> y(x.size()), workspace(npk_lrn_workspace_size(shape, &params));
  npk_lrn_options options = NPK_LRN_OPTIONS_INIT;
  options.workspace = workspace.data();
  for (const float held : {0.0F, -1e32F, NAN}) {
    fill_the_stack(held);
    const npk_status status = npk_lrn(NPK_F32, shape, &params, x.data(), y.data(), &options);
    ASSERT_EQ(status, NPK_OK);
    ASSERT_EQ(npk_lrn_backward(NPK_F32, shape, &params, x.data(), dy.data(), y.data(), &options),
              NPK_OK);
    EXPECT_NEAR(y[0] * (700 * 9e28), -7, 1e-3) << held;
  }
}

}  // namespace
}  // namespace npk_test
