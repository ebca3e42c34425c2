#include <algorithm>
#include <cfloat>
#include <cmath>

#include "registry.h"
#include "support/buffer.h"
#include "support/effort.h"
#include "support/float_mode.h"
#include "support/random.h"

namespace npk_test {
namespace {

class Rmax : public UkernelTest<npk_f32_rmax_kernel> {
 protected:
  static size_t several_steps() { return 3 * ukernel().step + 17; }
};
NPK_CHECK_VARIANTS(Rmax, "f32-rmax");

TEST_P(Rmax, OfNothingIsMinusInfinity) { EXPECT_EQ(kernel()(0, nullptr), -INFINITY); }

// The values are negative, so a lane that was filled with zero would win.
TEST_P(Rmax, FindsTheMaximumAtEveryPlaceOfEveryLength) {
  for (const Edge edge : kEdges) {
    const Guarded<float> buffer(several_steps(), edge);
    std::fill(buffer.begin(), buffer.end(), 1.0f);
    for (size_t n = 1; n <= buffer.size(); n++) {
      float* x = edge == Edge::kFront ? buffer.begin() : buffer.end() - n;
      std::fill_n(x, n, -3.0f);
      for (size_t place = edge == Edge::kFront ? n - 1 : 0; place < n; place++) {
        x[place] = -2.0f;
        ASSERT_EQ(kernel()(n, x), -2.0f) << "at " << place << " of " << n;
        x[place] = -3.0f;
      }
    }
  }
}

TEST_P(Rmax, OrdersSpecialValues) {
  const float ascending[] = {-INFINITY, -FLT_MAX, -FLT_MIN, 0.0f, FLT_MIN, FLT_MAX, INFINITY};
  for (const size_t n : {size_t{1}, ukernel().step, several_steps()}) {
    const Guarded<float> x(n);
    for (const bool flush : {false, true}) {
      const FlushToZero mode(flush);
      float below = -INFINITY;
      for (const float value : ascending) {
        std::fill(x.begin(), x.end(), below);
        x[n / 2] = below = value;
        ASSERT_EQ(kernel()(n, x.data()), value) << "of " << n << ", flush " << flush;
      }
    }
  }
}

TEST_P(Rmax, AgreesWithTheStandardLibraryAtAnyAlignment) {
  Random random(1);
  for (size_t trial = 0; trial < scaled(60); trial++) {
    const Guarded<float> x(random.between(1, 3000), random.pick(kEdges), random.below(16));
    const double centre = random.uniform(-2000, 2000);
    for (float& value : x) value = static_cast<float>(centre + random.uniform(-1000, 1000));
    ASSERT_EQ(kernel()(x.size(), x.data()), *std::max_element(x.begin(), x.end()))
        << "trial " << trial;
  }
}

}  // namespace
}  // namespace npk_test
