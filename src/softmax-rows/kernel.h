// Softmax over contiguous rows, in three stages. One call runs up to three, each on another group
// of rows, in one loop: the loads of one group and the stores of another hide behind the
// exponentials of a third. Results have the same bits whichever stages run together.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Stage 1 forms the logits, and raises max to their maximum.
typedef enum npk_read {
  NPK_READ_NONE,
  NPK_READ_MAX,  // the logits are already there
  NPK_READ_F32,  // logits = factor * x; these five are in the order of npk_type
  NPK_READ_F16,
  NPK_READ_BF16,
  NPK_READ_S8,
  NPK_READ_U8,
  NPK_READ_CAP,       // logits = cap * tanh(factor * x / cap), from f32
  NPK_READ_MASK_F32,  // logits = factor * x + mask_scale * mask, from f32; -inf where mask is
  NPK_READ_MASK_F16,
  NPK_READ_MASK_BF16,
  NPK_READ_MASK_BOOL,  // logits = mask ? factor * x : -inf, from f32
  NPK_READ_COUNT,
} npk_read;

// Stage 2 adds up e = exp(scale * (logits - max)).
typedef enum npk_sum {
  NPK_SUM_NONE,
  NPK_SUM_EXP,  // also stores e in kept
  NPK_SUM_LOG,  // leaves one maximal term out, so the sum is -1 for a row of -inf
  NPK_SUM_COUNT,
} npk_sum;

// Stage 3 stores y. A STREAM stores f32, and past the caches if y is aligned to 64 bytes.
typedef enum npk_write {
  NPK_WRITE_NONE,
  NPK_WRITE_F32,  // y = factor * kept; these five are in the order of npk_type
  NPK_WRITE_F16,
  NPK_WRITE_BF16,
  NPK_WRITE_S8,
  NPK_WRITE_U8,
  NPK_WRITE_STREAM,
  NPK_WRITE_LOG_F32,  // y = scale * (logits - max) - factor
  NPK_WRITE_LOG_F16,
  NPK_WRITE_LOG_BF16,
  NPK_WRITE_LOG_STREAM,
  NPK_WRITE_COUNT,
} npk_write;

// Exactly n elements of each are touched. Each element is written by stage 3, then stage 2, then
// stage 1, so a later group may reuse an earlier one's buffers, and any stage may work in place.
typedef struct npk_row {
  size_t n;
  const void* x;
  const void* mask;
  float* logits;
  float* kept;
  void* y;
} npk_row;

enum { NPK_GROUP_ROWS = 32 };

typedef struct npk_row_group {
  size_t count;
  npk_row rows[NPK_GROUP_ROWS];
  float mask_scale[NPK_GROUP_ROWS];
  float max[NPK_GROUP_ROWS];  // at least -FLT_MAX, which a row of -inf leaves as it is
  float sum[NPK_GROUP_ROWS];
  float factor[NPK_GROUP_ROWS];
} npk_row_group;

typedef struct npk_row_stages {
  npk_row_group *read, *sum, *write;
  size_t count;  // of rows in each, whose lengths may differ and may be 0
  float read_factor, cap;
  float scale;  // above 0
} npk_row_stages;

typedef void npk_softmax_rows_kernel(const npk_row_stages* stages);
