// The kinds of row, scale and length that break a softmax.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "normpack.h"
#include "support/random.h"

namespace npk_test {

// Elements of some npk_type, each as its bit pattern.
using Bits = std::vector<uint32_t>;

Bits encode_all(npk_type type, const std::vector<double>& values);
uint32_t random_bits(npk_type type, Random& random);

enum class Pattern : uint8_t {
  kNormal,
  kFlat,        // every term matters to the sum
  kWide,        // most results underflow
  kAscending,   // every block raises the maximum
  kDescending,  // the results fade through the subnormals
  kJump,        // a shift guessed from the start of the row is far off
  kOffset,      // far from zero
  kPeak,        // one large term, beside which a plain sum drops the others
  kMasked,      // runs of -inf or -FLT_MAX
  kConstant,
  kExtreme,  // the ends of the range of f32
  kSpecial,  // NaN, +inf, or nothing but -inf
  kAnyBits,
};
inline constexpr size_t kPatternCount = static_cast<size_t>(Pattern::kAnyBits) + 1;

Pattern random_pattern(Random& random);

// A row whose product with `scale` follows the pattern, as far as the type allows.
Bits make_row(Pattern pattern, npk_type type, size_t length, double scale, Random& random);
// The same, or now and then a row that follows the pattern itself.
Bits random_row(npk_type type, size_t length, double scale, Random& random);

float random_scale(Random& random);
// From 1 to `limit`: mostly short, and often next to a multiple of a power of two.
size_t random_length(size_t limit, Random& random);

}  // namespace npk_test
