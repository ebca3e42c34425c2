#include "support/text.h"

#include <cmath>
#include <cstdarg>
#include <cstdio>

namespace npk_test {

std::string text(const char* format, ...) {
  char buffer[1024];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(buffer, sizeof buffer, format, arguments);
  va_end(arguments);
  return buffer;
}

std::string sketch(const std::vector<double>& row, size_t i) {
  if (i >= row.size()) return "";
  double low = NAN;
  double high = NAN;
  for (const double value : row) {
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  std::string result = text("; its input is %.9g, in a row from %.9g to %.9g:", row[i], low, high);
  for (size_t k = 0; k < row.size() && k < 6; k++) result += text(" %.9g", row[k]);
  return result;
}

}  // namespace npk_test
