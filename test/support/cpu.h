// What the CPU can run, found without cpuinfo so that it can judge the library's choice.
#pragma once

#include <string_view>

namespace npk_test {

bool cpu_has(std::string_view isa);

}  // namespace npk_test
