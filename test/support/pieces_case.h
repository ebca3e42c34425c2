// Softmax in pieces, judged after every call.
#pragma once

#include <cstddef>
#include <string>

#include "support/random.h"

namespace npk_test {

// Draws options, data and tiles. Takes each tile in by a step, or by a step apart and a merge, and
// then applies the final states to each. Returns what was wrong, or "".
std::string check_random_pieces(size_t queries, size_t keys, Random& random);

}  // namespace npk_test
