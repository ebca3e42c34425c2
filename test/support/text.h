#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace npk_test {

// printf into a string.
[[gnu::format(printf, 1, 2)]] std::string text(const char* format, ...);

// Enough of an input row to see what kind it is, and its element i, for a failure's message.
std::string sketch(const std::vector<double>& row, size_t i);

}  // namespace npk_test
