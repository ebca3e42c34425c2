// What the CPU can run, found without cpuinfo so that it can judge the library's choice.
#pragma once

#include <string_view>

namespace npk_test {

bool cpu_has(std::string_view isa);

// If NORMPACK_MAX_ISA is set, ends the program unless the library has selected just that: with 77,
// which ctest reports as a skip, if the CPU lacks it, and with a failure otherwise.
void require_isa_of_environment();

}  // namespace npk_test
