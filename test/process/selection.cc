// How the kernels are selected: by npk_init, by the first call, and on a machine that hides its
// CPU.
#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "normpack.h"
#include "process/fresh_process.h"
#include "support/effort.h"

#ifdef NPK_TEST_WRAPS_CPUINFO
namespace {
bool cpuinfo_fails = false;
}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives these names
extern "C" bool __real_cpuinfo_initialize();
extern "C" bool __wrap_cpuinfo_initialize() {
  return !cpuinfo_fails && __real_cpuinfo_initialize();
}
// NOLINTEND(bugprone-reserved-identifier)
#endif

namespace npk_test {
namespace {

#if defined(__x86_64__)
constexpr const char* kForeignIsa = "neon";
#else
constexpr const char* kForeignIsa = "avx2";
#endif

TEST(Selection, TheFirstCallTakesTheBest) {
  in_fresh_process([] {
    expect_right_results();
    EXPECT_EQ(npk_isa(), usable_isas().back());
    EXPECT_EQ(npk_init(nullptr), NPK_OK);
  });
}

TEST(Selection, InitCapsTheChoiceOnce) {
  for (const std::string& isa : usable_isas()) {
    in_fresh_process([&] {
      EXPECT_EQ(npk_init(isa.c_str()), NPK_OK);
      for (const std::string& other : usable_isas()) {
        EXPECT_EQ(npk_init(other.c_str()), other == isa ? NPK_OK : NPK_ERROR_ISA) << other;
      }
      EXPECT_EQ(npk_isa(), isa);
      expect_right_results();
    });
  }
}

TEST(Selection, ACapAboveTheCpuGivesItsBest) {
  in_fresh_process([] {
    const std::string built = NPK_TEST_ISAS;
    EXPECT_EQ(npk_init(built.substr(built.rfind(' ') + 1).c_str()), NPK_OK);
    EXPECT_EQ(npk_isa(), usable_isas().back());
  });
}

TEST(Selection, AnOperatorsChoiceStands) {
  in_fresh_process([] {
    setenv("NORMPACK_MAX_ISA", "scalar", 1);
    expect_right_results();
    unsetenv("NORMPACK_MAX_ISA");
    EXPECT_EQ(npk_init(nullptr), usable_isas().size() == 1 ? NPK_OK : NPK_ERROR_ISA);
    EXPECT_STREQ(npk_isa(), "scalar");
  });
}

TEST(Selection, InitReadsTheEnvironmentOnlyForNull) {
  in_fresh_process([] {
    setenv("NORMPACK_MAX_ISA", "scalar", 1);
    EXPECT_EQ(npk_init(nullptr), NPK_OK);
    EXPECT_STREQ(npk_isa(), "scalar");
  });
  in_fresh_process([] {
    setenv("NORMPACK_MAX_ISA", "scalar", 1);
    EXPECT_EQ(npk_init(usable_isas().back().c_str()), NPK_OK);
    EXPECT_EQ(npk_isa(), usable_isas().back());
  });
}

TEST(Selection, ABadNameIsAnErrorThatSelectsNothing) {
  in_fresh_process([] {
    for (const char* name : {"", "scala", "scalar2", "avx", kForeignIsa}) {
      EXPECT_EQ(npk_init(name), NPK_ERROR_ISA) << name;
    }
    EXPECT_EQ(npk_init("scalar"), NPK_OK);
  });
}

TEST(Selection, OperatorsIgnoreABadNameInTheEnvironment) {
  for (const char* name : {"fastest", kForeignIsa}) {
    in_fresh_process([&] {
      setenv("NORMPACK_MAX_ISA", name, 1);
      EXPECT_EQ(npk_init(nullptr), NPK_ERROR_ISA);
      expect_right_results();
      EXPECT_EQ(npk_isa(), usable_isas().back());
    });
  }
}

TEST(Selection, FallsBackWhenCpuinfoFails) {
#ifdef NPK_TEST_WRAPS_CPUINFO
  in_fresh_process([] {
    cpuinfo_fails = true;
    setenv("NORMPACK_VERBOSE", "1", 1);  // which asks for the CPU's name too
    expect_right_results();
#if defined(__x86_64__)
    EXPECT_STREQ(npk_isa(), "sse2");
#elif defined(__aarch64__)
    EXPECT_STREQ(npk_isa(), "neonfma");
#else
    EXPECT_STREQ(npk_isa(), "scalar");
#endif
  });
#else
  GTEST_SKIP() << "needs a static normpack that uses cpuinfo";
#endif
}

TEST(Selection, WorksWithoutSysAndProc) {
  char empty[] = "empty-root-XXXXXX";
  ASSERT_NE(mkdtemp(empty), nullptr) << std::strerror(errno);
  in_fresh_process([&] {
    if ((geteuid() != 0 && unshare(CLONE_NEWUSER) != 0) || chroot(empty) != 0) {
      GTEST_SKIP() << "this user may not change the root directory: " << std::strerror(errno);
    }
    ASSERT_NE(access("/proc", F_OK), 0);
    ASSERT_NE(access("/sys", F_OK), 0);
    expect_right_results();
    EXPECT_EQ(npk_init(nullptr), NPK_OK);
  });
  rmdir(empty);
}

// Starts the threads as nearly at once as it can.
void race(size_t count, const std::function<void(size_t)>& body) {
  std::atomic<size_t> ready{0};
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (size_t i = 0; i < count; i++) {
    threads.emplace_back([&, i] {
      for (ready++; ready < count;) std::this_thread::yield();
      body(i);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(Threads, MakeTheFirstCallTogether) {
  for (size_t round = 0; round < scaled(20); round++) {
    const std::string output = in_fresh_process([&] {
      setenv("NORMPACK_VERBOSE", round % 2 == 0 ? "1" : "0", 1);
      race(4, [](size_t) { expect_right_results(); });
      EXPECT_EQ(npk_isa(), usable_isas().back());
    });
    EXPECT_EQ(output.find("normpack cpu"), output.rfind("normpack cpu")) << output;
  }
}

TEST(Threads, AgreeOnWhoseInitWon) {
  const std::vector<std::string> isas = usable_isas();
  for (size_t round = 0; round < scaled(20); round++) {
    in_fresh_process([&] {
      race(isas.size(), [&](size_t i) {
        const npk_status status = npk_init(isas[i].c_str());
        EXPECT_EQ(status, npk_isa() == isas[i] ? NPK_OK : NPK_ERROR_ISA);
      });
    });
  }
}

}  // namespace
}  // namespace npk_test
