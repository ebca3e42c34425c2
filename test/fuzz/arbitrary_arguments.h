// Calls whose arguments need not be valid: any sizes, strides, types and parameters, with buffers
// anywhere in one block of arbitrary bits. A refused call must write nothing, an accepted one
// nothing but its outputs, and one whose extent overflows must be refused. Each function returns
// what was wrong, or "".
#pragma once

#include <string>

#include "support/random.h"

namespace npk_test {

// An accepted call is also compared with the reference.
std::string check_arbitrary_softmax(Random& random);
std::string check_arbitrary_attention(Random& random);
std::string check_arbitrary_lrn(Random& random);

}  // namespace npk_test
