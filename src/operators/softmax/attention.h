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

// Row hooks whose context is the job. The first also writes the zeros of keys out of range.
npk_row_hook npk_describe_visible_keys, npk_zero_masked_keys_of_nan_rows;

// Checks the job and, with the given last hook, runs it.
npk_status npk_run_attention(npk_attention_job* job, const npk_attention_options* options,
                             npk_row_hook* finish);
