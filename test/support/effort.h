// NORMPACK_TEST_EFFORT is the percentage of the usual work to do: 100 unless set, a few under an
// emulator, more for a soak.
#pragma once

#include <cstddef>

namespace npk_test {

// A number of cases, scaled by the effort. At least 1.
size_t scaled(size_t cases);

// Whether to run a case with this many elements: up to 100,000 for each percent.
bool affordable(size_t elements);

}  // namespace npk_test
