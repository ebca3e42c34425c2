// The kernels of the LRN operators.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "lrn-lanes/kernel.h"
#include "lrn-rows/kernel.h"
#include "lrn-terms/kernel.h"
#include "lrn-window/kernel.h"
#include "registry.h"
#include "support/buffer.h"
#include "support/effort.h"
#include "support/lrn_reference.h"
#include "support/random.h"
#include "support/types.h"

namespace npk_test {
namespace {

// Guarded operands. They are small odd numbers, so that every sum of terms is exact.
struct Tensors {
  Tensors(npk_type type, bool backward, size_t size, Random& random)
      : backward(backward),
        edge(random.pick(kEdges)),
        x(type, size, edge),
        dy(type, size, edge),
        y(type, size, edge),
        factor(size, edge),
        slope(size, edge),
        operands{x.data(), dy.data(), y.data(), factor.data(), slope.data(), 1.37f,
                 0.213f,   0,         0,        0x1p-80f,      0x1p31f} {
    const auto draw = [&] { return static_cast<float>(random.between(1, 20)) - 10.5f; };
    for (size_t i = 0; i < size; i++) {
      x.set(i, 2 * draw());
      dy.set(i, 2 * draw());
      factor[i] = 2 * draw();
      slope[i] = 2 * draw();
    }
  }

  double term(size_t i) const { return backward ? dy.get(i) * slope[i] : x.get(i) * x.get(i); }

  std::vector<LrnResult> forward(npk_image_shape shape, size_t before, size_t after) const {
    std::vector<double> values(x.size());
    for (size_t i = 0; i < x.size(); i++) values[i] = x.get(i);
    const npk_lrn_params params = {NPK_LRN_ACROSS_CHANNELS, before,        after,
                                   operands.coefficient,    operands.beta, operands.k};
    return lrn_reference(shape, params, values);
  }

  bool backward;
  Edge edge;
  Tensor x, dy, y;
  Guarded<float> factor, slope;
  npk_lrn_operands operands;
};

template <typename Kernel>
class LrnChecker : public UkernelTest<Kernel> {
 protected:
  using UkernelTest<Kernel>::parameter;

  static size_t several_steps() { return 2 * UkernelTest<Kernel>::ukernel().step + 17; }
  static bool backward() { return parameter("math") == "backward"; }

  static npk_type type() {
    return *std::find_if(std::begin(kFloatTypes), std::end(kFloatTypes),
                         [](npk_type type) { return parameter("type") == name_of(type); });
  }

