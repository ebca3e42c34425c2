#include "process/every_call.h"

#include "normpack.h"
#include "support/effort.h"
#include "support/softmax_case.h"
#include "support/types.h"

namespace npk_test {
namespace {

constexpr size_t kCapacity = 1 << 18;
float x[kCapacity], dy[kCapacity], y[kCapacity], workspace[4 * kCapacity];
npk_softmax_state states[64];

// Runs the tasks in turn, so that they count towards this thread's stack.
constexpr npk_threads kInlinePool = {
    [](void*, void (*task)(void*, size_t), void* arg, size_t tasks) {
      for (size_t i = 0; i < tasks; i++) task(arg, i);
    },
    nullptr, 2};

size_t failed(npk_status status) { return status == NPK_OK ? 0 : 1; }

size_t call_over_the_middle_axis(npk_type type, const npk_threads* threads) {
  static const size_t kShapes[][3] = {{40, 3, 1},   {40, 13, 1},    {5, 100, 1},
                                      {2, 5000, 1}, {1, 140000, 1}, {9, 5, 3},
                                      {1, 3000, 3}, {1, 9, 2100},   {1, 2000, 70}};
  size_t failures = 0;
  for (const Op op : kOps) {
    if (is_backward(op) && !is_float(type)) continue;
    npk_softmax_options options = NPK_SOFTMAX_OPTIONS_INIT;
    options.threads = threads;
    if (op == Op::kLogSoftmax && !is_float(type)) options.output_type = NPK_F16;
    for (const auto& [outer, axis, inner] : kShapes) {
      if (!affordable(outer * axis * inner * 20)) continue;
      failures += failed(call(op, type, outer, axis, inner, x, dy, y, &options));
    }
  }
  return failures;
}

size_t call_attention(npk_type type, const npk_threads* threads) {
  npk_attention_options causal = NPK_ATTENTION_OPTIONS_INIT;
  causal.threads = threads;
  causal.causal = true;
  causal.output_type = NPK_F32;
  size_t failures = 0;
  for (const size_t keys : {32, 40}) {
    failures += failed(npk_attention_softmax(type, {1, 2, keys, keys}, x, y, &causal));
  }
  for (const size_t keys : {7, 300, 7000, 140000}) {
    if (!affordable(keys * 20)) continue;
    const size_t queries = keys < 1000 ? 20 : 1;
    npk_attention_options options = NPK_ATTENTION_OPTIONS_INIT;
    options.threads = threads;
    if (!is_float(type)) options.output_type = NPK_F32;
    for (const npk_type mask_type : {NPK_F16, NPK_BOOL, NPK_SAME_TYPE}) {
      for (npk_softmax_state& state : states) state = NPK_SOFTMAX_STATE_INIT;
      failures += failed(npk_attention_softmax(type, {1, 1, queries, keys}, x, y, &options));
      failures += failed(npk_softmax_step(type, queries, keys, x, y, states, workspace, &options));
      states[0] = npk_softmax_merge(states[0], states[1]);
      failures += failed(npk_softmax_apply(type, queries, keys, x, y, states, &options));
      options.mask = {dy, mask_type, 0, 0, 0};
      options.softcap = 30;
    }
  }
  return failures;
}

size_t call_lrn(npk_type type, const npk_threads* threads) {
  const npk_lrn_params windows[] = {{NPK_LRN_ACROSS_CHANNELS, 2, 2, 1, 0.75F, 1},
                                    {NPK_LRN_ACROSS_CHANNELS, 127, 127, 1, 0.6F, 1},
                                    {NPK_LRN_WITHIN_CHANNEL, 1, 1, 1, 0.5F, 1},
                                    {NPK_LRN_WITHIN_CHANNEL, 15, 16, 1, 0.6F, 1}};
  const npk_lrn_options options = {sizeof options, workspace, threads};
  size_t failures = 0;
  for (const npk_layout layout : {NPK_NCHW, NPK_NHWC, NPK_NCHW8C, NPK_NCHW16C}) {
    for (const npk_lrn_params& params : windows) {
      const npk_image_shape shape = {1, 19, 5, 7, layout};
      failures += failed(npk_lrn(type, shape, &params, x, y, nullptr));
      failures += failed(npk_lrn(type, shape, &params, x, y, &options));
      failures += failed(npk_lrn_backward(type, shape, &params, x, dy, y, &options));
    }
  }
  return failures;
}

}  // namespace

size_t make_every_call() {
  size_t failures = 0;
  for (const npk_threads* threads : {static_cast<const npk_threads*>(nullptr), &kInlinePool}) {
    for (const npk_type type : kNumberTypes) {
      failures += call_over_the_middle_axis(type, threads) + call_attention(type, threads);
      if (is_float(type)) failures += call_lrn(type, threads);
    }
  }
  return failures;
}

}  // namespace npk_test
