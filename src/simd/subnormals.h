// Softmax makes subnormal products from ordinary logits, and x86 CPUs stall on each. So there it
// runs with them flushed, which the bounds allow.
#pragma once

#include "compiler.h"
#include "normpack/config.h"

#if NPK_ARCH_X86_64
#include <xmmintrin.h>

// Compilers do not know that arithmetic depends on the mode. The barriers keep its loads and stores
// on their side of the change.
static inline void x86_set_mode(unsigned mode) {
  NPK_BARRIER();
  _mm_setcsr(mode);
  NPK_BARRIER();
}

// Returns the control register as it was.
static inline unsigned npk_flush_subnormals(void) {
  const unsigned found = _mm_getcsr();
  x86_set_mode(found | 0x8040);  // flush to zero, and denormals are zero
  return found;
}

static inline void npk_restore_subnormals(unsigned found) { x86_set_mode(found); }
#else
static inline unsigned npk_flush_subnormals(void) { return 0; }
static inline void npk_restore_subnormals(unsigned found) { (void)found; }
#endif
