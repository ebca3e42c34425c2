// A long row takes two passes over its blocks: one for the totals, and one to write. Blocks make
// up at most NPK_MAX_CHUNKS chunks, which threads may share out, and which are merged in order
// whether they did or not.
#pragma once

#include "operators/softmax/rows.h"

typedef struct npk_long_row {
  const npk_row_job* job;
  const npk_threads* threads;
  size_t index, length;
  const void *x, *mask;
  void* y;
  float mask_scale;
  float max, sum, factor;  // max starts as `describe` gave it

  size_t block, blocks, chunk_blocks, chunks;
  float chunk_max[NPK_MAX_CHUNKS];
  union {
    float chunk_sum[NPK_MAX_CHUNKS];
    float chunk_weight[NPK_MAX_CHUNKS];  // once they are merged: exp(its max - the row's)
  };
} npk_long_row;

typedef struct npk_merged {
  size_t top;  // the chunk that holds the row's max
  double top_sum, other_sums;
} npk_merged;

// Also sets the row's max and sum.
npk_merged npk_merge_chunks(npk_long_row* row);
// Sets the factor as the sum stage does.
void npk_normalize_long_row(npk_long_row* row);
// Calls the job's `adjust`, if it has one.
void npk_adjust_long_row(npk_long_row* row);

// Two ways to run both passes. The first takes any row; the second declines what it cannot do.
void npk_run_blocks_in_pipeline(npk_long_row* row);
bool npk_try_compact_row(npk_long_row* row);