  Random random{1};
};

class LrnTerms : public LrnChecker<npk_lrn_terms_kernel> {};
NPK_CHECK_VARIANTS(LrnTerms, "lrn-terms");

// As on a row of pixels with a window that reaches one of them back and two on.
TEST_P(LrnTerms, SumsTheTapsOfRunsOfEveryLength) {
  const size_t lanes = ukernel().lanes;
  for (size_t n = 1; n <= several_steps(); n++) {
    // Three taps a vector apart have a loop of their own.
    size_t stride = n % lanes || lanes == 1 ? random.between(1, 20) : lanes;
    stride += stride == lanes && n % lanes;
    const npk_lrn_run runs[] = {
        {stride, 0, 3}, {n, stride, 4}, {n, stride, 3}, {stride, stride, 3}, {stride, 0, 1}};
    const Tensors data(type(), backward(), 2 * n + 3 * stride, random);
    const Guarded<float> terms(data.x.size() + NPK_LRN_SLACK, data.edge);
    kernel()(&data.operands, 0, runs, std::size(runs), stride, terms.data());
    size_t i = 0;
    for (const npk_lrn_run& run : runs) {
      for (const size_t end = i + run.n; i < end; i++) {
        double sum = 0;
        for (size_t j = 0; j < run.taps; j++) sum += data.term(i - run.back + j * stride);
        ASSERT_EQ(terms[i], sum) << "at " << i << ", n " << n << ", stride " << stride;
      }
    }
  }
}

class LrnWindow : public LrnChecker<npk_lrn_window_kernel> {};
NPK_CHECK_VARIANTS(LrnWindow, "lrn-window");

TEST_P(LrnWindow, AddsTheTapsThatLieInTheLine) {
  for (size_t trial = 0; trial < std::max<size_t>(scaled(400), 60); trial++) {
    const size_t n = 1 + trial % several_steps();
    const auto first = static_cast<ptrdiff_t>(random.below(12)) - 8;
    const npk_lrn_window window = {
        first, first + static_cast<ptrdiff_t>(random.below(10)), random.between(1, 5),
        random.one_in(5) ? (size_t{1} << 30) + 3 : random.between(1, several_steps())};
    const size_t position = window.line - 1 - random.below(std::min<size_t>(window.line, 100));
    constexpr size_t kReach = 60;
    const Guarded<float> terms(n + 2 * kReach + NPK_LRN_SLACK, random.pick(kEdges));
    const Guarded<float> sums(n + NPK_LRN_SLACK, random.pick(kEdges));
    for (float& term : terms) term = static_cast<float>(random.between(1, 1000));
    terms[random.below(terms.size())] = INFINITY;
    std::fill(sums.begin(), sums.end(), 7.0f);
    const bool accumulates = random.one_in(2);
    kernel()(&window, position, n, &terms[kReach], accumulates ? sums.data() : nullptr,
             sums.data());
    for (size_t i = 0; i < n; i++) {
      float sum = accumulates ? 7 : 0;
      for (ptrdiff_t j = window.first; j <= window.last; j++) {
        const size_t offset = j * window.stride;  // wraps around, as the sums below do
        if ((position + i) % window.line + offset < window.line) sum += terms[kReach + i + offset];
      }
      ASSERT_EQ(sums[i], sum) << "at " << i << " in trial " << trial;
    }
  }
}

class LrnRows : public LrnChecker<npk_lrn_rows_kernel> {
 protected:
  static float beta() {
    const std::string math = parameter("math");
    if (math == "beta075") return 0.75f;
    if (math == "beta050") return 0.5f;
    return math == "beta1" ? 1 : 0.63f;
  }

  static void check_saved(const Tensors& data, size_t i, double sum) {
    const npk_lrn_operands& in = data.operands;
    const double d = in.k + in.coefficient * sum;
    const double factor = std::pow(d, -in.beta);
    ASSERT_NEAR(data.factor[i] / factor, 1, 3e-6);
    ASSERT_NEAR(data.slope[i] / (-2 * in.beta * in.coefficient * data.x.get(i) * factor / d), 1,
                4e-6);
  }
};
NPK_CHECK_VARIANTS(LrnRows, "lrn-rows");

// The results are the first of `count` rows, and their window is all of the rows.
TEST_P(LrnRows, FinishesRowsOfEveryLength) {
  for (size_t n = 1; n <= several_steps(); n++) {
    const size_t count = random.pick<size_t>({1, 1, 2, 5});
    Tensors data(type(), backward(), count * n, random);
    data.operands.beta = beta();
    const bool trains = !backward() && random.one_in(2);
    if (!backward() && !trains) data.operands.factor = data.operands.slope = nullptr;

    const Guarded<float> scratch(count * n + NPK_LRN_SLACK);
    std::vector<float*> terms(count);
    for (size_t j = 0; j < count; j++) terms[j] = &scratch[(count - 1 - j) * n];
    const npk_lrn_rows rows = {0, n, terms.data(), count, random.one_in(2), (count - 1) * n, n};
    for (size_t i = 0; i < (count - rows.fills) * n; i++)
      scratch[i] = static_cast<float>(data.term(i));
    ASSERT_FALSE(kernel()(&data.operands, &rows));

    const std::vector<LrnResult> y = data.forward({1, count, 1, n, NPK_NCHW}, 0, count - 1);
    for (size_t i = 0; i < n; i++) {
      double sum = 0;
      for (size_t j = 0; j < count; j++) sum += data.term(j * n + i);
      const LrnResult dx = {data.dy.get(i) * data.factor[i] + data.x.get(i) * sum, 1e-36};
      ASSERT_TRUE((backward() ? dx : y[i]).admits(type(), data.y.get(i))) << i << " of " << n;
      ASSERT_EQ(terms[0][i], data.term(rows.ahead + i));
      if (trains) check_saved(data, i, sum);
    }
    ASSERT_TRUE(count == 1 || data.y.untouched(n));
  }
}

TEST_P(LrnRows, MarksAnExtremeSlopeAtAnyPlace) {
  if (backward()) return;
  const size_t n = ukernel().step + 1;
  for (size_t place = 0; place < n; place++) {
    Tensors data(type(), false, n, random);
    data.operands.beta = beta();
    const Guarded<float> sums(n + NPK_LRN_SLACK);
    std::fill(sums.begin(), sums.end(), 1.0f);
    sums[place] = 1e30f;
    float* const terms = sums.data();
    const npk_lrn_rows rows = {0, n, &terms, 1, false, 0, 0};
    ASSERT_TRUE(kernel()(&data.operands, &rows));
    for (size_t i = 0; i < n; i++) ASSERT_EQ(data.factor[i] < 0, i == place);
    ASSERT_FLOAT_EQ(data.slope[place], data.operands.coefficient * 1e30f);
  }
}

class LrnLanes : public LrnChecker<npk_lrn_lanes_kernel> {
 protected:
  void check_fused(size_t pixels, size_t channels) {
    Tensors data(type(), false, pixels * channels, random);
    data.operands.beta = 0.75f;
    const std::vector<LrnResult> y = data.forward({1, channels, 1, pixels, NPK_NHWC}, 2, 2);
    const Tensor& output = random.one_in(2) ? data.x : data.y;
    data.operands.y = output.data();
    const npk_lrn_lanes lanes = {0, pixels, channels, channels, 2, 2, 0, 0, nullptr, true};
    kernel()(&data.operands, &lanes, nullptr);
    for (size_t i = 0; i < y.size(); i++) ASSERT_TRUE(y[i].admits(type(), output.get(i))) << i;
  }

