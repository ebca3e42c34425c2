// Intel's CPUs take a microcode assist of over a hundred cycles for each subnormal product, and
// softmax makes them from ordinary logits. So there, and only there, it runs with them flushed.
// Reading and writing the control register would cost others 10 ns a call for nothing.
#pragma once

#include "dispatch/isa.h"

#if NPK_ARCH_X86_64
#include <xmmintrin.h>

// Returns what npk_restore_subnormals needs: the register, or 0 if it was left alone.
static inline unsigned npk_flush_subnormals(void) {
  const unsigned flush = 0x8040;  // flush to zero, and denormals are zero
  if (!npk_cpu_stalls_on_subnormals()) {
    return 0;
  }
  const unsigned found = _mm_getcsr();
  _mm_setcsr(found | flush);
  return found | 1U << 31;
}

static inline void npk_restore_subnormals(unsigned found) {
  if (found) {
    _mm_setcsr(found & ~(1U << 31));
  }
}
#else
static inline unsigned npk_flush_subnormals(void) { return 0; }
static inline void npk_restore_subnormals(unsigned found) { (void)found; }
#endif
