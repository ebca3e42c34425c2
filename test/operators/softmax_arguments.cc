// Bad arguments and empty calls: the right status, and nothing written.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <set>
#include <string>

#include "support/softmax_case.h"

namespace npk_test {
namespace {

// Room for each argument, in one block so that any write shows.
struct Memory {
  float input[64], dy[64], output[64], mask[64], extra[64];
  npk_softmax_state states[32];
};

// A valid call on a 2 x 4 x 3 tensor, for a test to spoil.
struct AxisCall {
  AxisCall(Op op, Memory& memory)
      : op(op), input(memory.input), dy(memory.dy), output(memory.output) {}
  npk_status operator()() const {
    return call(op, type, outer, axis, inner, input, dy, output, &options);
  }
  npk_strides& output_strides() { return is_backward(op) ? options.x_strides : options.y_strides; }
  float*& overwritable() { return is_backward(op) ? dy : input; }

  Op op;
  float *input, *dy, *output;
  npk_type type = NPK_F32;
  size_t outer = 2, axis = 4, inner = 3;
  npk_softmax_options options = NPK_SOFTMAX_OPTIONS_INIT;
};

enum class Entry : uint8_t { kWhole, kStep, kApply };

// A valid call on 3 queries and 4 keys.
struct AttentionCall {
  AttentionCall(Entry entry, Memory& memory)
      : op(entry), x(memory.input), y(memory.output), states(memory.states), memory(memory) {}
  npk_status operator()() const {
    if (op == Entry::kWhole) return npk_attention_softmax(type, shape, x, y, &options);
    if (op == Entry::kApply) {
      return npk_softmax_apply(type, shape.queries, shape.keys, x, y, states, &options);
    }
    return npk_softmax_step(type, shape.queries, shape.keys, x, y, states, rescale, &options);
  }

