// A host's thread pool, as tests need it.
#pragma once

#include <cstddef>

#include "normpack.h"

namespace npk_test {

// Starts its threads anew for each job, so that they inherit the caller's floating-point mode.
// Hands out tasks last first, to expose a dependence on their order. On WebAssembly the caller
// runs them all.
class Pool {
 public:
  explicit Pool(size_t count) : threads_{parallel_for, this, count} {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  // Null for a count of 0.
  const npk_threads* threads() { return threads_.count == 0 ? nullptr : &threads_; }
  size_t jobs() const { return jobs_; }
  size_t most_tasks() const { return most_tasks_; }

 private:
  static void parallel_for(void* pool, void (*task)(void*, size_t), void* arg, size_t tasks);

  npk_threads threads_;
  size_t jobs_ = 0;
  size_t most_tasks_ = 0;
};

}  // namespace npk_test
