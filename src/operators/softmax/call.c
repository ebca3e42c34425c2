#include "operators/softmax/call.h"

#include "simd/subnormals.h"

npk_once npk_softmax_kernels_listed;

typedef struct task {
  npk_work* work;
  void* job;
} task;

static void run_flushed(void* argument, size_t begin, size_t end) {
  const task* wrapped = argument;
  const unsigned mode = npk_flush_subnormals();
  wrapped->work(wrapped->job, begin, end);
  npk_restore_subnormals(mode);
}

void npk_run_tasks(const npk_threads* threads, size_t units, size_t unit_elements, npk_work* work,
                   void* job) {
  task wrapped = {work, job};
  if (threads) {
    npk_parallel(threads, units, unit_elements, run_flushed, &wrapped);
  } else {
    run_flushed(&wrapped, 0, units);
  }
}

typedef struct long_rows {
  npk_long_row_work* work;
  const void* job;
  const npk_threads* threads_in_row;
} long_rows;

static void run_each_row(void* argument, size_t begin, size_t end) {
  const long_rows* rows = argument;
  for (size_t row = begin; row < end; row++) {
    rows->work(rows->job, row, rows->threads_in_row);
  }
}

void npk_run_long_rows(const npk_threads* threads, size_t rows, size_t length,
                       npk_long_row_work* work, const void* job) {
  const bool split_each_row = npk_task_count(threads, length) > 1 && rows / 8 < threads->count &&
                              rows % threads->count != 0;
  long_rows each = {work, job, split_each_row ? threads : NULL};
  npk_parallel(split_each_row ? NULL : threads, rows, length, run_each_row, &each);
}