  Entry op;
  float *x, *y;
  npk_softmax_state* states;
  Memory& memory;
  float* rescale = nullptr;
  npk_type type = NPK_F32;
  npk_attention_shape shape = {1, 1, 3, 4};
  npk_attention_options options = NPK_ATTENTION_OPTIONS_INIT;
};

// For each entry point, the call succeeds as it stands. After `change` it returns `status` and
// writes nothing.
template <typename Call, typename Entries>
void expect(int line, const Entries& entries, npk_status status, void (*change)(Call&)) {
  for (const auto entry : entries) {
    SCOPED_TRACE("line " + std::to_string(line) + ", entry point " + std::to_string(int(entry)));
    Memory memory = {};
    Call call(entry, memory);
    ASSERT_EQ(call(), NPK_OK);
    std::memset(&memory, 0x3C, sizeof memory);
    change(call);
    EXPECT_STREQ(npk_status_string(call()), npk_status_string(status));
    const std::string bytes(reinterpret_cast<const char*>(&memory), sizeof memory);
    EXPECT_EQ(bytes.find_first_not_of(0x3C), std::string::npos);
  }
}

#define EXPECT_AXIS(ops, status, ...) \
  expect<AxisCall>(__LINE__, ops, status, [](AxisCall& c) { __VA_ARGS__; })
#define EXPECT_ATTENTION(entries, status, ...) \
  expect<AttentionCall>(__LINE__, entries, status, [](AttentionCall& c) { __VA_ARGS__; })

constexpr Op kSoftmax[] = {Op::kSoftmax};
constexpr Op kLogSoftmax[] = {Op::kLogSoftmax};
constexpr Op kNormalizing[] = {Op::kSoftmax, Op::kLogSoftmax};
constexpr Op kBackwardOps[] = {Op::kBackward, Op::kLogBackward};
constexpr Op kFullOutput[] = {Op::kSoftmax, Op::kLogSoftmax, Op::kBackward, Op::kLogBackward};
constexpr Entry kEntries[] = {Entry::kWhole, Entry::kStep, Entry::kApply};
constexpr Entry kNeedY[] = {Entry::kWhole, Entry::kApply};
constexpr Entry kPieces[] = {Entry::kStep, Entry::kApply};
constexpr Entry kWhole[] = {Entry::kWhole};
constexpr Entry kStep[] = {Entry::kStep};

constexpr size_t kHalfTheBits = size_t{1} << (4 * sizeof(size_t));  // its square wraps to 0
constexpr auto kNoSuchType = static_cast<npk_type>(NPK_BOOL + 1);

TEST(Arguments, NullPointers) {
  EXPECT_AXIS(kOps, NPK_ERROR_NULL_POINTER, c.input = nullptr);
  EXPECT_AXIS(kOps, NPK_ERROR_NULL_POINTER, c.output = nullptr);
  EXPECT_AXIS(kBackwardOps, NPK_ERROR_NULL_POINTER, c.dy = nullptr);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_NULL_POINTER, c.x = nullptr);
  EXPECT_ATTENTION(kNeedY, NPK_ERROR_NULL_POINTER, c.y = nullptr);
  EXPECT_ATTENTION(kPieces, NPK_ERROR_NULL_POINTER, c.states = nullptr);
}

TEST(Arguments, Types) {
  EXPECT_AXIS(kOps, NPK_ERROR_TYPE, c.type = NPK_BOOL);
  EXPECT_AXIS(kOps, NPK_ERROR_TYPE, c.type = NPK_SAME_TYPE);
  EXPECT_AXIS(kOps, NPK_ERROR_TYPE, c.type = kNoSuchType);
  EXPECT_AXIS(kNormalizing, NPK_ERROR_TYPE, c.options.output_type = NPK_BOOL);
  EXPECT_AXIS(kNormalizing, NPK_ERROR_TYPE, c.options.output_type = kNoSuchType);
  EXPECT_AXIS(kLogSoftmax, NPK_ERROR_TYPE, c.options.output_type = NPK_U8);
  EXPECT_AXIS(kLogSoftmax, NPK_ERROR_TYPE, c.type = NPK_S8);
  EXPECT_AXIS(kBackwardOps, NPK_ERROR_TYPE, c.type = NPK_U8);
  EXPECT_AXIS(kBackwardOps, NPK_ERROR_TYPE, c.options.output_type = NPK_F16);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_TYPE, c.type = NPK_BOOL);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_TYPE, c.type = kNoSuchType);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_TYPE, c.type = NPK_S8);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_TYPE, c.options.output_type = NPK_U8);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_TYPE, c.options.mask = {c.memory.mask, NPK_S8, 0, 0, 0});
  EXPECT_ATTENTION(kEntries, NPK_ERROR_TYPE,
                   c.options.mask = {c.memory.mask, kNoSuchType, 0, 0, 0});
}

TEST(Arguments, ExtentsThatOverflow) {
  EXPECT_AXIS(kOps, NPK_ERROR_TOO_LARGE, c.outer = c.axis = kHalfTheBits);
  EXPECT_AXIS(kOps, NPK_ERROR_TOO_LARGE, c.axis = c.inner = kHalfTheBits);
  EXPECT_AXIS(kOps, NPK_ERROR_TOO_LARGE, c.outer = c.inner = 1, c.axis = SIZE_MAX / 4 + 2);
  EXPECT_AXIS(kOps, NPK_ERROR_TOO_LARGE, c.options.x_strides.outer = SIZE_MAX);
  EXPECT_AXIS(kOps, NPK_ERROR_TOO_LARGE, c.options.x_strides.axis = SIZE_MAX / 3 + 1);
  EXPECT_AXIS(kFullOutput, NPK_ERROR_TOO_LARGE, c.options.y_strides.outer = SIZE_MAX / 2);
  EXPECT_ATTENTION(kWhole, NPK_ERROR_TOO_LARGE, c.shape.batch = c.shape.heads = kHalfTheBits);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_TOO_LARGE, c.shape.queries = c.shape.keys = kHalfTheBits);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_TOO_LARGE, c.options.x_stride = SIZE_MAX / 2 + 1);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_TOO_LARGE, c.options.y_stride = SIZE_MAX / 4);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_TOO_LARGE,
                   c.options.mask = {c.memory.mask, NPK_F32, 0, 0, SIZE_MAX / 2 + 1});
}

