#include "process/fresh_process.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "normpack.h"
#include "support/cpu.h"

namespace npk_test {
namespace {

constexpr int kSkipped = 77;

[[noreturn]] void run_child(const std::function<void()>& body, int stderr_pipe) {
  dup2(stderr_pipe, STDERR_FILENO);
  unsetenv("NORMPACK_MAX_ISA");
  unsetenv("NORMPACK_VERBOSE");
  body();
  std::fflush(nullptr);
  if (testing::Test::HasFailure()) _exit(EXIT_FAILURE);
  _exit(testing::Test::IsSkipped() ? kSkipped : EXIT_SUCCESS);
}

void adopt_verdict(int status, const std::string& output) {
  if (WIFEXITED(status) && WEXITSTATUS(status) == kSkipped) GTEST_SKIP();
  EXPECT_EQ(status, 0) << "The child's stderr:\n" << output;
}

}  // namespace

std::string in_fresh_process(const std::function<void()>& body) {
  int ends[2];
  EXPECT_EQ(pipe(ends), 0);
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) run_child(body, ends[1]);
  close(ends[1]);

  std::string output;
  char block[4096];
  for (ssize_t size = 0; (size = read(ends[0], block, sizeof block)) > 0;)
    output.append(block, size);
  close(ends[0]);
  int status = -1;
  waitpid(child, &status, 0);
  adopt_verdict(status, output);
  return output;
}

std::vector<std::string> usable_isas() {
  std::vector<std::string> usable;
  std::istringstream built(NPK_TEST_ISAS);
  for (std::string isa; built >> isa;) {
    if (cpu_has(isa)) usable.push_back(isa);
  }
  return usable;
}

void expect_right_results() {
  const float x[] = {1, 2, 3};
  float y[3] = {};
  EXPECT_EQ(npk_softmax(NPK_F32, 1, 3, 1, x, y, nullptr), NPK_OK);
  EXPECT_NEAR(y[2], 0.665240956, 2e-6);
  const npk_lrn_params params = npk_lrn_onnx(3, 3, 0.5F, 2);
  EXPECT_EQ(npk_lrn(NPK_F32, {1, 3, 1, 1, NPK_NCHW}, &params, x, y, nullptr), NPK_OK);
  EXPECT_NEAR(y[1], 0.5, 2e-6);
}

}  // namespace npk_test
