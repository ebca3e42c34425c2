#include "operators/parallel.h"

#include "operators/arguments.h"

enum {
  MIN_TASK_ELEMENTS = 1 << 15,  // a few microseconds: about what waking a thread costs
  TASKS_PER_THREAD = 4,         // lets a pool even out rows of unequal cost
};

typedef struct split {
  npk_work* work;
  void* job;
  size_t units, tasks;
} split;

static size_t first_unit(const split* of, size_t task) {
  return task * (of->units / of->tasks) + npk_min(task, of->units % of->tasks);
}

static void run_task(void* argument, size_t task) {
  const split* of = argument;
  of->work(of->job, first_unit(of, task), first_unit(of, task + 1));
}

size_t npk_task_count(const npk_threads* threads, size_t elements) {
  if (!threads || !threads->parallel_for || threads->count < 2) {
    return 1;
  }
  const size_t affordable = npk_max(elements / MIN_TASK_ELEMENTS, 1);
  if (affordable <= threads->count) {
    return affordable;
  }
  return threads->count * npk_min(affordable / threads->count, TASKS_PER_THREAD);
}

void npk_parallel(const npk_threads* threads, size_t units, size_t unit_elements, npk_work* work,
                  void* job) {
  const size_t elements = npk_size_multiply(units, unit_elements);
  split tasks = {work, job, units, npk_min(units, npk_task_count(threads, elements))};
  if (tasks.tasks > 1) {
    threads->parallel_for(threads->pool, run_task, &tasks, tasks.tasks);
  } else {
    work(job, 0, units);
  }
}
