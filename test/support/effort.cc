#include "support/effort.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace npk_test {
namespace {

size_t percent() {
  const char* text = std::getenv("NORMPACK_TEST_EFFORT");
  if (text == nullptr) return 100;
  char* end = nullptr;
  const long value = std::strtol(text, &end, 10);
  if (value < 1 || *end != '\0') {
    std::fprintf(stderr, "NORMPACK_TEST_EFFORT must be a whole percentage, not '%s'\n", text);
    std::exit(EXIT_FAILURE);
  }
  return static_cast<size_t>(value);
}

}  // namespace

size_t scaled(size_t cases) { return std::max<size_t>(1, cases * percent() / 100); }

bool affordable(size_t elements) { return elements / 100000 < percent(); }

}  // namespace npk_test
