// Runs the operator tests on the instruction set that NORMPACK_MAX_ISA names, or else the best.
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>

#include "normpack.h"
#include "support/cpu.h"

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  testing::InitGoogleTest(&argc, argv);
  const char* wanted = std::getenv("NORMPACK_MAX_ISA");
  if (wanted != nullptr && !npk_test::cpu_has(wanted)) {
    std::printf("Skipped: this CPU lacks %s\n", wanted);
    return kSkipped;
  }
  std::printf("Instruction set: %s\n", npk_isa());
  if (wanted != nullptr && std::string_view(wanted) != npk_isa()) {
    std::printf("Failed: this CPU has %s, but the library did not select it\n", wanted);
    return EXIT_FAILURE;
  }
  return RUN_ALL_TESTS();
}
