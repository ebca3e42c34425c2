// Softmax and log-softmax of too few rows to fill a pipeline. This is inline, so that it can fold
// into the checks of a call.
#pragma once

#include "operators/softmax/tensor.h"

// Several rows that are longer than this gain from the pipeline.
enum { NPK_FEW_ROWS_FLOATS = 256 };

// Runs the job if it is such a call, and returns whether.
NPK_INLINE bool npk_try_small_call(const npk_tensor_job* job) {
  const npk_call* call = &job->call;
  const bool log = job->op == NPK_OP_LOG;
  if (job->outer > NPK_FEW_ROWS || job->x.type != job->y.type || call->read_factor != 1) {
    return false;
  }
  if (npk_takes_short_row_bits(job) && call->kernels->few_rows[log][job->x.type].run) {
    const npk_block_copy rows = {job->outer,
                                 job->axis,
                                 job->x.data,
                                 job->x.outer_stride,
                                 npk_at(&job->y, 0, 0, 0),
                                 job->y.outer_stride,
                                 job->output_factor};
    NPK_RUN(call->trace, call->kernels->few_rows[log][job->x.type])(&rows, call->scale);
    return true;
  }
  if (job->x.type != NPK_F32 ||
      job->axis > (job->outer == 1 ? NPK_WHOLE_ROW_FLOATS : NPK_FEW_ROWS_FLOATS)) {
    return false;
  }
  for (size_t row = 0; row < job->outer; row++) {
    NPK_RUN(call->trace, call->kernels->lone_row[log])
    (job->axis, npk_at(&job->x, row, 0, 0), npk_at(&job->y, row, 0, 0), call->scale);
  }
  return true;
}
