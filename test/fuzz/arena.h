// One guarded block of arbitrary bits, in which a call's buffers lie and may overlap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "normpack.h"
#include "support/buffer.h"
#include "support/logits.h"
#include "support/random.h"

namespace npk_test {

struct Dimension {
  size_t count;
  double stride;  // in elements; a double, so that a product of sizes cannot wrap
};

// An array in the arena: its address, and the byte offset of each of its elements.
struct Placed {
  void* data = nullptr;
  size_t width = 0;
  std::vector<size_t> offsets;
};

class Arena {
 public:
  explicit Arena(Random& random);

  // The pointer is now and then null, or the same as the last one.
  Placed input(size_t width, const std::vector<Dimension>& dimensions);
  Placed output(size_t width, const std::vector<Dimension>& dimensions);
  // False if an array is larger than the arena, yet not so large that the call must refuse it.
  bool callable() const { return !too_large_ || overflows_; }

  Bits before(const Placed& array) const { return gather(original_.data(), array); }
  Bits after(const Placed& array) const { return gather(memory_.data(), array); }
  std::string judge(npk_status status) const;

 private:
  static Bits gather(const uint8_t* memory, const Placed& array);

  Random& random_;
  GuardedBytes memory_;
  std::vector<uint8_t> original_;
  std::vector<uint8_t> writers_;  // how many output elements cover each byte
  size_t last_start_ = 0;
  bool too_large_ = false, overflows_ = false;
};

}  // namespace npk_test
