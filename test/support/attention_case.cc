#include "support/attention_case.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <optional>

#include "support/text.h"
#include "support/types.h"

namespace npk_test {
namespace {

// Holds any sum of a few sizes and offsets.
#if SIZE_MAX > UINT32_MAX
using Position = __int128;
#else
using Position = int64_t;
#endif

struct Place {
  size_t batch, head, query;
};

Place place_of(const npk_attention_shape& shape, size_t row) {
  return {row / shape.queries / shape.heads, row / shape.queries % shape.heads,
          row % shape.queries};
}

void draw_mask(AttentionCase& test, Random& random) {
  npk_mask& mask = test.options.mask;
  mask.type = random.pick<npk_type>({NPK_F32, NPK_F32, NPK_F16, NPK_BF16, NPK_BOOL, NPK_BOOL});
  size_t extent = test.shape.keys;
  const auto stride_for = [&](size_t count) {
    const size_t stride = random.pick<size_t>({0, extent, extent, extent + 3});
    extent += (count - 1) * stride;
    return stride;
  };
  mask.query_stride = stride_for(test.shape.queries);
  mask.head_stride = stride_for(test.shape.heads);
  mask.batch_stride = stride_for(test.shape.batch);

  const Pattern pattern = random.one_in(2) ? Pattern::kMasked : random_pattern(random);
  while (test.mask.size() < extent) {
    const size_t length = std::min(test.shape.keys, extent - test.mask.size());
    const bool selects = mask.type == NPK_BOOL;
    for (const uint32_t bits :
         make_row(pattern, selects ? NPK_F32 : mask.type, length, 1, random)) {
      const bool hides = selects && decode(NPK_F32, bits) < -100;
      test.mask.push_back(hides ? 0 : selects ? bits % 255 + 1 : bits);
    }
  }
  for (size_t head = random.one_in(3) ? test.shape.heads : 0; head != 0; head--) {
    test.mask_scales.push_back(random.pick<float>({1, 0.5F, 0.0442F, 3, 0, -0.25F}));
  }
}

void draw_visible_range(AttentionCase& test, Random& random) {
  const size_t keys = test.shape.keys;
  const size_t queries = test.shape.queries;
  const auto offset = [&] {
    if (random.one_in(16)) return random.pick<ptrdiff_t>({PTRDIFF_MIN, PTRDIFF_MAX});
    const size_t position = random.pick<size_t>({queries, keys, random.below(keys + 2 * queries)});
    return static_cast<ptrdiff_t>(position) - static_cast<ptrdiff_t>(queries);
  };
  const auto length = [&] { return random.one_in(16) ? SIZE_MAX : random.below(keys + 2); };
  test.options.causal = random.one_in(3);
  test.options.window = random.one_in(4) ? length() : 0;
  test.options.query_offset = offset();
  const bool ragged = random.one_in(4);
  const bool padded = random.one_in(4);
  for (size_t batch = 0; batch < test.shape.batch; batch++) {
    if (ragged) test.query_offsets.push_back(offset() / 2);
    if (padded) test.key_lengths.push_back(length());
  }
}

// A guarded copy of an optional array.
template <typename T>
class OptionalArray {
 public:
  OptionalArray(const std::vector<T>& values, Edge edge) {
    if (values.empty()) return;
    std::copy(values.begin(), values.end(), copy_.emplace(values.size(), edge).begin());
  }
  const T* data() const { return copy_ ? copy_->data() : nullptr; }

