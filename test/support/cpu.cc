#include "support/cpu.h"

#ifdef __arm__
#include <sys/auxv.h>
#endif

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

}  // namespace npk_test
