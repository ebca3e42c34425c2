// Softmax over contiguous rows, in three stages. A kernel runs up to three in one loop, each a few
// rows behind the one before: the loads of one row and the stores of another hide behind the
// exponentials of a third. Results have the same bits whichever stages run together.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Stage 1 forms the logits, and raises max to their maximum. Beside LOG, it also leaves
// npk_runner_up in sum, which LOG needs.
typedef enum npk_read {
  NPK_READ_NONE,
  NPK_READ_MAX,  // the logits are already there
  NPK_READ_F32,  // logits = factor * x
  NPK_READ_F16,  // logits = x; these five are in the order of npk_type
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

// How much of that stage 1 finds where it runs alone.
typedef enum npk_finds { NPK_FINDS_RUNNER_UP, NPK_FINDS_MAX, NPK_FINDS_NOTHING } npk_finds;

// Stage 2 adds up e = exp(scale * (logits - max)), and sets factor. What it keeps has the gain of
// math/curve.h in it, and the factor makes up for that.
typedef enum npk_sum {
  NPK_SUM_NONE,
  NPK_SUM_EXP,    // also stores e in kept
  NPK_SUM_ROUGH,  // as EXP, but only good enough for results of 16 bits or fewer
  NPK_SUM_PLAIN,  // as EXP, but stores nothing
  NPK_SUM_LOG,    // leaves one maximal term out (so a row of -inf gives -1); the factor is log1p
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
  NPK_WRITE_RESCALE_F32,  // y = factor * e, from kept, for a factor that stage 2 did not set
  NPK_WRITE_EXP_F32,      // the same from the logits
  NPK_WRITE_EXP_STREAM,
  NPK_WRITE_COUNT,
} npk_write;

// Row r starts at element (r & wrap) * stride, so that rows can take turns in a small buffer.
typedef struct npk_row_buffer {
  float* data;
  size_t stride, wrap;
} npk_row_buffer;

// Stage 2 sets the factor to numerator / sum, and sum to nothing of use. With a numerator of 0 it
// only takes the gain out of the factor that was given, and sets sum.
typedef struct npk_normalizer {
  float numerator;
  float if_empty;  // the factor of a row of -inf
} npk_normalizer;

static inline float npk_row_factor(npk_normalizer normalizer, float sum) {
  return sum == 0 ? normalizer.if_empty : normalizer.numerator / sum;
}

enum { NPK_BATCH_ROWS = 96 };

// PLAIN with MAX fetches y into the cache for a later pass, unless y is NULL.
// Only `length` elements from `begin` on are touched in each row. Any two of x, logits, kept and y
// may be the same. Stage 3 uses an element first, so either other stage may store over its row.
typedef struct npk_row_batch {
  const void* x;  // NULL to read the logits so far
  void* y;
  size_t x_stride, y_stride;  // in elements
  npk_row_buffer logits, kept;
  size_t lag;  // rows from one stage to the next
  float read_factor, cap;
  float scale;  // above 0
  npk_finds finds;
  npk_normalizer normalizer;
  bool ragged;   // or else begin[0] and length[0] hold for all rows, as fused stages need
  bool shifted;  // or else begin[0] does, which is enough for their one ragged variant

  size_t begin[NPK_BATCH_ROWS], length[NPK_BATCH_ROWS];
  const void* mask[NPK_BATCH_ROWS];  // from each row's first key, not from its begin
  float mask_scale[NPK_BATCH_ROWS];
  float max[NPK_BATCH_ROWS];  // at least -FLT_MAX, which a row of -inf leaves as it is
  float sum[NPK_BATCH_ROWS];
  float factor[NPK_BATCH_ROWS];
} npk_row_batch;

static inline float* npk_buffer_row(npk_row_buffer buffer, size_t row) {
  return buffer.data + (row & buffer.wrap) * buffer.stride;
}

// The kernel's last stage works on the rows [first, end).
typedef void npk_softmax_rows_kernel(npk_row_batch* batch, size_t first, size_t end);
