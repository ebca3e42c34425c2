// Small slabs, many at a time, as the columns of one tile.
#include <stdalign.h>

#include "operators/softmax/columns.h"

// Moves `slabs` slabs between a tensor and an [axis, inner, slabs] buffer.
static void transpose_slabs(const npk_tensor_job* job, const npk_view* view, size_t first,
                            size_t slabs, const float* buffer) {
  const npk_call* call = &job->call;
  const bool out = view == &job->y;
  const size_t axis = out ? npk_output_rows(job, job->axis) : job->axis;
  const size_t rows_at_once = view->axis_stride == job->inner ? axis : 1;
  const size_t n = rows_at_once * job->inner;
  for (size_t row = 0; row < axis; row += rows_at_once, buffer += n * slabs) {
    void* data = npk_at(view, first, row, 0);
    if (out) {
      NPK_RUN(call->trace, call->kernels->transpose[NPK_F32][view->type])
      (&(npk_block_copy){n, slabs, buffer, slabs, data, view->outer_stride, job->output_factor});
    } else {
      NPK_RUN(call->trace, call->kernels->transpose[view->type][NPK_F32])
      (&(npk_block_copy){slabs, n, data, view->outer_stride, (float*)buffer, slabs,
                         call->read_factor});
    }
  }
}

// The same with an [axis, slabs, inner] buffer, which needs no shuffles.
static void copy_slabs(const npk_tensor_job* job, const npk_view* view, size_t first, size_t slabs,
                       const float* buffer) {
  const bool out = view == &job->y;
  const size_t axis = out ? npk_output_rows(job, job->axis) : job->axis;
  const size_t n = job->inner;
  for (size_t row = 0; row < axis; row++, buffer += n * slabs) {
    void* data = npk_at(view, first, row, 0);
    if (out) {
      npk_convert(
          &job->call, NPK_F32, view->type,
          (npk_block_copy){slabs, n, buffer, n, data, view->outer_stride, job->output_factor});
    } else {
      npk_convert(&job->call, view->type, NPK_F32,
                  (npk_block_copy){slabs, n, data, view->outer_stride, (float*)buffer, n,
                                   job->call.read_factor});
    }
  }
}

static void move_slabs(const npk_tensor_job* job, const npk_view* view, size_t first, size_t slabs,
                       const float* buffer) {
  (npk_copies_slabs(job) ? copy_slabs : transpose_slabs)(job, view, first, slabs, buffer);
}

void npk_run_gathered_slabs(void* argument, size_t begin, size_t end) {
  const npk_column_plan* p = argument;
  const npk_tensor_job* job = p->job;
  alignas(64) float buffer[NPK_SCRATCH_FLOATS];
  const size_t room = p->capacity / (job->axis * job->inner);
  const size_t batch = room < NPK_LINE_FLOATS ? room : room - room % NPK_LINE_FLOATS;
  for (size_t first = begin; first < end; first += batch) {
    const size_t slabs = npk_min(batch, end - first);
    npk_column_tile tile = {.rows = job->axis, .width = job->inner * slabs};
    tile.scale = job->call.scale;
    npk_use_buffer(p, &tile, buffer, tile.width);
    move_slabs(job, &job->x, first, slabs, tile.x);
    if (npk_is_backward(job->op)) {
      move_slabs(job, &job->dy, first, slabs, tile.dy);
    }
    npk_run_column_kernel(job, NPK_STAGE_WHOLE, &tile);
    move_slabs(job, &job->y, first, slabs, tile.y);
  }
}
