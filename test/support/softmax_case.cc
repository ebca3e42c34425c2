#include "support/softmax_case.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "support/softmax_reference.h"
#include "support/text.h"
#include "support/types.h"

namespace npk_test {
namespace {

npk_strides random_strides(size_t outer, size_t axis, size_t inner, Random& random) {
  const size_t padded = inner + random.below(4);
  const size_t gap = random.below(20);
  return random.pick<npk_strides>({
      {0, 0},
      {0, 0},
      {axis * inner + gap, 0},
      {0, padded},
      {(axis - 1) * padded + inner + gap, padded},
      {padded, outer * padded + gap % 2},  // the first two dimensions transposed
  });
}

std::vector<double> row_of(const SoftmaxCase& test, const Bits& dense, size_t row) {
  std::vector<double> values(test.axis);
  const size_t start = test.index(row, 0);
  for (size_t a = 0; a < test.axis; a++)
    values[a] = decode(test.type, dense[start + a * test.inner]);
  return values;
}

SoftmaxRow forward_reference(double scale, const std::vector<double>& x) {
  std::vector<Logit> logits(x.size());
  for (size_t a = 0; a < x.size(); a++) logits[a] = scaled_logit(scale, x[a]);
  return SoftmaxRow(std::move(logits));
}

std::vector<Expected> expected_row(const SoftmaxCase& test, size_t row) {
  const std::vector<double> input = row_of(test, test.input, row);
  if (is_backward(test.op)) {
    return backward_reference(test.op == Op::kLogBackward, test.options.scale, input,
                              row_of(test, test.dy, row));
  }
  const SoftmaxRow reference = forward_reference(test.options.scale, input);
  if (test.op == Op::kLogsumexp) return {reference.logsumexp()};
  std::vector<Expected> expected(test.axis);
  for (size_t a = 0; a < test.axis; a++) {
    expected[a] = test.op == Op::kSoftmax ? reference.softmax(a) : reference.log_softmax(a);
  }
  return expected;
}

}  // namespace

const char* name_of(Op op) {
  static const char* const kNames[] = {"softmax", "log_softmax", "logsumexp", "softmax_backward",
                                       "log_softmax_backward"};
  return kNames[static_cast<size_t>(op)];
}

npk_status call(Op op, npk_type type, size_t outer, size_t axis, size_t inner, const void* input,
                const void* dy, void* output, const npk_softmax_options* options) {
  if (op == Op::kLogsumexp) {
    return npk_logsumexp(type, outer, axis, inner, input, static_cast<float*>(output), options);
  }
  if (is_backward(op)) {
    const auto backward = op == Op::kBackward ? npk_softmax_backward : npk_log_softmax_backward;
    return backward(type, outer, axis, inner, input, dy, output, options);
  }
  const auto forward = op == Op::kSoftmax ? npk_softmax : npk_log_softmax;
  return forward(type, outer, axis, inner, input, output, options);
}

SoftmaxCase SoftmaxCase::draw(Op op, size_t elements, Random& random) {
  npk_type type = NPK_F32;
  if (random.one_in(2))
    type = is_backward(op) ? random.pick(kFloatTypes) : random.pick(kNumberTypes);
  const size_t inner = random.one_in(2) ? 1 : random_length(elements / 8, random);
  const size_t axis = random_length(elements / inner, random);
  const size_t outer = random_length(std::min<size_t>(elements / inner / axis, 70), random);
  SoftmaxCase test(op, type, outer, axis, inner);
  test.draw_options(random);
  test.draw_strides(random);
  test.conditions = Conditions::draw(random);
  test.fill(random);
  return test;
}

void SoftmaxCase::draw_options(Random& random) {
  if (is_backward(op)) {
    options.scale = random.pick<float>({1, 1, 0.125F, 0.3F, -1.7F, 0, 1e-20F});
    return;
  }
  options.scale = random_scale(random);
  if (op == Op::kSoftmax && random.one_in(3)) {
    options.output_type = random.pick(kNumberTypes);
    options.output_step = random.pick<float>({0x1p-8F, 1.0F / 255, 1e-4F, 1e-12F, 3});
  } else if (op == Op::kLogSoftmax && (random.one_in(3) || !is_float(type))) {
    options.output_type = random.pick(kFloatTypes);
  }
}

void SoftmaxCase::draw_strides(Random& random) {
  options.x_strides = random_strides(outer, axis, inner, random);
  options.y_strides = random_strides(outer, axis, inner, random);
  if (random.one_in(2)) options.y_strides = options.x_strides;
}

void SoftmaxCase::fill(Random& random) {
  for (size_t row = 0; row < outer * inner; row++) {
    set_row(row, random_row(type, axis, is_backward(op) ? 1 : options.scale, random), random);
  }
}

void SoftmaxCase::fill(Pattern pattern, Random& random) {
  for (size_t row = 0; row < outer * inner; row++) {
    set_row(row, make_row(pattern, type, axis, is_backward(op) ? 1 : options.scale, random),
            random);
  }
}

void SoftmaxCase::set_row(size_t row, const Bits& logits, Random& random) {
  input.resize(outer * axis * inner);
  const size_t start = index(row, 0);
  for (size_t a = 0; a < axis; a++) input[start + a * inner] = logits[a];
  if (!is_backward(op)) return;

  dy.resize(input.size());
  const SoftmaxRow forward = forward_reference(1, row_of(*this, input, row));
  const size_t label = random.one_in(4) ? random.below(axis) : axis;  // as a cross-entropy loss has
  const double mean = random.pick<double>({0, 0, 5.1});               // a sum of like terms drifts
  for (size_t a = 0; a < axis; a++) {
    const Expected y = op == Op::kBackward ? forward.softmax(a) : forward.log_softmax(a);
    input[start + a * inner] = encode(type, y.value);
    const double one_hot = a == label ? -1 : 0;
    dy[start + a * inner] = encode(type, label < axis ? one_hot : mean + random.normal(1));
  }
}

npk_type SoftmaxCase::output_type() const {
  if (op == Op::kLogsumexp) return NPK_F32;
  return options.output_type == NPK_SAME_TYPE ? type : options.output_type;
}

std::string SoftmaxCase::describe() const {
  return text("%s %s->%s %zux%zux%zu scale=%.9g step=%g x_strides=%zu,%zu y_strides=%zu,%zu %s",
              name_of(op), name_of(type), name_of(output_type()), outer, axis, inner, options.scale,
              options.output_step, options.x_strides.outer, options.x_strides.axis,
              options.y_strides.outer, options.y_strides.axis, conditions.describe().c_str());
}

Outcome SoftmaxCase::run() const {
  return run(
      [&](const void* in, const void* gradient, void* out, const npk_softmax_options& passed) {
        return call(op, type, outer, axis, inner, in, gradient, out, &passed);
      });
}

Outcome SoftmaxCase::run(const Call& make_call) const {
  npk_softmax_options passed = options;
  const bool in_place =
      conditions.in_place && op != Op::kLogsumexp && size_of(type) == size_of(output_type());
  if (in_place) passed.y_strides = passed.x_strides;
  Layout in_layout{outer, axis, inner, passed.x_strides};
  Layout out_layout{outer, axis, inner, passed.y_strides};
  if (is_backward(op)) std::swap(in_layout, out_layout);
  if (op == Op::kLogsumexp) out_layout = {outer, 1, inner, {0, 0}};

  StridedTensor first(type, in_layout, conditions);
  first.write(input);
  std::optional<StridedTensor> second;
  if (is_backward(op)) second.emplace(type, in_layout, conditions).write(dy);
  StridedTensor& last = second ? *second : first;
  std::optional<StridedTensor> separate;
  StridedTensor& out = in_place ? last : separate.emplace(output_type(), out_layout, conditions);

  std::string error = conditions.run([&](const npk_threads* threads) {
    passed.threads = threads;
    return make_call(first.data(), last.data(), out.data(), passed);
  });
  if (!out.gaps_untouched()) error = "a gap between the output's rows was written";
  if ((&out != &first && first.read() != input) || (second && !in_place && second->read() != dy)) {
    error = "an input was written";
  }
  return {error.empty() ? error : describe() + ": " + error, out.read()};
}

std::string SoftmaxCase::check() const {
  const Outcome outcome = run();
  return outcome.error.empty() ? judge(outcome.bits) : outcome.error;
}

std::string SoftmaxCase::judge(const Bits& output) const {
  std::string error = first_wrong_element(output);
  // A subnormal scale may read as zero. Forward calls only do that in the caller's flushing mode.
  const bool may_flush = conditions.flush_to_zero || is_backward(op);
  if (error.empty() || !may_flush || flushable(options.scale) == 0) return error;
  SoftmaxCase flushed = *this;
  flushed.options.scale = 0;
  return flushed.first_wrong_element(output).empty() ? "" : error;
}

std::string SoftmaxCase::first_wrong_element(const Bits& output) const {
  const npk_type out_type = output_type();
  for (size_t row = 0; row < outer * inner; row++) {
    const std::vector<Expected> expected = expected_row(*this, row);
    const size_t start = op == Op::kLogsumexp ? row : index(row, 0);
    for (size_t a = 0; a < expected.size(); a++) {
      const double got = decode(out_type, output[start + a * inner]);
      if (is_float(out_type) ? expected[a].accepts(out_type, got)
                             : expected[a].accepts_quantized(out_type, options.output_step, got)) {
        continue;
      }
      const std::vector<double> values = row_of(*this, input, row);
      return describe() + text(": element %zu of row %zu ", a, row) + expected[a].complaint(got) +
             sketch(values, a);
    }
  }
  return "";
}

}  // namespace npk_test
