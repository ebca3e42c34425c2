// Calls take no heap and little stack. Sanitizers replace the one and inflate the other.
#include <gtest/gtest.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>

#include "normpack.h"
#include "process/every_call.h"
#include "process/fresh_process.h"
#include "support/buffer.h"

#if !defined(NPK_TEST_SANITIZED) && defined(__GLIBC__)

namespace {
thread_local size_t allocations = 0;
}  // namespace

// These take the place of the C library's functions, for its own calls too.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* old, size_t size);
void* __libc_memalign(size_t alignment, size_t size);

void* malloc(size_t size) noexcept { return allocations++, __libc_malloc(size); }
void* calloc(size_t count, size_t size) noexcept {
  return allocations++, __libc_calloc(count, size);
}
void* realloc(void* old, size_t size) noexcept { return allocations++, __libc_realloc(old, size); }
void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return allocations++, __libc_memalign(alignment, size);
}
int posix_memalign(void** result, size_t alignment, size_t size) noexcept {
  *result = aligned_alloc(alignment, size);
  return *result == nullptr ? ENOMEM : 0;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)

namespace npk_test {
namespace {

TEST(Footprint, CallsAllocateNothing) {
  for (const std::string& isa : usable_isas()) {
    in_fresh_process([&] {
      ASSERT_EQ(npk_init(isa.c_str()), NPK_OK);
      ASSERT_GT(allocations, 0U) << "allocations are not being counted";
      allocations = 0;
      EXPECT_EQ(make_every_call(), 0U);
      EXPECT_EQ(allocations, 0U) << isa;
    });
  }
}

// Runs the calls on a stack full of canaries, and finds the deepest one that has changed.
size_t stack_bytes_of_every_call() {
  const GuardedBytes stack(1 << 20, Edge::kFront);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  EXPECT_EQ(pthread_attr_setstack(&attributes, stack.data(), stack.size()), 0);
  const auto body = [](void*) {
    EXPECT_EQ(make_every_call(), 0U);
    return __builtin_frame_address(0);
  };
  pthread_t thread;
  void* first_frame = nullptr;
  EXPECT_EQ(pthread_create(&thread, &attributes, body, nullptr), 0);
  pthread_join(thread, &first_frame);
  const uint8_t* deepest = std::find_if(stack.data(), stack.data() + stack.size(),
                                        [](uint8_t byte) { return byte != kCanary; });
  return static_cast<uint8_t*>(first_frame) - deepest;
}

TEST(Footprint, CallsFitIn32KiBOfStack) {
  for (const std::string& isa : usable_isas()) {
    in_fresh_process([&] {
      setenv("NORMPACK_MAX_ISA", isa.c_str(), 1);  // so that the selection counts too
      const size_t used = stack_bytes_of_every_call();
      std::printf("%s: %zu bytes of stack\n", npk_isa(), used);
      EXPECT_LE(used, 32U * 1024) << isa;
    });
  }
}

}  // namespace
}  // namespace npk_test

#endif
