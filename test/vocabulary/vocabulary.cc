// src/simd and src/math/storage.h, on every instruction set of this build.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "probe.h"
#include "support/buffer.h"
#include "support/cpu.h"
#include "support/effort.h"
#include "support/float_mode.h"
#include "support/random.h"
#include "support/types.h"

namespace npk_test {
namespace {

using Vector = std::array<float, 16>;

// Equal, with any NaN equal to any other.
bool same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

float random_normal_float(Random& random) {
  return static_cast<float>(decode(NPK_F32, random.between(0x00800000, 0x7F7FFFFF)));
}

class Vocabulary : public testing::TestWithParam<const probe*> {
 protected:
  void SetUp() override {
    if (!cpu_has(isa().isa)) GTEST_SKIP() << "this CPU lacks " << isa().isa;
  }

  static const probe& isa() { return *GetParam(); }

  static Vector apply(const char* operation, const Vector& a, const Vector& b) {
    Vector y{};
    isa().apply(operation, a.data(), b.data(), y.data());
    return y;
  }

  static float apply(const char* operation, float a, float b = 0) {
    return apply(operation, Vector{a}, Vector{b})[0];
  }

  static float load(npk_type type, uint32_t bits, bool flush) {
    const auto element = static_cast<uint16_t>(bits);
    Vector vector;
    const FlushToZero mode(flush);
    isa().load(type, &element, 1, vector.data());
    return vector[0];
  }

  static double store(npk_type type, float value, bool flush = false) {
    uint16_t element = 0;
    {
      const FlushToZero mode(flush);
      isa().store(type, &element, 1, Vector{value}.data());
    }
    return decode(type, element);
  }