TEST(Arguments, OutputRowsThatOverlapEachOther) {
  EXPECT_AXIS(kFullOutput, NPK_ERROR_STRIDE, c.output_strides().outer = 11);
  EXPECT_AXIS(kFullOutput, NPK_ERROR_STRIDE, c.output_strides().axis = 2);
  EXPECT_AXIS(kFullOutput, NPK_ERROR_STRIDE, c.output_strides() = {3, 5});
  EXPECT_AXIS(kFullOutput, NPK_ERROR_STRIDE, c.output_strides() = {2, 8});
  EXPECT_ATTENTION(kEntries, NPK_ERROR_STRIDE, c.options.y_stride = 3);
}

TEST(Arguments, OutputsThatOverlapOtherBuffers) {
  EXPECT_AXIS(kOps, NPK_ERROR_OVERLAP, c.output = c.input + 1);
  EXPECT_AXIS(kOps, NPK_ERROR_OVERLAP, c.output = c.input + 23);
  EXPECT_AXIS(kOps, NPK_ERROR_OVERLAP, c.input = c.output + 5);
  EXPECT_AXIS(kBackwardOps, NPK_ERROR_OVERLAP, c.output = c.dy + 1);
  EXPECT_AXIS(kFullOutput, NPK_ERROR_OVERLAP, c.output = c.overwritable(),
              c.output_strides().outer = 13);
  EXPECT_AXIS(kNormalizing, NPK_ERROR_OVERLAP, c.output = c.input, c.options.output_type = NPK_F16);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_OVERLAP, c.y = c.x + 11);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_OVERLAP, c.y = c.x, c.options.y_stride = 5);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_OVERLAP, c.y = c.x, c.options.output_type = NPK_BF16);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_OVERLAP, c.options.mask = {c.y + 11, NPK_F32, 0, 0, 0});
  EXPECT_ATTENTION(kWhole, NPK_ERROR_OVERLAP, c.options.sinks = c.y + 2);
  EXPECT_ATTENTION(kWhole, NPK_ERROR_OVERLAP, c.options.logsumexp = c.x + 11);
  EXPECT_ATTENTION(kWhole, NPK_ERROR_OVERLAP, c.options.logsumexp = c.y + 11);
  EXPECT_ATTENTION(kPieces, NPK_ERROR_OVERLAP, c.y = &c.states[2].sum);
  EXPECT_ATTENTION(kStep, NPK_ERROR_OVERLAP, c.x = &c.states[2].sum);
  EXPECT_ATTENTION(kStep, NPK_ERROR_OVERLAP, c.rescale = c.x + 4);
  EXPECT_ATTENTION(kStep, NPK_ERROR_OVERLAP, c.rescale = &c.states[1].max);
}

TEST(Arguments, BuffersMayTouch) {
  for (const Op op : kOps) {
    Memory memory = {};
    AxisCall call(op, memory);
    call.output = call.input + 24;
    EXPECT_EQ(call(), NPK_OK) << name_of(op);
  }
}

TEST(Arguments, Parameters) {
  EXPECT_AXIS(kOps, NPK_ERROR_PARAMETER, c.options.scale = NAN);
  EXPECT_AXIS(kOps, NPK_ERROR_PARAMETER, c.options.scale = -INFINITY);
  EXPECT_AXIS(kSoftmax, NPK_ERROR_PARAMETER, c.type = NPK_U8, c.options.output_step = 0);
  EXPECT_AXIS(kSoftmax, NPK_ERROR_PARAMETER, c.type = NPK_S8, c.options.output_step = -1);
  EXPECT_AXIS(kSoftmax, NPK_ERROR_PARAMETER, c.type = NPK_U8, c.options.output_step = NAN);
  EXPECT_AXIS(kSoftmax, NPK_ERROR_PARAMETER, c.type = NPK_U8, c.options.output_step = INFINITY);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_PARAMETER, c.options.scale = INFINITY);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_PARAMETER, c.options.softcap = NAN);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_PARAMETER, c.options.softcap = INFINITY);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_PARAMETER, c.options.softcap = -1);
  static const float kInfinity = INFINITY;
  EXPECT_ATTENTION(kEntries, NPK_ERROR_PARAMETER, c.options.mask_scales = &kInfinity);
  EXPECT_ATTENTION(kPieces, NPK_ERROR_PARAMETER, c.options.sinks = c.memory.extra);
  EXPECT_ATTENTION(kPieces, NPK_ERROR_PARAMETER, c.options.logsumexp = c.memory.extra);
}

