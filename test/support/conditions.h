// Everything about a call that must not change whether its result is right.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "normpack.h"
#include "support/buffer.h"
#include "support/logits.h"
#include "support/random.h"

namespace npk_test {

struct Conditions {
  Edge edge = Edge::kBack;
  size_t gap = 0;  // elements between each buffer and its guard page
  size_t threads = 0;
  bool flush_to_zero = false;
  bool in_place = false;  // where the input and output types have one size

  static Conditions draw(Random& random);
  std::string describe() const;

  // Makes the call, and returns what was wrong with its status or the control register, or "".
  std::string run(const std::function<npk_status(const npk_threads*)>& call) const;
};

// Where the elements of an [outer, axis, inner] tensor lie.
struct Layout {
  size_t outer, axis, inner;
  npk_strides strides;  // as the library takes them
};

// A guarded tensor with canaries in the gaps between its rows. Bits go in and out densely.
class StridedTensor {
 public:
  StridedTensor(npk_type type, Layout layout, const Conditions& conditions);

  void* data() const { return tensor_.data(); }
  void write(const Bits& dense);
  Bits read() const;
  bool gaps_untouched() const;

 private:
  template <typename Visit>
  void for_each_offset(Visit visit) const;

  Layout layout_;
  Tensor tensor_;
};

// A call's dense output, or else what went wrong.
struct Outcome {
  std::string error;
  Bits bits;
};

// Compares `count` results, `stride` apart, and returns the first difference or "". One NaN is as
// good as another.
std::string difference(npk_type type, const uint32_t* a, const uint32_t* b, size_t count,
                       size_t stride = 1);
// Compares all of `part` with as much of `whole`, from `start` on.
std::string difference(npk_type type, const Outcome& whole, const Outcome& part, size_t start = 0);

}  // namespace npk_test
