// Softmax, log-softmax and logsumexp along a tensor's rows, as hooks of the row pipeline.
#include <float.h>

#include "operators/softmax/rows.h"
#include "operators/softmax/tensor.h"

static void describe(const void* context, size_t first, npk_row_group* group) {
  const npk_tensor_job job = *(const npk_tensor_job*)context;
  for (size_t r = 0, count = group->count; r < count; r++) {
    group->rows[r].n = job.axis;
    group->rows[r].x = npk_at(&job.x, first + r, 0, 0);
    group->rows[r].y = job.op == NPK_OP_LOGSUMEXP ? NULL : npk_at(&job.y, first + r, 0, 0);
    group->max[r] = -FLT_MAX;
  }
}

static void finish(const void* context, size_t first, npk_row_group* group) {
  const npk_tensor_job* job = context;
  if (job->op == NPK_OP_SOFTMAX) {
    for (size_t r = 0; r < group->count; r++) {
      group->factor[r] = job->output_factor / group->sum[r];
    }
    return;
  }
  NPK_RUN(job->call.trace, job->call.kernels->log1p)(group->count, group->sum, group->factor);
  for (size_t r = 0; job->op == NPK_OP_LOGSUMEXP && r < group->count; r++) {
    float* y = npk_at(&job->y, first + r, 0, 0);
    *y = (float)((double)job->call.scale * group->max[r] + group->factor[r]);
  }
}

void npk_run_forward_rows(npk_tensor_job* job) {
  const npk_write write = npk_write_stage(job->y.type, job->op == NPK_OP_LOG,
                                          job->outer * job->axis, job->y.axis_stride);
  npk_row_job rows = {
      .call = &job->call,
      .length = job->axis,
      .x_type = job->x.type,
      .y_type = job->y.type,
      .x_step = job->x.axis_stride,
      .y_step = job->y.axis_stride,
      .sum = job->op == NPK_OP_SOFTMAX ? NPK_SUM_EXP : NPK_SUM_LOG,
      .write = job->op == NPK_OP_LOGSUMEXP ? NPK_WRITE_NONE : write,
      .context = job,
      .describe = describe,
      .finish = finish,
  };
  npk_run_rows(&rows, job->outer);
}
