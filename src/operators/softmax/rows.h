// The usual route for every forward operator on rows: softmax, its logarithms, attention and
// pieces. An operator says where its rows are and what follows from their totals; the stages of
// softmax-rows/kernel.h do the rest.
#pragma once

#include "operators/softmax/call.h"

// The totals of the rows [first, first + count).
typedef struct npk_row_totals {
  size_t first, count;
  float *max, *sum, *factor;
} npk_row_totals;

typedef void npk_totals_hook(void* context, npk_row_totals totals);

// Sets up to `count` rows of a batch, from row `first` on, and returns how many: x, y and their
// strides, begin, length, max, factor, and with a mask, mask and mask_scale. The batch starts out
// not ragged, with begin[0] at 0.
typedef size_t npk_describe_rows(void* context, size_t first, size_t count, npk_row_batch* batch);

// What the later stages need of the first.
typedef enum npk_reading { NPK_READS_ALL, NPK_READS_LOGITS, NPK_READS_NOTHING } npk_reading;

typedef struct npk_row_job {
  const npk_call* call;
  size_t length;  // no row ends later
  npk_type x_type, y_type;
  float cap;             // 0 for none
  const npk_mask* mask;  // NULL for none
  npk_reading reading;
  npk_sum sum;
  npk_write write;
  npk_normalizer normalizer;
  bool max_is_given;  // by describe, and nobody needs the sum
  bool nan_wins_max;  // a row that holds +inf and NaN gets NaN as its max; needs `adjust`
  bool works_in_y;    // what does not stay in x goes to y, not to the stack

  void* context;
  npk_describe_rows* describe;
  npk_totals_hook* adjust;  // optional: may multiply the factors, with a numerator of 0
  npk_totals_hook* done;    // optional: after they are
} npk_row_job;

// Whether reading has nothing to do to x but convert it.
static inline bool npk_x_holds_logits(const npk_row_job* job) {
  return job->call->read_factor == 1 && job->cap == 0 && !job->mask;
}

// Sets what all of a job's batches share.
static inline void npk_begin_batches(const npk_row_job* job, npk_row_batch* batch) {
  batch->read_factor = job->call->read_factor;
  batch->cap = job->cap;
  batch->scale = job->call->scale;
  batch->finds = job->sum == NPK_SUM_LOG ? NPK_FINDS_RUNNER_UP : NPK_FINDS_MAX;
  batch->normalizer = job->normalizer;
}

static inline size_t npk_describe_batch(const npk_row_job* job, size_t first, size_t count,
                                        npk_row_batch* batch) {
  batch->ragged = batch->shifted = false;
  batch->begin[0] = 0;
  return job->describe(job->context, first, count, batch);
}

// For a sum that only divides results of this type.
static inline npk_sum npk_sum_stage(npk_type type) {
  return type == NPK_F32 ? NPK_SUM_EXP : NPK_SUM_ROUGH;
}

npk_write npk_write_stage(npk_type type, bool log, bool streams);

void npk_run_rows(npk_row_job* job, size_t rows);

// An npk_work for rows that fit the stack or work in y. Longer ones use it for their blocks.
void npk_run_pipeline(void* argument, size_t begin, size_t end);
// The same in the caller's scratch, which is aligned to a line and holds a row of whole lines.
void npk_run_pipeline_in(float* scratch, size_t floats, const npk_row_job* job, size_t begin,
                         size_t end);
npk_long_row_work npk_run_long_row;

// The totals of a part of a row. With `log`, sum leaves one maximal term out.
typedef struct npk_part {
  float max;
  double sum;
} npk_part;

npk_part npk_merge_parts(npk_part a, npk_part b, float scale, bool log);
