// Seeded random data that is the same on every platform, which <random>'s distributions are not.
#pragma once

#include <cstddef>
#include <cstdint>

namespace npk_test {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}
  // Draws from a fuzzer's input while it lasts, so that one changed byte changes one choice.
  Random(const uint8_t* script, size_t size) : script_(script), script_end_(script + size) {}

  uint64_t bits();
  size_t below(size_t limit);  // 0 to limit - 1
  size_t between(size_t low, size_t high) { return low + below(high - low + 1); }
  bool one_in(size_t n) { return below(n) == 0; }
  double uniform(double low, double high);
  double normal(double deviation);  // close to normal, with tails cut at 3.5 deviations

  template <typename T, size_t N>
  T pick(const T (&choices)[N]) {
    return choices[below(N)];
  }

 private:
  uint64_t take(size_t bytes);

  uint64_t state_ = 0;
  const uint8_t* script_ = nullptr;
  const uint8_t* script_end_ = nullptr;
};

}  // namespace npk_test
