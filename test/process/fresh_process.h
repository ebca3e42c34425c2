// Kernels are selected once for a process. So this program calls the library only in children.
#pragma once

#include <functional>
#include <string>
#include <vector>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define NPK_TEST_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define NPK_TEST_SANITIZED
#endif
#endif

namespace npk_test {

// Runs `body` in a child with no NORMPACK_ setting for the library, and returns its stderr. A
// failure or a skip in the child becomes the test's.
std::string in_fresh_process(const std::function<void()>& body);

// The instruction sets that this build has and this CPU runs, best last.
std::vector<std::string> usable_isas();

// Checks one softmax and one LRN against known values.
void expect_right_results();

}  // namespace npk_test
