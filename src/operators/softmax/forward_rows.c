// Softmax, log-softmax and logsumexp along a tensor's rows: hooks of the row pipeline.
#include "operators/softmax/rows.h"
#include "operators/softmax/tensor.h"

static size_t describe(void* context, size_t first, size_t count, npk_row_batch* batch) {
  const npk_tensor_job* job = context;
  batch->x = npk_at(&job->x, first, 0, 0);
  batch->y = job->op == NPK_OP_LOGSUMEXP ? NULL : npk_at(&job->y, first, 0, 0);
  batch->x_stride = job->x.outer_stride;
  batch->y_stride = job->y.outer_stride;
  batch->length[0] = job->axis;
  for (size_t r = 0; r < count; r++) {
    batch->max[r] = NPK_LOWEST_MAX;
    batch->factor[r] = 1;
  }
  return count;
}

static void store_logsumexp(void* context, npk_row_totals rows) {
  const npk_tensor_job* job = context;
  float* y = npk_at(&job->y, rows.first, 0, 0);
  for (size_t r = 0; r < rows.count; r++) {
    y[r] = (float)((double)job->call.scale * rows.max[r] + rows.factor[r]);
  }
}

void npk_run_forward_rows(npk_tensor_job* job) {
  const bool reduces = job->op == NPK_OP_LOGSUMEXP;
  npk_row_job rows = {
      .call = &job->call,
      .length = job->axis,
      .x_type = job->x.type,
      .y_type = job->y.type,
      .sum = job->op == NPK_OP_SOFTMAX ? npk_sum_stage(job->y.type) : NPK_SUM_LOG,
      .write = reduces ? NPK_WRITE_NONE
                       : npk_write_stage(job->y.type, job->op == NPK_OP_LOG, npk_streams(job)),
      .normalizer = {job->output_factor, NAN},
      .context = job,
      .describe = describe,
      .done = reduces ? store_logsumexp : NULL,
  };
  npk_run_rows(&rows, job->outer);
}
