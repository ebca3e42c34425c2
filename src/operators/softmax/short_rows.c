// Softmax and log-softmax of rows of a few vectors. Other types than f32 go through the stack.
#include <stdalign.h>

#include "operators/softmax/tensor.h"

static void run_kernel(const npk_tensor_job* job, size_t rows, const float* x, size_t x_stride,
                       float* y, size_t y_stride) {
  const npk_call* call = &job->call;
  size_t vectors = 1;
  while (vectors * call->kernels->lanes < job->axis) {
    vectors++;
  }
  NPK_RUN(call->trace, call->kernels->short_rows[job->op == NPK_OP_LOG][vectors - 1])
  (rows, job->axis, x, x_stride, y, y_stride, call->scale);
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
  alignas(64) float buffer[NPK_SCRATCH_FLOATS / 2];
  const size_t batch = NPK_SCRATCH_FLOATS / 2 / NPK_LINE_FLOATS / n * NPK_LINE_FLOATS;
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

void npk_run_short_rows(npk_tensor_job* job) {
  npk_run_tasks(job->call.threads, job->outer, job->axis,
                npk_is_plain_f32(job) ? run_direct : run_staged, job);
}