  // Goes through the channels in ranges of `block`, as the operator does.
  void check_sums(size_t pixels, size_t channels, size_t block) {
    const size_t ahead = pixels * block;
    const Tensors data(type(), backward(), (channels + block - 1) / block * ahead, random);
    const Guarded<float> carry(pixels * ukernel().lanes, data.edge);
    const Guarded<float> sums(ahead + NPK_LRN_SLACK, data.edge);
    const size_t reach = std::stoul(parameter("reach"));
    const size_t farthest = std::min<size_t>(NPK_LRN_LANES_REACH, ukernel().lanes);
    const size_t before = reach != 0 ? reach : random.between(0, farthest);
    const size_t after = reach != 0 ? reach : random.between(0, farthest);
    for (size_t first = 0; first < channels; first += block) {
      const size_t count = std::min(block, channels - first);
      const npk_lrn_lanes lanes = {
          first * pixels,           pixels, block,        count,     before, after,
          channels - first - count, ahead,  carry.data(), first == 0};
      kernel()(&data.operands, &lanes, sums.data());
      for (size_t i = 0; i < pixels * count; i++) {
        const size_t pixel = i / count * block;
        const size_t c = first + i % count;
        double sum = 0;
        for (size_t j = c - std::min(c, before); j <= c + after && j < channels; j++) {
          sum += data.term(j / block * ahead + pixel + j % block);
        }
        ASSERT_EQ(sums[pixel + i % count], sum) << "channel " << c << ", block " << block;
      }
    }
  }
};
NPK_CHECK_VARIANTS(LrnLanes, "lrn-lanes");

TEST_P(LrnLanes, SumsEveryChannelCount) {
  const size_t lanes = ukernel().lanes;
  for (size_t channels = 1; channels <= several_steps() && !HasFailure(); channels++) {
    const size_t pixels = random.between(1, 7);
    SCOPED_TRACE(testing::Message() << pixels << " pixels of " << channels);
    if (parameter("math") == "beta075") {
      check_fused(pixels, (1 + channels % 4) * lanes);
    } else if (parameter("pairs") == "1") {
      check_sums(pixels, channels, lanes / 2);
    } else {
      check_sums(pixels, channels, channels);
      check_sums(pixels, channels, random.between(1, 2) * lanes);
    }
  }
}

}  // namespace
}  // namespace npk_test
