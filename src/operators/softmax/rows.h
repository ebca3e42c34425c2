// The one route for every forward operator on rows: softmax, its logarithms, attention and pieces.
// An operator says where its rows are and what follows from their totals; the stages of
// softmax-rows/kernel.h do the rest.
#pragma once

#include "operators/softmax/call.h"

// Each hook gets the group->count rows that start at row `first`.
typedef void npk_row_hook(const void* context, size_t first, npk_row_group* group);

// What the later stages need of the first.
typedef enum npk_reading { NPK_READS_ALL, NPK_READS_LOGITS, NPK_READS_NOTHING } npk_reading;

typedef struct npk_row_job {
  const npk_call* call;
  size_t length;  // no row is longer
  npk_type x_type, y_type;
  size_t x_step, y_step;  // between a row's elements
  float cap;              // 0 for none
  const npk_mask* mask;   // NULL for none
  npk_reading reading;
  npk_sum sum;
  npk_write write;
  bool max_is_given;  // by describe, and nobody needs the sum
  bool nan_wins_max;  // a row that holds +inf and NaN gets NaN as its max
  bool keeps_in_y;    // the exponentials go to y, not to the stack

  const void* context;
  npk_row_hook* describe;  // sets n, x, y, max, and with a mask, mask and mask_scale
  npk_row_hook* finish;    // optional; given max and sum, sets factor
  npk_row_hook* written;   // optional
} npk_row_job;

// The stage that stores so many results, y_step apart.
npk_write npk_write_stage(npk_type type, bool log, size_t elements, size_t y_step);

void npk_run_rows(npk_row_job* job, size_t rows);

// An npk_work for rows that fit the stack, which long rows also use for their blocks.
void npk_run_pipeline(void* job, size_t begin, size_t end);

// The totals of a part of a row. With `log`, sum leaves one maximal term out.
typedef struct npk_totals {
  float max;
  double sum;
} npk_totals;

npk_totals npk_merge_totals(npk_totals a, npk_totals b, float scale, bool log);
