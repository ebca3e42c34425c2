// One attention softmax: how to draw it, make the call and judge it.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "normpack.h"
#include "support/conditions.h"
#include "support/logits.h"
#include "support/random.h"
#include "support/softmax_reference.h"

namespace npk_test {

// Rows count through [batch, heads, queries]. An empty vector is an option that is not given.
struct AttentionCase {
  AttentionCase(npk_type type, npk_attention_shape shape) : type(type), shape(shape) {}

  // Any combination of options, with data.
  static AttentionCase draw(npk_attention_shape shape, Random& random);
  static npk_attention_shape draw_shape(size_t elements, Random& random);
  void fill(Random& random);  // with garbage under the hidden keys

  size_t rows() const { return shape.batch * shape.heads * shape.queries; }
  npk_type output_type() const;
  size_t mask_index(size_t row, size_t key) const;
  bool hidden(size_t row, size_t key) const;
  // Some queries of one head, and their keys from `begin` to `end`, as a case of its own.
  AttentionCase part(size_t first_row, size_t queries, size_t begin, size_t end) const;
  std::string describe() const;

  // The row's z, with the sink last. Empty if forming z in f32 overflows, when only the zeros at
  // hidden keys are promised.
  std::vector<Logit> logits(size_t row) const;
  // Compares a row of the output with `expected(key)` at the visible keys and 0 at the others.
  std::string judge_row(const Bits& output, size_t row,
                        const std::function<Expected(size_t)>& expected) const;

  // Lays out the inputs on guarded buffers and passes them on. With `writes` false, y is null.
  using Call = std::function<npk_status(const void* x, void* y, npk_attention_options* options)>;
  Outcome run(const Call& call, bool writes = true) const;
  // Calls npk_attention_softmax. The logsumexp, if wanted, follows y in the outcome's bits.
  Outcome run() const;
  // Compares run()'s bits with the reference. Returns what was wrong, or "".
  std::string judge(const Bits& output) const;
  // Runs and judges.
  std::string check() const;
  // If `check` fails and the scale is subnormal, tries again as if the scale had read as zero.
  std::string with_either_scale(
      const std::function<std::string(const AttentionCase&)>& check) const;

  npk_type type;
  npk_attention_shape shape;
  npk_attention_options options = NPK_ATTENTION_OPTIONS_INIT;  // without its pointers
  Conditions conditions;
  Bits x;     // dense
  Bits mask;  // as options.mask's strides say
  std::vector<float> mask_scales, sinks;
  std::vector<size_t> key_lengths;
  std::vector<ptrdiff_t> query_offsets;
  bool wants_logsumexp = false;
  bool scale_reads_as_zero = false;
};

// What attention writes at a visible key.
Expected attention_result(const SoftmaxRow& row, size_t key);

}  // namespace npk_test
