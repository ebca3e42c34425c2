// Splits a job over the host's threads.
#pragma once

#include <stddef.h>

#include "normpack.h"

typedef void npk_work(void* job, size_t begin, size_t end);

// Runs work on disjoint ranges that cover [0, units). The split varies with the thread count, so
// a unit's result must not depend on it. A small job stays on the caller's thread.
void npk_parallel(const npk_threads* threads, size_t units, size_t unit_elements, npk_work* work,
                  void* job);

// How many tasks npk_parallel makes of so many elements, given enough units.
size_t npk_task_count(const npk_threads* threads, size_t elements);
