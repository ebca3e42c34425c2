#include "support/pool.h"

#include <algorithm>

#ifndef __wasm__
#include <atomic>
#include <thread>
#include <vector>
#endif

namespace npk_test {

void Pool::parallel_for(void* pool, void (*task)(void*, size_t), void* arg, size_t tasks) {
  Pool& self = *static_cast<Pool*>(pool);
  self.jobs_++;
  self.most_tasks_ = std::max(self.most_tasks_, tasks);
#ifdef __wasm__
  while (tasks != 0) task(arg, --tasks);
#else
  // Each thread has a task of its own to begin with, so ThreadSanitizer sees them all at work.
  // Relaxed order adds no synchronization that would hide a race from it.
  const size_t count = std::min(self.threads_.count, tasks);
  std::atomic<size_t> taken{count};
  const auto work = [&](size_t i) {
    for (; i < tasks; i = taken.fetch_add(1, std::memory_order_relaxed)) task(arg, tasks - 1 - i);
  };
  std::vector<std::thread> workers;
  for (size_t i = 1; i < count; i++) workers.emplace_back(work, i);
  work(0);
  for (std::thread& worker : workers) worker.join();
#endif
}

}  // namespace npk_test
