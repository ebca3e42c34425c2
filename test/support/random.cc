#include "support/random.h"

#include <cmath>

namespace npk_test {

uint64_t Random::take(size_t bytes) {
  if (static_cast<size_t>(script_end_ - script_) >= bytes) {
    uint64_t value = 0;
    for (size_t i = 0; i < bytes; i++) value = value << 8 | *script_++;
    state_ = state_ * 31 + value;
    return value;
  }
  // Steele, Lea and Flood's SplitMix64.
  uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
  mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
  mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
  return mixed ^ mixed >> 31;
}

uint64_t Random::bits() { return take(8); }

size_t Random::below(size_t limit) {
  return static_cast<size_t>(take(limit <= 256 ? 1 : 4) % limit);
}

double Random::uniform(double low, double high) {
  return low + (high - low) * 0x1p-32 * static_cast<uint32_t>(take(4));
}

double Random::normal(double deviation) {
  const uint64_t draws = take(8);
  int sum = 0;
  for (int shift = 0; shift < 64; shift += 16) sum += static_cast<uint16_t>(draws >> shift);
  return (sum * 0x1p-16 - 2) * std::sqrt(3.0) * deviation;
}

}  // namespace npk_test
