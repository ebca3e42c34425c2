// The results of the operators over the middle axis.
#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <vector>

#include "support/effort.h"
#include "support/softmax_case.h"
#include "support/types.h"

namespace npk_test {
namespace {

SoftmaxCase with_columns(Op op, const std::vector<double>& row, size_t inner, float scale = 1) {
  SoftmaxCase test(op, NPK_F32, 1, row.size(), inner);
  test.options.scale = scale;
  Random random(1);
  const Bits bits = encode_all(NPK_F32, row);
  for (size_t column = 0; column < inner; column++) test.set_row(column, bits, random);
  return test;
}

double first_result(const SoftmaxCase& test) {
  const Outcome outcome = test.run();
  EXPECT_EQ(outcome.error, "");
  return decode(test.output_type(), outcome.bits[0]);
}

std::vector<double> peak(size_t length, double others) {
  std::vector<double> row(length, others);
  row[0] = 0;
  return row;
}

// These figures do not come from the reference, so they check it too.
TEST(Softmax, GivesKnownValues) {
  const struct {
    SoftmaxCase test;
    double value;
  } known[] = {
      {with_columns(Op::kSoftmax, {1, 2, 3}, 1), 0.0900305732},
      {with_columns(Op::kSoftmax, {1, 2, 3}, 3, -1), 0.665240956},
      {with_columns(Op::kSoftmax, peak(262144, -17), 1), 0.989264},
      {with_columns(Op::kSoftmax, {FLT_MAX, -FLT_MAX}, 1, 0), 0.5},
      {with_columns(Op::kSoftmax, {1e12, 1e12, 9e11}, 1, 0.3F), 0.5},
      {with_columns(Op::kLogSoftmax, {0, -20}, 1), -2.0611536e-9},
      {with_columns(Op::kLogSoftmax, {-20000, -20000}, 2), -0.693147181},
      {with_columns(Op::kLogsumexp, {1000, 1000}, 1), 1000.69315},
      {with_columns(Op::kLogsumexp, {1, -INFINITY, 2}, 5), 2.31326169},
  };
  for (const auto& [test, value] : known) {
    EXPECT_NEAR(first_result(test) / value, 1, 4e-6) << test.describe();
    EXPECT_EQ(test.check(), "");
  }
}

TEST(Softmax, BackwardMatchesFiniteDifferences) {
  const std::vector<double> x = {0.25, -1, 2, 0.5, 1.5};
  const std::vector<double> dy = {1, -2, 0.5, 3, -0.25};
  const float scale = 0.7F;
  const double step = 0x1p-5;
  for (const auto& [forward, backward] :
       {std::pair{Op::kSoftmax, Op::kBackward}, {Op::kLogSoftmax, Op::kLogBackward}}) {
    double slope = 0;
    for (const double move : {step, -step}) {
      std::vector<double> moved = x;
      moved[0] += move;
      const Bits y = with_columns(forward, moved, 1, scale).run().bits;
      for (size_t i = 0; i < x.size(); i++) slope += decode(NPK_F32, y[i]) * dy[i] / (2 * move);
    }
    SoftmaxCase test = with_columns(backward, x, 1, scale);
    test.input = with_columns(forward, x, 1, scale).run().bits;
    test.dy = encode_all(NPK_F32, dy);
    EXPECT_NEAR(first_result(test), slope, 1e-4) << name_of(backward);
  }
}

// Each product fits a float, but one of its factors, or a part of it, does not.
TEST(Softmax, BackwardKeepsProductsWhosePartsUnderflow) {
  const struct {
    Op op;
    float scale;
    std::vector<double> y, dy;
  } cases[] = {
      {Op::kLogBackward, 1, {-106.5, 0}, {0, 5e30}},
      {Op::kBackward, 2.5e-5F, {1.2e-35, 1}, {1e18, 0}},
  };
  for (const auto& [op, scale, y, dy] : cases) {
    for (const size_t axis : {2, 70}) {  // as columns, and as a row
      SoftmaxCase test(op, NPK_F32, 1, axis, 1);
      test.options.scale = scale;
      test.input = encode_all(NPK_F32, y);
      test.input.resize(axis, encode(NPK_F32, op == Op::kBackward ? 0 : -INFINITY));
      test.dy = encode_all(NPK_F32, dy);
      test.dy.resize(axis);
      EXPECT_EQ(test.check(), "");
    }
  }
}

TEST(Softmax, TakesNullOptions) {
  for (const Op op : kOps) {
    const SoftmaxCase test = with_columns(op, {1, -2, 3}, 2);
    const Bits expected = test.run().bits;
    Bits output(expected.size());
    ASSERT_EQ(call(op, NPK_F32, 1, 3, 2, test.input.data(), test.dy.data(), output.data(), nullptr),
              NPK_OK);
    EXPECT_EQ(output, expected) << name_of(op);
  }
}

// These skip most checks, and must still heed each option.
TEST(Softmax, SmallDenseCalls) {
  Random random(31);
  for (size_t round = 0; round < scaled(400); round++) {
    const npk_type type = random.pick<npk_type>({NPK_F32, NPK_U8});
    const Op op = type == NPK_F32 && random.one_in(2) ? Op::kLogSoftmax : Op::kSoftmax;
    SoftmaxCase test(op, type, random.between(1, 7), random_length(300, random), 1);
    test.options.scale = random.pick<float>({1, 0.03F, -0.03F, 0});
    test.options.output_step = random.pick<float>({0x1p-8F, 0.001F, 0.01F});
    test.options.output_type = random.pick<npk_type>({NPK_SAME_TYPE, type, NPK_F16});
    test.conditions = Conditions::draw(random);
    test.fill(random);
    ASSERT_EQ(test.check(), "");
  }
}

TEST(Softmax, InputRowsMayOverlap) {
  const std::vector<double> signal = {1, 5, 2, -3, 0, 4};
  const Bits x = encode_all(NPK_F32, signal);
  npk_softmax_options options = NPK_SOFTMAX_OPTIONS_INIT;
  options.x_strides.outer = 1;
  float y[5][2];
  ASSERT_EQ(npk_softmax(NPK_F32, 5, 2, 1, x.data(), y, &options), NPK_OK);
  for (size_t i = 0; i < 5; i++) {
    EXPECT_NEAR(y[i][0], 1 / (1 + std::exp(signal[i + 1] - signal[i])), 3e-6);
  }
}

#ifdef __wasm__  // the one 32-bit target that runs fast enough
TEST(Softmax, OverlappingRowsMayHoldMoreElementsThanASizeCounts) {
  constexpr size_t kAxis = 1 << 24, kInner = 256;
  const std::vector<uint8_t> x(kAxis + kInner, 3);
  std::vector<float> y(kInner);
  npk_softmax_options options = NPK_SOFTMAX_OPTIONS_INIT;
  options.x_strides.axis = 1;
  ASSERT_EQ(npk_logsumexp(NPK_U8, 1, kAxis, kInner, x.data(), y.data(), &options), NPK_OK);
  for (const float value : y) EXPECT_NEAR(value, 3 + std::log(double{kAxis}), 8e-6);
}
#endif

// Each value of a 16-bit type is read exactly, f16 subnormals included.
TEST(Softmax, ReadsEvery16BitValue) {
  for (const npk_type type : {NPK_F16, NPK_BF16}) {
    SoftmaxCase test(Op::kLogsumexp, type, 1, 1, 65536);
    for (uint32_t bits = 0; bits < 65536; bits++) test.input.push_back(bits);
    test.options.scale = 0x1p24F;
    test.conditions.flush_to_zero = true;
    EXPECT_EQ(test.check(), "");
  }
}

class EachOp : public testing::TestWithParam<Op> {
 protected:
  // Plain f32 with default options is the tuned path, and so has tests of its own.
  std::string check_plain(size_t outer, size_t axis, size_t inner) {
    SoftmaxCase test(GetParam(), NPK_F32, outer, axis, inner);
    test.conditions = Conditions::draw(random_);
    test.conditions.gap = 0;
    test.fill(random_);
    return test.check();
  }

