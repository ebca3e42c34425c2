#include "support/float_mode.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace npk_test {
namespace {

#if defined(__SSE__)
constexpr uint64_t kFlushBits = 0x8040;  // FTZ and DAZ
constexpr uint64_t kFlagBits = 0x3F;
uint64_t read_register() { return _mm_getcsr(); }
void write_register(uint64_t value) { _mm_setcsr(static_cast<unsigned>(value)); }
#elif defined(__aarch64__)
constexpr uint64_t kFlushBits = 1 << 24;
constexpr uint64_t kFlagBits = 0;
uint64_t read_register() {
  uint64_t value = 0;
  asm volatile("mrs %0, fpcr" : "=r"(value));
  return value;
}
void write_register(uint64_t value) { asm volatile("msr fpcr, %0" : : "r"(value)); }
#elif defined(__arm__)
constexpr uint64_t kFlushBits = 1 << 24;
constexpr uint64_t kFlagBits = 0xF800009F;  // comparison results and saturation too
uint64_t read_register() {
  uint32_t value = 0;
  asm volatile("vmrs %0, fpscr" : "=r"(value));
  return value;
}
void write_register(uint64_t value) {
  asm volatile("vmsr fpscr, %0" : : "r"(static_cast<uint32_t>(value)));
}
#else
constexpr uint64_t kFlushBits = 0;
constexpr uint64_t kFlagBits = 0;
uint64_t read_register() { return 0; }
void write_register(uint64_t /*value*/) {}
#endif

}  // namespace

uint64_t float_control() { return read_register() & ~kFlagBits; }

FlushToZero::FlushToZero(bool flush) : saved_(read_register()) {
  write_register(flush ? saved_ | kFlushBits : saved_ & ~kFlushBits);
}

FlushToZero::~FlushToZero() { write_register(saved_); }

}  // namespace npk_test
