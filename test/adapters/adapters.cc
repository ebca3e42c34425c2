// The thread-pool adapters, on the real pools.
#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "normpack/openmp.h"
#include "normpack/pthreadpool.h"
#include "support/random.h"

namespace npk_test {
namespace {

void expect_each_task_once(const npk_threads& threads) {
  for (const size_t tasks : {0, 1, 2, 1001}) {
    std::vector<int> runs(tasks);
    threads.parallel_for(
        threads.pool, [](void* counts, size_t i) { static_cast<int*>(counts)[i]++; }, runs.data(),
        tasks);
    EXPECT_EQ(runs, std::vector<int>(tasks, 1));
  }
}

// Each of two tasks waits for the other to start, which it can only do on another thread.
void expect_concurrency(const npk_threads& threads) {
  struct Meeting {
    std::atomic<int> arrived{0}, met{0};
  } meeting;
  const auto meet = [](void* place, size_t) {
    Meeting& here = *static_cast<Meeting*>(place);
    here.arrived++;
    for (int waits = 0; here.arrived < 2 && waits < 60000; waits++) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    here.met += here.arrived == 2 ? 1 : 0;
  };
  threads.parallel_for(threads.pool, meet, &meeting, 2);
  EXPECT_EQ(meeting.met, 2);
}

std::vector<float> softmax_and_lrn(const npk_threads* threads) {
  const size_t side = 400;
  Random random(1);
  std::vector<float> data(side * side);
  for (float& x : data) x = static_cast<float>(random.normal(4));
  float* x = data.data();

  const npk_lrn_params params = npk_lrn_onnx(5, 1, 0.75F, 1);
  npk_lrn_options lrn = NPK_LRN_OPTIONS_INIT;
  lrn.threads = threads;
  EXPECT_EQ(npk_lrn(NPK_F32, {1, 16, 100, 100, NPK_NCHW}, &params, x, x, &lrn), NPK_OK);
  npk_softmax_options options = NPK_SOFTMAX_OPTIONS_INIT;
  options.threads = threads;
  EXPECT_EQ(npk_log_softmax(NPK_F32, side, side, 1, x, x, &options), NPK_OK);
  EXPECT_EQ(npk_softmax(NPK_F32, 1, side * side, 1, x, x, &options), NPK_OK);
  return data;
}

void expect_working_pool(const npk_threads& threads, size_t count) {
  EXPECT_EQ(threads.count, count);
  expect_each_task_once(threads);
  if (count > 1) expect_concurrency(threads);
  EXPECT_TRUE(softmax_and_lrn(&threads) == softmax_and_lrn(nullptr));
}

TEST(Adapters, Pthreadpool) {
  pthreadpool_t pool = pthreadpool_create(3);
  expect_working_pool(npk_pthreadpool_threads(pool), 3);
  pthreadpool_destroy(pool);
}

TEST(Adapters, NullPthreadpool) { expect_working_pool(npk_pthreadpool_threads(nullptr), 1); }

TEST(Adapters, OpenMP) {
  omp_set_dynamic(0);
  for (const int count : {3, 1}) {
    omp_set_num_threads(count);
    expect_working_pool(npk_openmp_threads(), count);
  }
}

}  // namespace
}  // namespace npk_test
