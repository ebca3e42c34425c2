// The floating-point control register: MXCSR, FPCR or FPSCR. WebAssembly has none.
#pragma once

#include <cstdint>

namespace npk_test {

// The register without its sticky exception flags.
uint64_t float_control();

// Turns flushing of subnormal inputs and results on or off, for this thread and this scope.
class FlushToZero {
 public:
  explicit FlushToZero(bool flush = true);
  ~FlushToZero();
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;

 private:
  uint64_t saved_;
};

}  // namespace npk_test