TEST(Arguments, OptionsThatWereNotInitialized) {
  EXPECT_AXIS(kOps, NPK_ERROR_OPTIONS, c.options = {});
  EXPECT_AXIS(kOps, NPK_ERROR_OPTIONS, c.options.struct_size = 8);
  EXPECT_ATTENTION(kEntries, NPK_ERROR_OPTIONS, c.options = {});
  EXPECT_ATTENTION(kEntries, NPK_ERROR_OPTIONS, c.options.struct_size = 8);
}

TEST(Arguments, EmptyCallsSucceed) {
  EXPECT_AXIS(kOps, NPK_OK, c.outer = 0);
  EXPECT_AXIS(kOps, NPK_OK, c.inner = 0, c.input = c.dy = c.output = nullptr);
  EXPECT_AXIS(kOps, NPK_OK, c.outer = c.axis = SIZE_MAX, c.inner = 0);
  EXPECT_AXIS(kFullOutput, NPK_OK, c.axis = 0);
  EXPECT_AXIS(kFullOutput, NPK_OK, c.axis = 0, c.input = c.dy = c.output = nullptr);
  EXPECT_ATTENTION(kWhole, NPK_OK, c.shape.batch = 0, c.options.logsumexp = c.memory.extra);
  EXPECT_ATTENTION(kWhole, NPK_OK, c.shape.heads = 0, c.shape.batch = SIZE_MAX);
  EXPECT_ATTENTION(kEntries, NPK_OK, c.shape.queries = 0, c.x = c.y = nullptr, c.states = nullptr);
  EXPECT_ATTENTION(kNeedY, NPK_OK, c.shape.keys = 0, c.x = c.y = nullptr, c.states = nullptr);
}

TEST(Arguments, TheLogsumexpOfNothingIsMinusInfinity) {
  float y[6] = {};
  ASSERT_EQ(npk_logsumexp(NPK_F16, 2, 0, 3, nullptr, y, nullptr), NPK_OK);
  for (const float value : y) EXPECT_EQ(value, -INFINITY);

  const float sinks[] = {-INFINITY, 2.5F};
  npk_attention_options options = NPK_ATTENTION_OPTIONS_INIT;
  options.sinks = sinks;
  options.logsumexp = y;
  y[0] = 0;
  ASSERT_EQ(npk_attention_softmax(NPK_F32, {1, 2, 1, 0}, nullptr, nullptr, &options), NPK_OK);
  EXPECT_EQ(y[0], -INFINITY);
  EXPECT_NEAR(y[1], 2.5, 4e-6);
}

// No address may be formed from it, even to prefetch, which UndefinedBehaviorSanitizer checks.
TEST(Arguments, ALoneRowIgnoresItsStride) {
  float x[100] = {};
  npk_attention_options options = NPK_ATTENTION_OPTIONS_INIT;
  options.x_stride = options.y_stride = SIZE_MAX;
  ASSERT_EQ(npk_attention_softmax(NPK_F32, {1, 1, 1, 100}, x, x, &options), NPK_OK);
  EXPECT_NEAR(x[99], 0.01, 1e-7);
}

TEST(Arguments, EachStatusHasItsOwnString) {
  std::set<std::string> strings;
  for (int status = NPK_OK; status <= NPK_ERROR_ISA + 1; status++) {
    EXPECT_TRUE(strings.insert(npk_status_string(static_cast<npk_status>(status))).second);
  }
}

}  // namespace
}  // namespace npk_test
