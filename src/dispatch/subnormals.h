// Softmax makes subnormal products from ordinary logits, and x86 CPUs stall on each. So there it
// runs with them flushed, which the bounds allow.
#pragma once

#include "normpack/config.h"

#if NPK_ARCH_X86_64
#include <xmmintrin.h>

// Returns the control register as it was.
static inline unsigned npk_flush_subnormals(void) {
  const unsigned found = _mm_getcsr();
  _mm_setcsr(found | 0x8040);  // flush to zero, and denormals are zero
  return found;
}

static inline void npk_restore_subnormals(unsigned found) { _mm_setcsr(found); }
#else
static inline unsigned npk_flush_subnormals(void) { return 0; }
static inline void npk_restore_subnormals(unsigned found) { (void)found; }
#endif
