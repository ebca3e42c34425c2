#include "support/cpu.h"

#include <cstdio>
#include <cstdlib>

#ifdef __arm__
#include <sys/auxv.h>
#endif

#include "normpack.h"

namespace npk_test {

bool cpu_has(std::string_view isa) {
#if defined(__x86_64__) || defined(__i386__)
  if (isa == "sse2") return __builtin_cpu_supports("sse2");
  if (isa == "avx2") return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  // The kernels also use BW, DQ and VL, which always come together.
  if (isa == "avx512f") return __builtin_cpu_supports("avx512vl");
#elif defined(__aarch64__)
  if (isa == "neon" || isa == "neonfma") return true;
#elif defined(__arm__)
  const bool neon = (getauxval(AT_HWCAP) & HWCAP_ARM_NEON) != 0;
  if (isa == "neon") return neon;
  if (isa == "neonfma") return neon && (getauxval(AT_HWCAP) & HWCAP_ARM_VFPv4) != 0;
#elif defined(__wasm__)
  // An engine refuses a whole module if it lacks one of its instructions.
  if (isa == "wasmsimd" || isa == "wasmrelaxedsimd") return true;
#endif
  return isa == "scalar";
}

void require_isa_of_environment() {
  const char* wanted = std::getenv("NORMPACK_MAX_ISA");
  if (wanted != nullptr && !cpu_has(wanted)) {
    std::printf("Skipped: this CPU lacks %s\n", wanted);
    std::exit(77);
  }
  std::printf("Instruction set: %s\n", npk_isa());
  if (wanted != nullptr && std::string_view(wanted) != npk_isa()) {
    std::printf("Failed: this CPU has %s, but the library did not select it\n", wanted);
    std::exit(EXIT_FAILURE);
  }
}

}  // namespace npk_test
