// One call of an operator over the middle axis: how to draw it, make it and judge it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "normpack.h"
#include "support/conditions.h"
#include "support/logits.h"
#include "support/random.h"

namespace npk_test {

enum class Op : uint8_t { kSoftmax, kLogSoftmax, kLogsumexp, kBackward, kLogBackward };
inline constexpr Op kForwardOps[] = {Op::kSoftmax, Op::kLogSoftmax, Op::kLogsumexp};
inline constexpr Op kOps[] = {Op::kSoftmax, Op::kLogSoftmax, Op::kLogsumexp, Op::kBackward,
                              Op::kLogBackward};

const char* name_of(Op op);
inline bool is_backward(Op op) { return op == Op::kBackward || op == Op::kLogBackward; }

// Calls the operator. `input` is x, or y for a backward call; only those read `dy`.
npk_status call(Op op, npk_type type, size_t outer, size_t axis, size_t inner, const void* input,
                const void* dy, void* output, const npk_softmax_options* options);

struct SoftmaxCase {
  SoftmaxCase(Op op, npk_type type, size_t outer, size_t axis, size_t inner)
      : op(op), type(type), outer(outer), axis(axis), inner(inner) {}

  // Any combination of options, with data, on about `elements` elements at most.
  static SoftmaxCase draw(Op op, size_t elements, Random& random);
  void draw_options(Random& random);
  void draw_strides(Random& random);

  // These set the data. A backward case gets the forward result for such rows, and a random dy.
  void fill(Random& random);  // another pattern in each row
  void fill(Pattern pattern, Random& random);
  void set_row(size_t row, const Bits& logits, Random& random);  // row = o * inner + i

  npk_type output_type() const;
  size_t index(size_t row, size_t a) const {
    return (row / inner * axis + a) * inner + row % inner;
  }
  std::string describe() const;

  // Makes the call on guarded buffers, and checks that it wrote nothing but its output.
  Outcome run() const;
  // The same, with a kernel in the operator's place.
  using Call = std::function<npk_status(const void* input, const void* dy, void* output,
                                        const npk_softmax_options& options)>;
  Outcome run(const Call& make_call) const;
  // Compares a dense output with the reference. Returns what was wrong, or "".
  std::string judge(const Bits& output) const;
  // Runs and judges.
  std::string check() const;

  Op op;
  npk_type type;
  size_t outer, axis, inner;
  npk_softmax_options options = NPK_SOFTMAX_OPTIONS_INIT;
  Conditions conditions;
  Bits input, dy;  // dense

 private:
  std::string first_wrong_element(const Bits& output) const;
};

}  // namespace npk_test
