#pragma once

#include <cstddef>

namespace npk_test {

// Calls every operator, in each type and on shapes that take each algorithm, all on this thread.
// It allocates nothing itself, and its frames are small. Returns how many of the calls failed.
size_t make_every_call();

}  // namespace npk_test