 private:
  std::optional<Guarded<T>> copy_;
};

template <typename T>
std::vector<T> only(const std::vector<T>& values, size_t i) {
  return values.empty() ? values : std::vector<T>{values[i]};
}

}  // namespace

npk_attention_shape AttentionCase::draw_shape(size_t elements, Random& random) {
  const size_t keys = random_length(elements, random);
  const size_t queries = random_length(std::min<size_t>(elements / keys, 70), random);
  const size_t heads = random_length(std::min<size_t>(elements / keys / queries, 5), random);
  return {random_length(std::min<size_t>(elements / keys / queries / heads, 3), random), heads,
          queries, keys};
}

AttentionCase AttentionCase::draw(npk_attention_shape shape, Random& random) {
  AttentionCase test(random.one_in(2) ? NPK_F32 : random.pick(kNumberTypes), shape);
  npk_attention_options& options = test.options;
  options.scale = random_scale(random);
  if (random.one_in(4))
    options.softcap = random.pick<float>({30, 50, 0.7F, 5, 1e4F, 1e30F, 1e-20F});
  if (random.one_in(3) || !is_float(test.type)) options.output_type = random.pick(kFloatTypes);
  if (random.one_in(3)) options.x_stride = shape.keys + random.below(20);
  if (random.one_in(3)) options.y_stride = shape.keys + random.below(20);
  if (random.one_in(2)) draw_mask(test, random);
  draw_visible_range(test, random);
  for (size_t head = random.one_in(4) ? shape.heads : 0; head != 0; head--) {
    const double odd = random.pick<double>({-INFINITY, -1e30, -90, 90, 1e3, FLT_MAX});
    test.sinks.push_back(static_cast<float>(random.one_in(3) ? odd : random.normal(4)));
  }
  test.wants_logsumexp = random.one_in(2);
  test.conditions = Conditions::draw(random);
  test.fill(random);
  return test;
}

void AttentionCase::fill(Random& random) {
  x.clear();
  for (size_t row = 0; row < rows(); row++) {
    Bits values = random_row(type, shape.keys, options.scale, random);
    const uint32_t garbage = encode(type, random.pick<double>({NAN, INFINITY, 60000}));
    for (size_t key = 0; key < shape.keys; key++) {
      x.push_back(hidden(row, key) ? garbage : values[key]);
    }
  }
}

npk_type AttentionCase::output_type() const {
  return options.output_type == NPK_SAME_TYPE ? type : options.output_type;
}

size_t AttentionCase::mask_index(size_t row, size_t key) const {
  const Place place = place_of(shape, row);
  return place.batch * options.mask.batch_stride + place.head * options.mask.head_stride +
         place.query * options.mask.query_stride + key;
}

bool AttentionCase::hidden(size_t row, size_t key) const {
  const Place place = place_of(shape, row);
  if (!key_lengths.empty() && key >= key_lengths[place.batch]) return true;
  Position ahead = Position{key} - place.query - options.query_offset;
  if (!query_offsets.empty()) ahead -= query_offsets[place.batch];
  if (options.causal && ahead > 0) return true;
  if (options.window != 0 && std::max(ahead, -ahead) >= Position{options.window}) return true;
  if (mask.empty()) return false;
  const double value = decode(options.mask.type, mask[mask_index(row, key)]);
  return value == (options.mask.type == NPK_BOOL ? 0 : -INFINITY);
}

AttentionCase AttentionCase::part(size_t first_row, size_t queries, size_t begin,
                                  size_t end) const {
  const Place place = place_of(shape, first_row);
  AttentionCase part(type, {1, 1, queries, end - begin});
  part.options = options;
  part.conditions = conditions;
  part.wants_logsumexp = wants_logsumexp;
  part.scale_reads_as_zero = scale_reads_as_zero;
  part.mask_scales = only(mask_scales, place.head);
  part.sinks = only(sinks, place.head);
  part.key_lengths = only(key_lengths, place.batch);
  for (size_t& length : part.key_lengths) length -= std::min(length, begin);
  // The batch's own offset has room to take the shift; query_offset may be at its limit.
  const ptrdiff_t shift = static_cast<ptrdiff_t>(place.query) - static_cast<ptrdiff_t>(begin);
  part.query_offsets = {shift + (query_offsets.empty() ? 0 : query_offsets[place.batch])};
  part.options.mask.query_stride = end - begin;
  for (size_t row = first_row; row < first_row + queries; row++) {
    for (size_t key = begin; key < end; key++) {
      part.x.push_back(x[row * shape.keys + key]);
      if (!mask.empty()) part.mask.push_back(mask[mask_index(row, key)]);
    }
  }
  return part;
}

std::string AttentionCase::describe() const {
  std::string result = text(
      "attention %s->%s %zux%zux%zux%zu scale=%.9g softcap=%g causal=%d window=%zu offset=%td",
      name_of(type), name_of(output_type()), shape.batch, shape.heads, shape.queries, shape.keys,
      options.scale, options.softcap, options.causal ? 1 : 0, options.window, options.query_offset);
  if (!mask.empty()) {
    result += text(" mask=%s,%zu,%zu,%zu", name_of(options.mask.type), options.mask.batch_stride,
                   options.mask.head_stride, options.mask.query_stride);
  }
  for (const float scale : mask_scales) result += text(" mask_scale=%g", scale);
  for (const float sink : sinks) result += text(" sink=%.9g", sink);
  for (const size_t length : key_lengths) result += text(" length=%zu", length);
  for (const ptrdiff_t offset : query_offsets) result += text(" batch_offset=%td", offset);
  return result + text(" strides=%zu,%zu ", options.x_stride, options.y_stride) +
         conditions.describe();
}

std::vector<Logit> AttentionCase::logits(size_t row) const {
  const size_t head = place_of(shape, row).head;
  const bool adds = !mask.empty() && options.mask.type != NPK_BOOL;
  const double cap = options.softcap;
  std::vector<Logit> result(shape.keys, {-INFINITY});
  for (size_t key = 0; key < shape.keys; key++) {
    if (hidden(row, key)) continue;
    Logit& logit = result[key];
    logit = scaled_logit(scale_reads_as_zero ? 0 : options.scale,
                         decode(type, x[row * shape.keys + key]));
    if (cap == 0 && !adds) continue;

    if (cap != 0) logit.z = cap * std::tanh(logit.z / cap);
    double term = 0;
    if (adds) {
      term = decode(options.mask.type, mask[mask_index(row, key)]);
      term *= mask_scales.empty() ? 1 : mask_scales[head];
    }
    for (const double value : {logit.z, term, logit.z + term}) {
      if (std::isfinite(value) && std::isinf(static_cast<float>(value))) return {};
    }
    if (std::isfinite(logit.z + term))
      logit.doubt += 0x1p-20 * (std::abs(logit.z) + std::abs(term));
    logit.z += term;
  }
  if (!sinks.empty()) result.push_back({sinks[head]});
  return result;
}

std::string AttentionCase::judge_row(const Bits& output, size_t row,
                                     const std::function<Expected(size_t)>& expected) const {
  for (size_t key = 0; key < shape.keys; key++) {
    const double got = decode(output_type(), output[row * shape.keys + key]);
    const Expected wanted = hidden(row, key) ? Expected::exactly(0) : expected(key);
    if (wanted.accepts(output_type(), got)) continue;
    std::vector<double> z;
    for (const Logit& logit : logits(row)) z.push_back(logit.z);
    return describe() + text(": key %zu of row %zu ", key, row) + wanted.complaint(got) +
           sketch(z, key);
  }
  return "";
}

Outcome AttentionCase::run(const Call& call, bool writes) const {
  npk_attention_options passed = options;
  const bool in_place = writes && conditions.in_place && size_of(type) == size_of(output_type());
  if (in_place) passed.y_stride = passed.x_stride;
  StridedTensor in(type, {rows(), shape.keys, 1, {passed.x_stride, 0}}, conditions);
  in.write(x);
  std::optional<StridedTensor> separate;
  const Layout out_layout{rows(), shape.keys, 1, {passed.y_stride, 0}};
  StridedTensor& out =
      in_place || !writes ? in : separate.emplace(output_type(), out_layout, conditions);

  std::optional<StridedTensor> mask_copy;
  if (!mask.empty()) {
    mask_copy.emplace(options.mask.type, Layout{1, mask.size(), 1, {0, 0}}, conditions).write(mask);
    passed.mask.data = mask_copy->data();
  }
  const OptionalArray<float> scales_copy(mask_scales, conditions.edge);
  const OptionalArray<float> sinks_copy(sinks, conditions.edge);
  const OptionalArray<size_t> lengths_copy(key_lengths, conditions.edge);
  const OptionalArray<ptrdiff_t> offsets_copy(query_offsets, conditions.edge);
  passed.mask_scales = scales_copy.data();
  passed.sinks = sinks_copy.data();
  passed.key_lengths = lengths_copy.data();
  passed.query_offsets = offsets_copy.data();

  std::string error = conditions.run([&](const npk_threads* threads) {
    passed.threads = threads;
    return call(in.data(), writes ? out.data() : nullptr, &passed);
  });
  if (!out.gaps_untouched()) error = "a gap between the output's rows was written";
  if ((!in_place && in.read() != x) || (mask_copy && mask_copy->read() != mask)) {
    error = "an input was written";
  }
  return {error.empty() ? error : describe() + ": " + error, out.read()};
}

Outcome AttentionCase::run() const {
  const Tensor logsumexp(NPK_F32, wants_logsumexp ? rows() : 0, conditions.edge);
  Outcome outcome = run([&](const void* in, void* out, npk_attention_options* passed) {
    if (wants_logsumexp) passed->logsumexp = static_cast<float*>(logsumexp.data());
    return npk_attention_softmax(type, shape, in, out, passed);
  });
  for (size_t row = 0; row < logsumexp.size(); row++) outcome.bits.push_back(logsumexp.bits(row));
  return outcome;
}

Expected attention_result(const SoftmaxRow& row, size_t key) {
  return row.empty() ? Expected::exactly(0) : row.softmax(key);
}

std::string AttentionCase::with_either_scale(
    const std::function<std::string(const AttentionCase&)>& check) const {
  std::string error = check(*this);
  if (error.empty() || flushable(options.scale) == 0) return error;
  AttentionCase flushed = *this;
  flushed.scale_reads_as_zero = true;
  const std::string second = check(flushed);
  return second.empty() ? "" : error + "\nand with a scale of 0: " + second;
}

std::string AttentionCase::check() const {
  const Outcome outcome = run();
  if (!outcome.error.empty()) return outcome.error;
  return with_either_scale([&](const AttentionCase& test) { return test.judge(outcome.bits); });
}

std::string AttentionCase::judge(const Bits& output) const {
  std::string error;
  for (size_t row = 0; row < rows() && error.empty(); row++) {
    const std::vector<Logit> z = logits(row);
    const bool promised = z.size() >= shape.keys;
    const SoftmaxRow reference(z);
    error = judge_row(output, row, [&](size_t key) {
      return promised ? attention_result(reference, key) : Expected::anything();
    });
    if (!wants_logsumexp || !promised || !error.empty()) continue;
    const double got = decode(NPK_F32, output[x.size() + row]);
    if (!reference.logsumexp().accepts(NPK_F32, got)) {
      error =
          describe() + text(": logsumexp of row %zu ", row) + reference.logsumexp().complaint(got);
    }
  }
  return error;
}

}  // namespace npk_test
