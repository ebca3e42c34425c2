// A value that is 0 until the first of any number of threads sets it. It publishes nothing else.
#pragma once

#include <stdint.h>

#if defined(_MSC_VER) && !defined(__clang__)  // C11 atomics are still experimental there
#include <intrin.h>

typedef void* volatile npk_once;

static inline intptr_t npk_once_get(npk_once* once) { return (intptr_t)*once; }

static inline intptr_t npk_once_set(npk_once* once, intptr_t value) {
  return (intptr_t)_InterlockedCompareExchangePointer(once, (void*)value, 0);
}
#else
#include <stdatomic.h>

typedef atomic_intptr_t npk_once;

static inline intptr_t npk_once_get(npk_once* once) {
  return atomic_load_explicit(once, memory_order_relaxed);
}

// Returns the value that was there: 0 for the one caller who set it.
static inline intptr_t npk_once_set(npk_once* once, intptr_t value) {
  intptr_t found = 0;
  atomic_compare_exchange_strong(once, &found, value);
  return found;
}
#endif
