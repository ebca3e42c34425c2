#include "support/logits.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "support/types.h"

namespace npk_test {
namespace {

void add_ramp(std::vector<double>& z, double rise) {
  for (size_t i = 0; i < z.size(); i++) {
    z[i] = z[i] / 64 + rise * static_cast<double>(i) / static_cast<double>(z.size());
  }
}

void mask_runs(std::vector<double>& z, Random& random) {
  const double masked = random.pick<double>({-INFINITY, -INFINITY, -FLT_MAX, -20000});
  const size_t longest = random.pick<size_t>({1, 20, z.size()});
  bool hide = random.one_in(2);
  for (size_t i = 0; i < z.size(); hide = !hide) {
    const size_t end = std::min(z.size(), i + random.between(1, longest));
    for (; i < end; i++) z[i] = hide ? masked : z[i];
  }
}

// Turns normal values with deviation 4 into the pattern.
void shape(Pattern pattern, std::vector<double>& z, Random& random) {
  const auto anywhere = [&] {
    return random.pick<size_t>({0, z.size() - 1, random.below(z.size())});
  };
  const auto transform = [&](size_t begin, double factor, double offset) {
    for (size_t i = begin; i < z.size(); i++) z[i] = z[i] * factor + offset;
  };
  switch (pattern) {
    case Pattern::kFlat:
      transform(0, 0.01, 0);
      break;
    case Pattern::kWide:
      transform(0, 70, 0);
      break;
    case Pattern::kAscending:
      add_ramp(z, random.pick<double>({3, 60, 200, 1e5}));
      break;
    case Pattern::kDescending:
      add_ramp(z, -120);
      break;
    case Pattern::kJump: {
      const size_t begin = anywhere();
      transform(begin, 1, random.pick<double>({20, 45, 70, 88, 100, 500, -70, -100}));
      break;
    }
    case Pattern::kOffset:
      transform(0, 1, random.pick<double>({40, -40, 90, -90, 1e3, -2e4, 1e6, -3e7, 1e12}));
      break;
    case Pattern::kPeak: {
      const double peak = random.pick<double>({0, 0, 30, -50});
      transform(0, 0, peak - random.pick<double>({17, 16.64, 16.63, 10, 13.3, 20, 40, 86, 111}));
      z[anywhere()] = peak;
      break;
    }
    case Pattern::kMasked:
      mask_runs(z, random);
      break;
    case Pattern::kConstant:
      transform(0, 0, random.pick<double>({0, 0.1, -20000, -FLT_MAX, FLT_MAX}));
      break;
    case Pattern::kExtreme:
      for (double& value : z) value = std::copysign(random.pick<double>({FLT_MAX, 2e38, 1}), value);
      break;
    case Pattern::kSpecial:
      if (random.one_in(3)) transform(0, 0, -INFINITY);
      for (size_t count = random.between(1, 2); count != 0; count--) {
        z[anywhere()] = random.pick<double>({NAN, INFINITY, -INFINITY});
      }
      break;
    default:
      break;
  }
}

}  // namespace

Bits encode_all(npk_type type, const std::vector<double>& values) {
  Bits bits(values.size());
  for (size_t i = 0; i < values.size(); i++) bits[i] = encode(type, values[i]);
  return bits;
}

uint32_t random_bits(npk_type type, Random& random) {
  return static_cast<uint32_t>(random.bits() >> (64 - 8 * size_of(type)));
}

Pattern random_pattern(Random& random) {
  return random.one_in(4) ? Pattern::kNormal : static_cast<Pattern>(random.below(kPatternCount));
}

Bits make_row(Pattern pattern, npk_type type, size_t length, double scale, Random& random) {
  if (pattern == Pattern::kAnyBits || length == 0) {
    Bits bits(length);
    for (uint32_t& element : bits) element = random_bits(type, random);
    return bits;
  }
  Random noise(random.bits());
  std::vector<double> row(length);
  for (double& z : row) z = noise.normal(4);
  shape(pattern, row, random);
  const double largest = decode(type, encode(type, INFINITY) - 1);
  for (double& x : row) {
    if (scale != 0) x /= scale;
    if (type == NPK_U8) x += 128;
    if (is_float(type) && std::isfinite(x)) x = std::clamp(x, -largest, largest);
  }
  return encode_all(type, row);
}

Bits random_row(npk_type type, size_t length, double scale, Random& random) {
  const Pattern pattern = random_pattern(random);
  return make_row(pattern, type, length, random.one_in(4) ? 1 : scale, random);
}

float random_scale(Random& random) {
  if (random.one_in(3)) return 1;
  if (!random.one_in(4)) return random.pick<float>({0.125F, 0.3F, 0.0883883F, 1.7F, -1, -0.3F});
  const double fraction = random.uniform(-1.999, 1.999);
  const auto any =
      static_cast<float>(std::ldexp(fraction, static_cast<int>(random.below(277)) - 149));
  return random.pick<float>({any, any, any, 0, FLT_MAX, -FLT_MAX, FLT_MIN, 1e-40F});
}

size_t random_length(size_t limit, Random& random) {
  auto length = static_cast<size_t>(std::pow(static_cast<double>(limit) + 1, random.uniform(0, 1)));
  if (random.one_in(3)) {
    size_t step = 1;
    while (step * 4 <= length) step *= 2;
    length = length / step * step + random.below(3) - 1;
  }
  return std::clamp<size_t>(length, 1, std::max<size_t>(limit, 1));
}

}  // namespace npk_test
