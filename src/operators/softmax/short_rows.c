// Softmax and log-softmax of rows of a few vectors. Other types than f32 go through the stack.
#include <stdalign.h>

#include "operators/softmax/tensor.h"

static void run_kernel(const npk_tensor_job* job, size_t rows, const float* x, size_t x_stride,
                       float* y, size_t y_stride) {
  const npk_call* call = &job->call;
  const size_t n = job->axis;
  const size_t lanes = call->kernels->lanes;
  const bool log = job->op == NPK_OP_LOG;
  if (rows <= NPK_FEW_ROWS) {
    NPK_RUN(call->trace, call->kernels->few_rows[log][NPK_F32])
    (&(npk_block_copy){rows, n, x, x_stride, y, y_stride, 1}, call->scale);
    return;
  }
  if (n <= NPK_PACKED_LENGTH && rows >= 2 * lanes && x_stride == n && y_stride == n &&
      call->kernels->packed_rows[log][n].run) {
    const size_t packed = rows - rows % (2 * lanes);
    NPK_RUN(call->trace, call->kernels->packed_rows[log][n])(packed, x, y, call->scale);
    rows -= packed;
    x += packed * n;
    y += packed * n;
  }
  NPK_RUN(call->trace, call->kernels->short_rows[log][(n - 1) / lanes])
  (rows, n, x, x_stride, y, y_stride, call->scale);
}

static void run_direct(void* argument, size_t begin, size_t end) {
  const npk_tensor_job* job = argument;
  run_kernel(job, end - begin, npk_at(&job->x, begin, 0, 0), job->x.outer_stride,
             npk_at(&job->y, begin, 0, 0), job->y.outer_stride);
}

static void run_staged(void* argument, size_t begin, size_t end) {
  const npk_tensor_job* job = argument;
  const npk_call* call = &job->call;
  const size_t n = job->axis;
  alignas(64) float buffer[NPK_SCRATCH_FLOATS];
  const size_t set = 2 * call->kernels->lanes;
  const size_t batch = end - begin <= set ? set : NPK_SCRATCH_FLOATS / (set * n) * set;
  for (size_t first = begin; first < end; first += batch) {
    const size_t rows = npk_min(batch, end - first);
    npk_convert(call, job->x.type, NPK_F32,
                (npk_block_copy){rows, n, npk_at(&job->x, first, 0, 0), job->x.outer_stride, buffer,
                                 n, call->read_factor});
    run_kernel(job, rows, buffer, n, buffer, n);
    npk_convert(call, NPK_F32, job->y.type,
                (npk_block_copy){rows, n, buffer, n, npk_at(&job->y, first, 0, 0),
                                 job->y.outer_stride, job->output_factor});
  }
}

bool npk_has_short_rows(const npk_tensor_job* job) {
  const npk_softmax_kernels* kernels = job->call.kernels;
  // The pipeline can stream, and on 16 lanes it has the same bits.
  if (kernels->lanes == 16 && job->axis >= 64 && job->op == NPK_OP_SOFTMAX &&
      npk_is_plain_f32(job) && npk_streams(job)) {
    return false;
  }
  return npk_takes_short_row_bits(job);
}

void npk_run_short_rows(npk_tensor_job* job) {
  npk_run_tasks(job->call.threads, job->outer, job->axis,
                npk_is_plain_f32(job) ? run_direct : run_staged, job);
}
