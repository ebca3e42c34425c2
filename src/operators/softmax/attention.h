// What attention and softmax in pieces share: rows of keys, some of them hidden.
#pragma once

#include "operators/softmax/rows.h"

typedef enum npk_attention_op { NPK_ATTENTION, NPK_STEP, NPK_APPLY } npk_attention_op;

typedef struct npk_attention_job {
  npk_attention_op op;
  npk_attention_shape shape;
  npk_attention_options options;  // with the output type and the strides filled in
  npk_type type;
  const void* x;
  void* y;                    // NULL for a step that keeps only the states
  npk_softmax_state* states;  // for pieces
  float* rescale;             // for a step, if wanted
  npk_call call;
} npk_attention_job;

static inline bool npk_hides_by_position(const npk_attention_options* options) {
  return options->causal || options->window || options->key_lengths;
}

// The context of this and of the hooks is the job. It also writes the zeros of keys out of range.
npk_describe_rows npk_describe_visible_keys;
// A `done` hook: the pipeline fills all of a row that holds a NaN, but hidden keys must be 0.
npk_totals_hook npk_zero_masked_keys_of_nan_rows;

// Checks the job and runs it, with the two hooks of npk_row_job.
npk_status npk_run_attention(npk_attention_job* job, const npk_attention_options* options,
                             npk_totals_hook* adjust, npk_totals_hook* done);
