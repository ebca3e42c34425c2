// Runs normpack's tasks on OpenMP's threads. Compile the file that includes this with OpenMP.
//   const npk_threads threads = npk_openmp_threads();
//   options.threads = &threads;
#pragma once

#ifndef _OPENMP
#error "normpack/openmp.h needs OpenMP: compile with -fopenmp, or /openmp for MSVC"
#endif

#include <omp.h>

#include "normpack.h"

static inline void npk_openmp_parallel_for(void* pool, void (*task)(void* arg, size_t i), void* arg,
                                           size_t tasks) {
  (void)pool;
  ptrdiff_t i;  // MSVC's OpenMP 2.0 takes only a signed index, declared before the loop
#pragma omp parallel for schedule(dynamic)
  for (i = 0; i < (ptrdiff_t)tasks; i++) {
    task(arg, (size_t)i);
  }
}

// As many threads as a parallel region would get now, which omp_set_num_threads controls.
static inline npk_threads npk_openmp_threads(void) {
  const npk_threads threads = {npk_openmp_parallel_for, NULL, (size_t)omp_get_max_threads()};
  return threads;
}
