// Attention softmax, whole and in pieces.
#include <gtest/gtest.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <string>

#include "support/attention_case.h"
#include "support/effort.h"
#include "support/pieces_case.h"
#include "support/types.h"

namespace npk_test {
namespace {

AttentionCase filled_with(npk_attention_shape shape, double value) {
  AttentionCase test(NPK_F32, shape);
  test.x.assign(test.rows() * shape.keys, encode(NPK_F32, value));
  return test;
}

// A picture of the output: '#' where a key has weight.
std::string visible_keys(const AttentionCase& test) {
  EXPECT_EQ(test.check(), "");
  const Bits y = test.run().bits;
  std::string picture;
  for (size_t i = 0; i < y.size(); i++) {
    if (i != 0 && i % test.shape.keys == 0) picture += ' ';
    picture += y[i] == 0 ? '.' : '#';
  }
  return picture;
}

TEST(Attention, HidesTheRightKeys) {
  AttentionCase test = filled_with({2, 1, 2, 5}, 0);
  test.options.causal = true;
  EXPECT_EQ(visible_keys(test), "#.... ##... #.... ##...");
  test.options.query_offset = 3;
  EXPECT_EQ(visible_keys(test), "####. ##### ####. #####");
  test.query_offsets = {0, -4};
  EXPECT_EQ(visible_keys(test), "####. ##### ..... #....");
  test.options.window = 2;
  EXPECT_EQ(visible_keys(test), "..##. ...## ..... #....");
  test.options.causal = false;
  EXPECT_EQ(visible_keys(test), "..### ...## #.... ##...");
  test.key_lengths = {4, 9};
  EXPECT_EQ(visible_keys(test), "..##. ...#. #.... ##...");
  test.options.mask.type = NPK_BOOL;
  test.mask = {0, 128, 1, 0, 1};
  EXPECT_EQ(visible_keys(test), "..#.. ..... ..... .#...");
}

TEST(Attention, GivesKnownValues) {
  AttentionCase test(NPK_F32, {1, 1, 1, 2});
  test.x = encode_all(NPK_F32, {4, -2});
  test.options.scale = 0.5F;
  test.options.softcap = 2;
  test.mask = encode_all(NPK_F32, {-4, 8});
  test.mask_scales = {0.25F};
  test.sinks = {1};
  test.wants_logsumexp = true;
  const double z = 2 * std::tanh(1.0) - 1;
  const double sum = std::exp(z) + std::exp(2 * std::tanh(-0.5) + 2) + std::exp(1.0);
  const Bits results = test.run().bits;
  EXPECT_NEAR(decode(NPK_F32, results[0]), std::exp(z) / sum, 2e-6);
  EXPECT_NEAR(decode(NPK_F32, results[2]), std::log(sum), 8e-6);
  EXPECT_EQ(test.check(), "");
}

TEST(Attention, RowsOfOneValue) {
  for (const size_t keys : {1, 5, 40, 300}) {
    for (const float value : {-INFINITY, INFINITY, NAN, -FLT_MAX, FLT_MAX, -20000.0F}) {
      AttentionCase test = filled_with({1, 1, 2, keys}, value);
      test.wants_logsumexp = true;
      EXPECT_EQ(test.check(), "");
      test.sinks = {0.5F};
      EXPECT_EQ(test.check(), "");

      AttentionCase masked = filled_with({1, 1, 2, keys}, 0);
      masked.mask.assign(keys, encode(NPK_F32, value));
      EXPECT_EQ(masked.check(), "");
      if (!std::isfinite(value)) continue;
      EXPECT_NEAR(decode(NPK_F32, masked.run().bits[0]) * static_cast<double>(keys), 1, 4e-6);
    }
  }
}

TEST(Attention, ASpecialSinkIsOneMoreLogit) {
  AttentionCase test = filled_with({1, 4, 3, 20}, 1);
  test.options.causal = true;
  test.wants_logsumexp = true;
  test.sinks = {NAN, 2, INFINITY, -INFINITY};
  EXPECT_EQ(test.check(), "");
}

TEST(Attention, EveryVisibleRange) {
  Random random(20);
  const size_t keys = 20 + scaled(130);
  for (const size_t window : {0, 1, 19}) {
    AttentionCase test(NPK_F32, {1, 1, keys, keys});
    test.options.causal = true;
    test.options.window = window;
    test.fill(random);
    EXPECT_EQ(test.check(), "");
  }
}

TEST(Attention, RandomOptions) {
  Random random(21);
  for (size_t i = 0; i < scaled(3000); i++) {
    const npk_attention_shape shape = AttentionCase::draw_shape(i % 40 == 9 ? 30000 : 1000, random);
    ASSERT_EQ(AttentionCase::draw(shape, random).check(), "");
  }
}

// The same case in a longer cache of keys, which a length hides.
AttentionCase with_more_keys(const AttentionCase& test, size_t keys) {
  AttentionCase longer = test;
  longer.shape.keys = longer.options.mask.query_stride = keys;
  longer.options.mask.head_stride = test.shape.queries * keys;
  longer.options.mask.batch_stride = test.shape.heads * test.shape.queries * keys;
  longer.options.x_stride = longer.options.y_stride = 0;
  longer.key_lengths.resize(test.shape.batch, SIZE_MAX);
  for (size_t& length : longer.key_lengths) length = std::min(length, test.shape.keys);
  longer.x.assign(test.rows() * keys, 0);
  longer.mask.assign(test.mask.empty() ? 0 : longer.x.size(), 0);
  for (size_t row = 0; row < test.rows(); row++) {
    for (size_t key = 0; key < test.shape.keys; key++) {
      longer.x[row * keys + key] = test.x[row * test.shape.keys + key];
      if (!test.mask.empty()) longer.mask[row * keys + key] = test.mask[test.mask_index(row, key)];
    }
  }
  return longer;
}

TEST(Attention, ShortRowsHaveTheBitsOfThoseInALongerCache) {
  constexpr size_t kLonger = 150;
  Random random(24);
  for (size_t i = 0; i < scaled(600); i++) {
    const npk_attention_shape shape = {random.between(1, 2), random.between(1, 5),
                                       random.between(1, 12), random.between(1, 70)};
    AttentionCase test = AttentionCase::draw(shape, random);
    test.sinks.clear();
    test.wants_logsumexp = false;
    ASSERT_EQ(test.check(), "");
    const Outcome longer = with_more_keys(test, kLonger).run();
    Outcome cut = {longer.error, {}};
    for (size_t k = 0; k < longer.bits.size(); k++) {
      if (k % kLonger < shape.keys) cut.bits.push_back(longer.bits[k]);
    }
    ASSERT_EQ(difference(test.output_type(), test.run(), cut), "") << test.describe();
  }
}

TEST(Threads, ShareFoldedMasksInMidBatch) {
  Random random(25);
  for (size_t i = 0; i < scaled(6); i++) {
    AttentionCase test(NPK_F32, {3, 70, 31, 32});
    test.options.causal = true;
    test.key_lengths = {32, 7, 20};
    test.conditions = Conditions::draw(random);
    test.fill(random);
    ASSERT_EQ(test.check(), "");
  }
}

TEST(Pieces, RandomOptionsAndTiles) {
  Random random(22);
  for (size_t i = 0; i < scaled(1200); i++) {
    const size_t keys = random_length(i % 40 == 9 ? 20000 : 600, random);
    ASSERT_EQ(check_random_pieces(random_length(2000 / keys % 40, random), keys, random), "");
  }
}

TEST(Threads, FoldPieces) {
  Random random(23);
  for (size_t i = 0; i < scaled(8); i++) {
    ASSERT_EQ(check_random_pieces(i % 2 == 0 ? 300 : 1, i % 2 == 0 ? 512 : 150000, random), "");
  }
}

TEST(Pieces, AnEmptyStateMergesAsNothing) {
  const npk_softmax_state empty = NPK_SOFTMAX_STATE_INIT;
  for (const npk_softmax_state state : {empty, {-FLT_MAX, 3}, {0.5F, 1.25F}, {FLT_MAX, 1}}) {
    for (const auto merged : {npk_softmax_merge(empty, state), npk_softmax_merge(state, empty)}) {
      EXPECT_EQ(merged.max, state.max);
      EXPECT_EQ(merged.sum, state.sum);
    }
  }
}

// Every step raises the maximum a little, so errors in the rescaling add up.
TEST(Pieces, ManyStepsStayWithinTheBound) {
  const size_t steps = 2000;
  npk_softmax_state state = NPK_SOFTMAX_STATE_INIT;
  std::vector<Logit> logits;
  for (size_t i = 0; i < steps; i++) {
    const float x = 1e-4F * static_cast<float>(i);
    logits.push_back({x});
    ASSERT_EQ(npk_softmax_step(NPK_F32, 1, 1, &x, nullptr, &state, nullptr, nullptr), NPK_OK);
  }
  const Expected sum = SoftmaxRow(logits, steps).sum();
  EXPECT_TRUE(sum.accepts(NPK_F32, state.sum)) << sum.complaint(state.sum);
}

}  // namespace
}  // namespace npk_test