  Random random_{static_cast<uint64_t>(GetParam())};
};

INSTANTIATE_TEST_SUITE_P(Softmax, EachOp, testing::ValuesIn(kOps),
                         [](const auto& info) { return name_of(info.param); });

TEST_P(EachOp, EveryShortLength) {
  for (size_t axis = 1; axis <= 34 + scaled(240); axis++) {
    ASSERT_EQ(check_plain(1, axis, 1), "");
    ASSERT_EQ(check_plain(random_.between(2, axis <= 34 ? 70 : 6), axis, 1), "");
  }
}

TEST_P(EachOp, EveryNarrowInner) {
  for (size_t inner = 2; inner <= 5 + scaled(65); inner++) {
    for (const size_t axis : {size_t{1}, 64 / inner + 1, random_.between(2, 100)}) {
      ASSERT_EQ(check_plain(random_.between(1, 3), axis, inner), "");
    }
  }
}

TEST_P(EachOp, LengthsAroundWholeBlocks) {
  for (const size_t length : {1024, 2048, 3072, 4096, 6144, 8192, 16384}) {
    for (size_t axis = length - 1; axis <= length + 1 && affordable(axis * 100); axis++) {
      ASSERT_EQ(check_plain(2, axis, 1), "");
      ASSERT_EQ(check_plain(1, 2, axis), "");
    }
  }
}

TEST_P(EachOp, EveryPatternOnEveryKindOfShape) {
  const size_t shapes[][3] = {{19, 3, 1}, {9, 13, 1},  {3, 100, 1},  {1, 9, 3},
                              {1, 70, 3}, {1, 5, 130}, {3, 1500, 1}, {1, 17001, 1}};
  for (size_t pattern = 0; pattern < kPatternCount; pattern++) {
    for (const auto& [outer, axis, inner] : shapes) {
      if (!affordable(axis * 200)) continue;
      SoftmaxCase test(GetParam(), NPK_F32, outer, axis, inner);
      test.conditions = Conditions::draw(random_);
      test.fill(static_cast<Pattern>(pattern), random_);
      ASSERT_EQ(test.check(), "") << "pattern " << pattern;
    }
  }
}

TEST_P(EachOp, RandomOptions) {
  for (size_t i = 0; i < scaled(1500); i++) {
    ASSERT_EQ(SoftmaxCase::draw(GetParam(), i % 50 == 9 ? 40000 : 1000, random_).check(), "");
  }
}

// A caller may take the logarithm of 1 - y.
TEST(Softmax, NoResultIsAboveOne) {
  Random random(4);
  for (size_t round = 0; round < scaled(600); round++) {
    const size_t axis = round % 20 == 0 ? 17000 : random.between(1, 200);
    std::vector<double> row = peak(axis, -1000);
    row[0] = 0.001 * static_cast<double>(random.below(100000));
    const double result = first_result(with_columns(Op::kSoftmax, row, 1));
    ASSERT_TRUE(result <= 1 && result >= 1 - 0x1p-24) << result << " for " << row[0];
  }
}

// Kernels stop folding the maximum into their rounding at some power of two.
TEST(Softmax, HoldsAtEveryDistanceFromZero) {
  Random random(5);
  for (int exponent = 10; exponent <= 26; exponent++) {
    for (const double centre : {std::ldexp(1, exponent), -std::ldexp(1, exponent)}) {
      const float scale = random.pick<float>({1, 0.3F, 7});
      std::vector<double> row(100, -INFINITY);
      for (size_t i = 0; i < 90; i++) row[i] = (centre - 1.5 * static_cast<double>(i)) / scale;
      ASSERT_EQ(with_columns(random.pick(kForwardOps), row, 1, scale).check(), "");
    }
  }
}

// A plain sum drops the small terms that follow the maximum. The nearer the runner-up, the less
// that matters.
TEST(Softmax, LogarithmHoldsAtEveryDistanceToTheRunnerUp) {
  for (int quarters = 1; quarters <= 48; quarters++) {
    for (const double others : {-16.7, -17.0, -17.4}) {
      std::vector<double> row = peak(300, others);
      row[1] = -0.25 * quarters;
      ASSERT_EQ(with_columns(Op::kLogSoftmax, row, 1).check(), "");
    }
  }
}

// Shorter rows of log-softmax are not cut into blocks.
TEST(Softmax, EveryPatternOnALogRowOfManyBlocks) {
  Random random(6);
  for (size_t pattern = 0; pattern < kPatternCount; pattern++) {
    if (!affordable(2000000) && !random.one_in(8)) continue;
    SoftmaxCase test(Op::kLogSoftmax, NPK_F32, 1, 66001, 1);
    test.conditions = Conditions::draw(random);
    test.fill(static_cast<Pattern>(pattern), random);
    ASSERT_EQ(test.check(), "") << "pattern " << pattern;
  }
}

TEST(Softmax, TakesBlocksOfMinusInfinityAtTheLeastScale) {
  std::vector<double> row(6000, -INFINITY);
  row.resize(20000, 1);
  for (const size_t inner : {1, 2}) {
    EXPECT_EQ(with_columns(Op::kSoftmax, row, inner, 0x1p-141F).check(), "");
    EXPECT_EQ(with_columns(Op::kLogsumexp, row, inner, 0x1p-141F).check(), "");
  }
}

TEST(Softmax, SaturatesALongRowAtTheLeastStep) {
  for (const size_t place : {0, 4, 8, 16}) {
    SoftmaxCase test(Op::kSoftmax, NPK_U8, 1, 5000, 1);
    test.options.output_step = FLT_MIN;
    test.input.assign(5000, 0);
    test.input[place] = 252;
    EXPECT_EQ(test.check(), "");
  }
}

TEST(Softmax, EveryPatternOnLongRowsOfEachNarrowType) {
  Random random(3);
  for (size_t pattern = 0; pattern < kPatternCount; pattern++) {
    for (const npk_type type : {NPK_F16, NPK_BF16, NPK_S8, NPK_U8}) {
      if (!affordable(2000000) && !random.one_in(8)) continue;
      SoftmaxCase test(Op::kSoftmax, type, 1, random.between(4097, 20000), 1);
      test.options.scale = random_scale(random);
      test.conditions = Conditions::draw(random);
      test.fill(static_cast<Pattern>(pattern), random);
      ASSERT_EQ(test.check(), "") << "pattern " << pattern;
    }
  }
}

TEST(Softmax, SpecialValuesInEveryPlace) {
  Random random(2);
  const size_t shapes[][2] = {{1, 1}, {2, 1}, {7, 1}, {16, 1}, {35, 1}, {4, 3}, {3, 18}};
  for (const Op op : kForwardOps) {
    for (const auto& [axis, inner] : shapes) {
      for (const double special : {NAN, INFINITY, -INFINITY}) {
        // Odd slices stay ordinary, and must not suffer from their neighbours.
        SoftmaxCase test(op, NPK_F32, 2 * axis, axis, inner);
        test.fill(Pattern::kNormal, random);
        for (size_t a = 0; a < axis; a++) {
          test.input[test.index(2 * a * inner + a % inner, a)] = encode(NPK_F32, special);
        }
        ASSERT_EQ(test.check(), "");
      }
    }
  }
}

TEST(Softmax, AnyFiniteScale) {
  Random random(3);
  const size_t shapes[][3] = {{6, 2, 1}, {6, 40, 1}, {1, 5, 6}, {1, 3, 70}};
  for (const Op op : kForwardOps) {
    for (int exponent = -149; exponent < 128; exponent += affordable(5000000) ? 1 : 12) {
      const auto& [outer, axis, inner] = shapes[random.below(4)];
      SoftmaxCase test(op, NPK_F32, outer, axis, inner);
      test.options.scale = std::ldexp(random.pick<float>({1, -1, 1.3F, 2 - FLT_EPSILON}), exponent);
      test.conditions.flush_to_zero = random.one_in(2);
      test.fill(random);
      ASSERT_EQ(test.check(), "");
    }
  }
}

// Each small term is under half an ulp of the peak, so a plain f32 sum loses it.
TEST(Softmax, SumsKeepSmallTerms) {
  for (const Op op : kOps) {
    for (const size_t axis : {60, 250, 1000, 3000, 6000, 20000, 100000}) {
      for (const size_t inner : {1, 2, 67}) {
        if (!affordable(axis * inner * 40)) continue;
        ASSERT_EQ(with_columns(op, peak(axis, -17), inner).check(), "");
      }
    }
  }
}

// The runner-up lies in the maximum's block, in another block of its chunk, and in another chunk.
TEST(Softmax, LogIsAccurateNearZeroOnAnyLongRow) {
  for (const size_t axis : {40000, (1 << 20) + 1}) {
    for (const size_t place : {1, 2048, 30000}) {
      if (!affordable(axis * 4)) continue;
      std::vector<double> row = peak(axis, -1000);
      row[place] = -20;
      EXPECT_NEAR(first_result(with_columns(Op::kLogSoftmax, row, 1)) / -2.0611536e-9, 1, 4e-6)
          << place << " of " << axis;
    }
  }
}

TEST(Softmax, BackwardDoesNotUnderflowOnTheWayToANormalResult) {
  const struct {
    float y, dy, scale, dx;
  } cases[] = {{1e-37F, 65536, 0.1F, 6.5536e-34F}, {1e-30F, 1e-10F, 1e30F, 1e-10F}};
  for (const auto& known : cases) {
    const float y[] = {1, known.y}, dy[] = {0, known.dy};
    float dx[2];
    npk_softmax_options options = NPK_SOFTMAX_OPTIONS_INIT;
    options.scale = known.scale;
    ASSERT_EQ(npk_softmax_backward(NPK_F32, 1, 2, 1, y, dy, dx, &options), NPK_OK);
    EXPECT_NEAR(dx[1] / known.dx, 1, 4e-6);
  }
  // Unscaled, the sum of the first and the difference of the second are below FLT_MIN.
  npk_softmax_options options = NPK_SOFTMAX_OPTIONS_INIT;
  options.scale = 1e30F;
  const float y[] = {1, 1e-30F}, dy[] = {0, 1e-20F};
  float dx[2];
  ASSERT_EQ(npk_softmax_backward(NPK_F32, 1, 2, 1, y, dy, dx, &options), NPK_OK);
  EXPECT_NEAR(dx[0] / -1e-20, 1, 4e-6);
  const float log_y[] = {std::log(0.75F), std::log(0.25F)}, log_dy[] = {2e-38F, 0};
  ASSERT_EQ(npk_log_softmax_backward(NPK_F32, 1, 2, 1, log_y, log_dy, dx, &options), NPK_OK);
  EXPECT_NEAR(dx[0] / 0.5e-8, 1, 2e-5);
}

// Past these sizes blocks are grouped into a bounded number of chunks, and then the output is
// streamed past the cache.
TEST(Softmax, VeryLargeTensors) {
  const struct {
    Op op;
    npk_type type;
    size_t outer, axis, inner;
    Pattern pattern;
  } cases[] = {
      {Op::kSoftmax, NPK_F32, 1, 1 << 20, 1, Pattern::kAscending},
      {Op::kSoftmax, NPK_F32, 1, (1 << 20) + 1, 1, Pattern::kPeak},
      {Op::kSoftmax, NPK_BF16, 1, 1100003, 1, Pattern::kMasked},
      {Op::kSoftmax, NPK_F32, 1, 200000, 3, Pattern::kPeak},
      {Op::kSoftmax, NPK_F32, 1, (1 << 22) + 13, 1, Pattern::kNormal},
      {Op::kLogSoftmax, NPK_F32, 1, 1100003, 1, Pattern::kPeak},
      {Op::kLogsumexp, NPK_F32, 1, 1100003, 1, Pattern::kFlat},
      {Op::kBackward, NPK_F32, 1, 600011, 1, Pattern::kFlat},
      {Op::kLogBackward, NPK_F32, 1, 600011, 1, Pattern::kFlat},
  };
  if (!affordable(1 << 19)) GTEST_SKIP() << "too large for NORMPACK_TEST_EFFORT";
  Random random(4);
  for (const auto& [op, type, outer, axis, inner, pattern] : cases) {
    if (!affordable(outer * axis * inner)) continue;
    SoftmaxCase test(op, type, outer, axis, inner);
    test.fill(pattern, random);
    EXPECT_EQ(test.check(), "");
  }
}

}  // namespace
}  // namespace npk_test
