// Runs normpack's tasks on a pthreadpool. The program links pthreadpool itself.
//   const npk_threads threads = npk_pthreadpool_threads(pool);
//   options.threads = &threads;
#pragma once

#include <pthreadpool.h>

#include "normpack.h"

static inline void npk_pthreadpool_parallel_for(void* pool, void (*task)(void* arg, size_t i),
                                                void* arg, size_t tasks) {
  pthreadpool_parallelize_1d((pthreadpool_t)pool, task, arg, tasks, /*flags=*/0);
}

// A NULL pool is the caller's thread alone. The pool must outlive the calls that use it.
static inline npk_threads npk_pthreadpool_threads(pthreadpool_t pool) {
  const npk_threads threads = {npk_pthreadpool_parallel_for, pool,
                               pthreadpool_get_threads_count(pool)};
  return threads;
}
