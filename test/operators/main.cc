// Runs the operator tests on the instruction set that NORMPACK_MAX_ISA names, or else the best.
#include <gtest/gtest.h>

#include "support/cpu.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  npk_test::require_isa_of_environment();
  return RUN_ALL_TESTS();
}
