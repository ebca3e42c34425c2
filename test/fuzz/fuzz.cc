// A libFuzzer target. Its input makes the choices of the tests' own random cases, so each result is
// judged against the reference. NORMPACK_MAX_ISA picks the instruction set.
#include <cstdio>
#include <cstdlib>
#include <string>

#include "fuzz/arbitrary_arguments.h"
#include "support/attention_case.h"
#include "support/cpu.h"
#include "support/lrn_case.h"
#include "support/pieces_case.h"
#include "support/softmax_case.h"

namespace npk_test {
namespace {

std::string check_one_call(Random& random) {
  const size_t elements = random.one_in(64) ? 80000 : random.pick<size_t>({100, 2000});
  switch (random.below(12)) {
    case 0:
    case 1:
      return AttentionCase::draw(AttentionCase::draw_shape(elements, random), random).check();
    case 2: {
      const npk_attention_shape shape = AttentionCase::draw_shape(elements, random);
      return check_random_pieces(shape.queries, shape.keys, random);
    }
    case 3:
      return check_arbitrary_softmax(random);
    case 4:
      return check_arbitrary_attention(random);
    case 5:
      return check_arbitrary_lrn(random);
    case 6:
    case 7:
      return check_random_lrn(random);
    default:
      return SoftmaxCase::draw(random.pick(kOps), elements, random).check();
  }
}

}  // namespace
}  // namespace npk_test

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  npk_test::require_isa_of_environment();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // Read as a name, the input is refused or selects the same kernels.
  const std::string isa = npk_isa();
  const npk_status status = npk_init(std::string(data, data + size).c_str());
  std::string error = isa == npk_isa() ? "" : npk_status_string(status);
  npk_test::Random random(data, size);
  if (error.empty()) error = npk_test::check_one_call(random);
  if (error.empty()) return 0;
  std::fprintf(stderr, "%s\n", error.c_str());
  std::abort();
}