  // Only ARMv7's divide and square root are not correctly rounded.
  static double allowed_ulps() {
#ifdef __arm__
    if (isa().lanes > 1) return isa().has_fma ? 0.51 : 1.5;
#endif
    return 0.5;
  }
};

#define PROBE(isa) &probe_##isa,
const probe* const kProbes[] = {EACH_PROBE};
INSTANTIATE_TEST_SUITE_P(, Vocabulary, testing::ValuesIn(kProbes),
                         [](const auto& probe) { return std::string(probe.param->isa); });

TEST_P(Vocabulary, PartialAccessesTouchOnlyTheirElements) {
  for (const npk_type type : kNumberTypes) {
    for (size_t n = 1; n <= isa().lanes; n++) {
      for (const Edge edge : kEdges) {
        Vector counting{}, loaded{};
        std::iota(counting.begin(), counting.begin() + n, 1.0f);
        const Tensor tensor(type, n, edge);
        isa().store(type, tensor.data(), n, counting.data());
        isa().load(type, tensor.data(), n, loaded.data());
        for (size_t i = 0; i < n; i++) {
          if (type == NPK_S8) counting[i] -= 128;  // a store counts from the type's minimum
          ASSERT_EQ(tensor.get(i), counting[i]) << name_of(type) << ", " << i << " of " << n;
        }
        ASSERT_EQ(loaded, counting) << name_of(type) << " of " << n;
      }
    }
  }
}

TEST_P(Vocabulary, EveryF16LoadsAndStoresExactly) {
  for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
    const auto value = static_cast<float>(decode(NPK_F16, bits));
    for (const bool flush : {false, true}) {
      ASSERT_PRED2(same, load(NPK_F16, bits, flush), value) << bits << ", flush " << flush;
      ASSERT_PRED2(same, store(NPK_F16, value, flush), value) << bits << ", flush " << flush;
    }
  }
}

TEST_P(Vocabulary, F16RoundsToNearestEven) {
  for (uint32_t bits = 0; bits < 0x7C00; bits++) {
    const double value = decode(NPK_F16, bits);
    const auto tie = static_cast<float>(value + ulp(NPK_F16, value) / 2);
    for (const float x : {std::nextafter(tie, 0.0f), tie, -std::nextafter(tie, INFINITY)}) {
      ASSERT_EQ(store(NPK_F16, x, bits % 3 == 0), round_to(NPK_F16, x)) << x;
    }
  }
  EXPECT_EQ(store(NPK_F16, FLT_MAX), INFINITY);
}

TEST_P(Vocabulary, Bf16RoundsToNearestAndKeepsNaN) {
  for (uint32_t bits = 0x0480; bits < 0x7F80; bits++) {  // half a unit is normal from here on
    const double value = decode(NPK_BF16, bits);
    ASSERT_EQ(load(NPK_BF16, bits, false), value);
    const auto tie = static_cast<float>(value + ulp(NPK_BF16, value) / 2);
    for (const float x : {-std::nextafter(tie, 0.0f), std::nextafter(tie, INFINITY)}) {
      ASSERT_EQ(store(NPK_BF16, x), round_to(NPK_BF16, x)) << x;
    }
  }
  for (const float x : {0.0f, INFINITY, -INFINITY, NAN, std::nanf("0x3FFFFF")}) {
    EXPECT_PRED2(same, store(NPK_BF16, x), x);
  }
}

TEST_P(Vocabulary, EightBitStoresSaturate) {
  const float steps_and_stored[][2] = {{-INFINITY, 0}, {-1, 0},    {NAN, 0},   {0.4f, 0},
                                       {0.6f, 1},      {254, 254}, {256, 255}, {INFINITY, 255}};
  for (const auto& [steps, stored] : steps_and_stored) {
    EXPECT_EQ(store(NPK_U8, steps), stored) << steps;
    EXPECT_EQ(store(NPK_S8, steps), stored - 128) << steps;
  }
}

TEST_P(Vocabulary, DividesAndTakesRootsInEveryBinade) {
  Random random(1);
  for (size_t trial = 0; trial < scaled(200000); trial++) {
    const float a = random_normal_float(random);
    const float b = random_normal_float(random) * (trial % 2 ? 1.0f : -1.0f);
    for (const float dividend : {a, 1.0f}) {
      const double quotient = static_cast<double>(dividend) / b;
      if (!std::isnormal(static_cast<float>(quotient))) continue;
      ASSERT_NEAR(apply("div", dividend, b), quotient, allowed_ulps() * ulp(NPK_F32, quotient))
          << dividend << " / " << b;
    }
    ASSERT_EQ(apply("div", b, b), 1.0f) << b;
    const double root = std::sqrt(static_cast<double>(a));
    ASSERT_NEAR(apply("sqrt", a), root, allowed_ulps() * ulp(NPK_F32, root)) << a;
    ASSERT_NEAR(apply("rsqrt_estimate", a) * root, 1, std::ldexp(1, -isa().rsqrt_bits)) << a;
  }
}

TEST_P(Vocabulary, DividesAndTakesRootsOfSpecialValues) {
  const float values[] = {0.0f, -0.0f, 1.0f, -1.0f, 0x1p100f, 0x1p-100f, INFINITY, -INFINITY, NAN};
  for (const float a : values) {
    EXPECT_PRED2(same, apply("sqrt", a), std::sqrt(a)) << a;
    for (const float b : values) {
      EXPECT_PRED2(same, apply("div", a, b), a / b) << a << " / " << b;
    }
  }
  EXPECT_FLOAT_EQ(apply("sqrt", FLT_MAX), std::sqrt(FLT_MAX));
}

TEST_P(Vocabulary, ClampsKeepANaN) {
  for (const float a : {NAN, std::numeric_limits<float>::signaling_NaN(), -INFINITY, 1.0f, 3.0f}) {
    EXPECT_PRED2(same, apply("at_least", a, 2), a < 2 ? 2 : a);
    EXPECT_PRED2(same, apply("at_most", a, 2), a > 2 ? 2 : a);
  }
}

TEST_P(Vocabulary, FusesWhereItSaysSo) {
  const float residual = apply("square_less", 1 + 0x1p-13f, 1);
  EXPECT_NEAR(residual, 0x1p-12 + 0x1p-26, isa().has_fma ? 0 : 0x1p-26);
}

TEST_P(Vocabulary, WorksOnTheHalvesOfEachLane) {
  using Halves = std::array<int16_t, 32>;
  Random random(2);
  for (size_t trial = 0; trial < 20; trial++) {
    Halves a, b;
    for (Halves* halves : {&a, &b}) {
      for (int16_t& half : *halves) half = static_cast<int16_t>(random.bits());
    }
    const auto result = [&](const char* operation) {
      Vector first, second;
      std::memcpy(first.data(), a.data(), sizeof first);
      std::memcpy(second.data(), b.data(), sizeof second);
      Halves y;
      std::memcpy(y.data(), apply(operation, first, second).data(), sizeof y);
      return y;
    };
    for (size_t i = 0; i < 2 * isa().lanes; i++) {
      ASSERT_EQ(result("max_s16")[i], std::max(a[i], b[i])) << i;
      ASSERT_EQ(result("min_s16")[i], std::min(a[i], b[i])) << i;
      ASSERT_EQ(result("join_high")[i], (i % 2 ? b : a)[i | 1]) << i;
    }
  }
}

TEST_P(Vocabulary, MovesValuesAcrossLanes) {
  const size_t lanes = isa().lanes;
  Vector a{}, b{};
  std::iota(a.begin(), a.begin() + lanes, 0.0f);
  std::iota(b.begin(), b.begin() + lanes, static_cast<float>(lanes));
  for (size_t i = 0; i < lanes; i++) {
    EXPECT_EQ(apply("unzip_even", a, b)[i], 2 * i);
    EXPECT_EQ(apply("unzip_odd", a, b)[i], 2 * i + 1);
    EXPECT_EQ(apply("zip_low", a, b)[i], (i % 2 ? b : a)[i / 2]);
    EXPECT_EQ(apply("zip_high", a, b)[i], ((lanes + i) % 2 ? b : a)[(lanes + i) / 2]);
    EXPECT_EQ(apply("first_half", a, b)[i], (2 * i < lanes ? a : b)[i]);

    Vector raised = a;
    raised[i] += 100;
    EXPECT_EQ(apply("reduce_max", raised, b)[0], raised[i]);
    EXPECT_EQ(apply("reduce_add", raised, b)[0], std::accumulate(a.begin(), a.end(), 100.0f));
    EXPECT_EQ(apply("any_less", a, raised)[0], 1);
    EXPECT_EQ(apply("any_less", raised, a)[0], 0);
  }
}

}  // namespace
}  // namespace npk_test
