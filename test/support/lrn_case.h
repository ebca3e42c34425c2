// One LRN call, or a training call and its backward call: how to draw it, make it and judge it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "normpack.h"
#include "support/conditions.h"
#include "support/lrn_reference.h"
#include "support/random.h"

namespace npk_test {

enum class Pass : uint8_t { kInference, kTraining, kBackward };
inline constexpr Pass kPasses[] = {Pass::kInference, Pass::kTraining, Pass::kBackward};

struct LrnCase {
  // Starts with normal data, and NaN in the padding channels.
  LrnCase(Pass pass, npk_type type, npk_image_shape shape, npk_lrn_params params, Random& random);

  // Any shape, parameters and data, on about `elements` elements at most.
  static LrnCase draw(size_t elements, Random& random);

  void set_x(size_t i, double value);
  std::string describe() const;

  // Makes the call on guarded buffers, and checks that it left its inputs alone.
  Outcome run() const;
  // Compares an output with the reference. Returns what was wrong, or "".
  std::string judge(const Bits& output) const;
  // Runs and judges.
  std::string check() const;

  Pass pass;
  npk_type type;
  npk_image_shape shape;
  npk_lrn_params params;
  Conditions conditions;  // in_place counts only across channels
  Bits x, dy;
};

// Draws a small case and checks it.
std::string check_random_lrn(Random& random);

}  // namespace npk_test
