#include "fuzz/arbitrary_arguments.h"

#include <algorithm>
#include <cmath>

#include "fuzz/arena.h"
#include "support/softmax_case.h"
#include "support/text.h"
#include "support/types.h"

namespace npk_test {
namespace {

size_t any_size(Random& random, size_t usual) {
  if (!random.one_in(12)) return random.between(1, usual);
  const size_t power = size_t{1} << random.below(8 * sizeof(size_t));
  return random.pick<size_t>({0, power, power + 1, SIZE_MAX / power, SIZE_MAX - random.below(40)});
}

size_t any_stride(Random& random, size_t usual) {
  return random.one_in(2) ? 0 : any_size(random, usual);
}

float any_float(Random& random, float usual) {
  if (!random.one_in(4)) return usual;
  const double any = decode(NPK_F32, random_bits(NPK_F32, random));
  return static_cast<float>(random.pick<double>({any, any, any, 0, -usual, NAN, INFINITY}));
}

npk_type any_type(Random& random, npk_type usual) {
  return random.one_in(2) ? usual : static_cast<npk_type>(static_cast<int>(random.below(7)) - 1);
}

double stride_or(size_t stride, double dense) {
  return stride == 0 ? dense : static_cast<double>(stride);
}

std::vector<Dimension> dimensions(const SoftmaxCase& test, npk_strides strides) {
  const double axis = stride_or(strides.axis, static_cast<double>(test.inner));
  const double outer = stride_or(strides.outer, static_cast<double>(test.axis) * axis);
  return {{test.outer, outer}, {test.axis, axis}, {test.inner, 1}};
}

// Dimensions that follow each other without gaps, `stride` elements apart in the last one.
std::vector<Dimension> packed(const std::vector<size_t>& counts, double stride = 1) {
  std::vector<Dimension> result(counts.size());
  for (size_t i = counts.size(); i-- != 0; stride *= static_cast<double>(counts[i])) {
    result[i] = {counts[i], stride};
  }
  return result;
}

std::vector<Dimension> score_rows(npk_attention_shape shape, size_t stride) {
  std::vector<Dimension> result = packed({shape.batch, shape.heads, shape.queries},
                                         stride_or(stride, static_cast<double>(shape.keys)));
  result.push_back({shape.keys, 1});
  return result;
}

template <typename T>
T* sometimes(Random& random, Arena& arena,
             Placed (Arena::*place)(size_t, const std::vector<Dimension>&),
             const std::vector<size_t>& counts) {
  return random.one_in(4) ? static_cast<T*>((arena.*place)(sizeof(T), packed(counts)).data)
                          : nullptr;
}

npk_attention_options any_attention_options(npk_attention_shape shape, bool whole, Arena& arena,
                                            Random& random) {
  npk_attention_options options = NPK_ATTENTION_OPTIONS_INIT;
  options.scale = any_float(random, 1);
  options.softcap = any_float(random, random.pick<float>({0, 30}));
  options.query_offset = static_cast<ptrdiff_t>(any_size(random, 20));
  options.causal = random.one_in(2);
  options.window = any_stride(random, 20);
  options.output_type = any_type(random, NPK_SAME_TYPE);
  options.x_stride = any_stride(random, 60);
  options.y_stride = random.one_in(2) ? options.x_stride : any_stride(random, 60);
  if (random.one_in(2)) {
    npk_mask& mask = options.mask;
    mask = {nullptr, any_type(random, NPK_F32), any_stride(random, 90), any_stride(random, 60),
            any_stride(random, 40)};
    mask.data = arena
                    .input(size_of(mask.type), {{shape.batch, stride_or(mask.batch_stride, 0)},
                                                {shape.heads, stride_or(mask.head_stride, 0)},
                                                {shape.queries, stride_or(mask.query_stride, 0)},
                                                {shape.keys, 1}})
                    .data;
  }
  options.mask_scales = sometimes<float>(random, arena, &Arena::input, {shape.heads});
  options.key_lengths = sometimes<size_t>(random, arena, &Arena::input, {shape.batch});
  options.query_offsets = sometimes<ptrdiff_t>(random, arena, &Arena::input, {shape.batch});
  if (whole) {
    options.sinks = sometimes<float>(random, arena, &Arena::input, {shape.heads});
    options.logsumexp =
        sometimes<float>(random, arena, &Arena::output, {shape.batch, shape.heads, shape.queries});
  }
  return options;
}

npk_lrn_params any_lrn_params(Random& random) {
  const auto region = random.pick({NPK_LRN_ACROSS_CHANNELS, NPK_LRN_WITHIN_CHANNEL});
  const size_t size = any_size(random, random.one_in(8) ? 300 : 9);
  const float alpha = any_float(random, 1);
  const float beta = any_float(random, 0.75F);
  const float k = any_float(random, 2);
  return random.pick<npk_lrn_params>({{region, size, any_size(random, 9), alpha, beta, k},
                                      npk_lrn_onnx(size, alpha, beta, k),
                                      npk_lrn_pytorch(size, alpha, beta, k),
                                      npk_lrn_tensorflow(size, k, alpha, beta),
                                      npk_lrn_caffe(region, size, alpha, beta, k),
                                      npk_lrn_onednn(region, size, alpha, beta, k)});
}

std::string explained(const std::string& call, const std::string& error) {
  return error.empty() ? error : call + ": " + error;
}

}  // namespace

std::string check_arbitrary_softmax(Random& random) {
  SoftmaxCase test{random.pick(kOps), any_type(random, NPK_F32), any_size(random, 4),
                   any_size(random, 20), random.one_in(2) ? 1 : any_size(random, 5)};
  npk_softmax_options& options = test.options;
  options.scale = any_float(random, 1);
  options.output_type = any_type(random, NPK_SAME_TYPE);
  options.output_step = any_float(random, options.output_step);
  options.x_strides = {any_stride(random, 120), any_stride(random, 12)};
  options.y_strides = {any_stride(random, 120), any_stride(random, 12)};
  if (random.one_in(2)) options.y_strides = options.x_strides;

  Arena arena(random);
  const bool backward = is_backward(test.op);
  const auto read = dimensions(test, backward ? options.y_strides : options.x_strides);
  const auto written = test.op == Op::kLogsumexp
                           ? packed({test.outer, test.inner})
                           : dimensions(test, backward ? options.x_strides : options.y_strides);
  const Placed input = arena.input(size_of(test.type), read);
  const Placed dy = backward ? arena.input(size_of(test.type), read) : Placed{};
  const Placed output = arena.output(size_of(test.output_type()), written);
  if (!arena.callable()) return "";
  const npk_status status = call(test.op, test.type, test.outer, test.axis, test.inner, input.data,
                                 dy.data, output.data, &options);
  std::string error = explained(test.describe(), arena.judge(status));
  if (!error.empty() || status != NPK_OK || output.offsets.empty()) return error;
  test.input = arena.before(input);
  test.dy = arena.before(dy);
  return test.judge(arena.after(output));
}

std::string check_arbitrary_attention(Random& random) {
  enum Entry : uint8_t { kWhole, kStep, kApply };
  const Entry entry = random.pick({kWhole, kStep, kApply});
  const npk_type type = any_type(random, NPK_F32);
  npk_attention_shape shape = {1, 1, any_size(random, 4), any_size(random, 30)};
  if (entry == kWhole)
    shape = {any_size(random, 2), any_size(random, 2), shape.queries, shape.keys};

  Arena arena(random);
  const npk_attention_options options =
      any_attention_options(shape, entry == kWhole, arena, random);
  const npk_type output_type = options.output_type == NPK_SAME_TYPE ? type : options.output_type;
  const void* x = arena.input(size_of(type), score_rows(shape, options.x_stride)).data;
  void* y = arena.output(size_of(output_type), score_rows(shape, options.y_stride)).data;
  npk_softmax_state* states = nullptr;
  float* rescale = nullptr;
  if (entry != kWhole) {
    const auto place = entry == kStep ? &Arena::output : &Arena::input;
    states = static_cast<npk_softmax_state*>((arena.*place)(4, packed({shape.queries, 2})).data);
  }
  if (entry == kStep) rescale = sometimes<float>(random, arena, &Arena::output, {shape.queries});
  if (!arena.callable()) return "";

  npk_status status = NPK_OK;
  if (entry == kWhole) {
    status = npk_attention_softmax(type, shape, x, y, &options);
  } else if (entry == kStep) {
    status = npk_softmax_step(type, shape.queries, shape.keys, x, y, states, rescale, &options);
  } else {
    status = npk_softmax_apply(type, shape.queries, shape.keys, x, y, states, &options);
  }
  return explained(text("attention entry %d, %zux%zux%zux%zu", entry, shape.batch, shape.heads,
                        shape.queries, shape.keys),
                   arena.judge(status));
}

std::string check_arbitrary_lrn(Random& random) {
  const npk_type type = any_type(random, NPK_F32);
  const npk_image_shape shape = {any_size(random, 2), any_size(random, 20), any_size(random, 3),
                                 any_size(random, 4), static_cast<npk_layout>(random.below(4))};
  const npk_lrn_params params = any_lrn_params(random);
  const bool backward = random.one_in(2);
  const size_t block = shape.layout == NPK_NCHW16C ? 16 : shape.layout == NPK_NCHW8C ? 8 : 1;
  const size_t blocks = shape.c / block + (shape.c % block != 0 ? 1 : 0);
  const auto image = packed({shape.n, blocks, shape.h, shape.w, block});

  Arena arena(random);
  npk_lrn_options options = NPK_LRN_OPTIONS_INIT;
  const auto workspace = packed({npk_lrn_workspace_size(shape, &params)});
  if (backward || random.one_in(2)) {
    const Placed placed = backward ? arena.input(4, workspace) : arena.output(4, workspace);
    options.workspace = static_cast<float*>(placed.data);
  }
  const void* x = arena.input(size_of(type), image).data;
  const void* dy = backward ? arena.input(size_of(type), image).data : nullptr;
  void* output = arena.output(size_of(type), image).data;
  if (!arena.callable()) return "";
  const npk_status status = backward
                                ? npk_lrn_backward(type, shape, &params, x, dy, output, &options)
                                : npk_lrn(type, shape, &params, x, output, &options);
  return explained(text("lrn backward=%d %zux%zux%zux%zu layout %d", backward ? 1 : 0, shape.n,
                        shape.c, shape.h, shape.w, shape.layout),
                   arena.judge(status));
}

}  // namespace npk_test
