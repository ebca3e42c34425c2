// The public calls on an [outer, axis, inner] tensor: checks the arguments, and picks a route.
#include "operators/softmax/tensor.h"

#include <float.h>

#include "operators/softmax/small_calls.h"

static const npk_softmax_options default_options = NPK_SOFTMAX_OPTIONS_INIT;

// Returns the bytes from the first element to the end of the last, or SIZE_MAX. The stride of a
// dimension of one element means nothing, so it is given its usual value.
NPK_INLINE size_t set_view(npk_view* view, const npk_tensor_job* job, const void* data,
                           npk_type type, size_t axis, npk_strides strides) {
  const size_t axis_stride = strides.axis ? strides.axis : job->inner;
  const size_t outer_stride = strides.outer ? strides.outer : npk_size_multiply(axis, axis_stride);
  view->data = data;
  view->type = type;
  view->outer_stride = job->outer > 1 ? outer_stride : 0;
  view->axis_stride = axis > 1 ? axis_stride : job->inner;
  const size_t last_row = npk_size_add(npk_size_multiply(job->outer - 1, outer_stride),
                                       npk_size_multiply(axis - 1, axis_stride));
  return axis ? npk_size_multiply(npk_size_add(last_row, job->inner), npk_type_size(type)) : 0;
}

// Whether two runs of `inner` elements meet. The two dimensions may nest either way or interleave.
static bool overlaps_itself(const npk_view* view, size_t outer, size_t axis, size_t inner) {
  if ((axis > 1 && view->axis_stride < inner) || (outer > 1 && view->outer_stride < inner)) {
    return true;
  }
  if (outer == 1 || view->outer_stride >= (axis - 1) * view->axis_stride + inner) {
    return false;
  }
  const bool few_outer = outer < axis;
  const size_t few_stride = few_outer ? view->outer_stride : view->axis_stride;
  const size_t many_stride = few_outer ? view->axis_stride : view->outer_stride;
  for (size_t i = 1; i < npk_min(outer, axis); i++) {
    const size_t first_in_reach = (i * few_stride - inner) / many_stride + 1;
    if (first_in_reach < npk_max(outer, axis) &&
        first_in_reach * many_stride < i * few_stride + inner) {
      return true;
    }
  }
  return false;
}

static bool same_layout(const npk_view* a, const npk_view* b) {
  return a->data == b->data && npk_type_size(a->type) == npk_type_size(b->type) &&
         a->outer_stride == b->outer_stride && a->axis_stride == b->axis_stride;
}

NPK_INLINE npk_status check_buffers(const npk_tensor_job* job, npk_extent x, npk_extent y,
                                    size_t y_axis) {
  const bool backward = npk_is_backward(job->op);
  if (!y.start || (!x.start && job->axis != 0) || (backward && !job->dy.data)) {
    return NPK_ERROR_NULL_POINTER;
  }
  if (x.size == SIZE_MAX || y.size == SIZE_MAX) {
    return NPK_ERROR_TOO_LARGE;
  }
  if ((job->outer > 1 || job->y.axis_stride != job->inner) &&
      overlaps_itself(&job->y, job->outer, y_axis, job->inner)) {
    return NPK_ERROR_STRIDE;
  }
  const npk_view* replaced = backward ? &job->dy : &job->x;
  const bool in_place = y_axis == job->axis && same_layout(replaced, &job->y);
  if ((!in_place && npk_extents_meet((npk_extent){replaced->data, x.size}, y)) ||
      (backward && npk_extents_meet(x, y))) {
    return NPK_ERROR_OVERLAP;
  }
  return NPK_OK;
}

static bool takes_types(npk_op op, npk_type in, npk_type out) {
  if (npk_is_backward(op)) {
    return npk_is_float(in) && out == in;
  }
  return (npk_is_float(in) || npk_is_8_bit(in)) &&
         (npk_is_float(out) || (op == NPK_OP_SOFTMAX && npk_is_8_bit(out)));
}

// For operators that have no kernel for short rows.
static bool is_better_as_columns(const npk_tensor_job* job) {
  if (job->op == NPK_OP_BACKWARD && job->x.type == NPK_F32 && job->call.kernels->lanes <= 8) {
    return false;  // so little work that transposing is the greater part
  }
  return job->op == NPK_OP_LOGSUMEXP ? job->axis <= 32 : npk_is_backward(job->op) && job->axis < 8;
}

static void route(npk_tensor_job* job) {
  const bool normalizes = job->op == NPK_OP_SOFTMAX || job->op == NPK_OP_LOG;
  if (job->axis == 0) {  // only logsumexp has output then
    for (size_t i = 0; i < job->outer * job->inner; i++) {
      ((float*)job->y.data)[i] = -INFINITY;
    }
  } else if (job->inner > 1 || !npk_has_contiguous_rows(job) || is_better_as_columns(job)) {
    npk_run_columns(job);
  } else if (normalizes && npk_try_small_call(job)) {
    return;
  } else if (normalizes && npk_has_short_rows(job)) {
    npk_run_short_rows(job);
  } else if (npk_is_backward(job->op)) {
    npk_run_backward_rows(job);
  } else {
    npk_run_forward_rows(job);
  }
}

// Fills in all of the job but its call. If there is no output, `outer` is 0.
NPK_INLINE npk_status check(npk_tensor_job* job, npk_op op, npk_type type, size_t outer,
                            size_t axis, size_t inner, const void* x, const void* dy, void* y,
                            const npk_softmax_options* options) {
  if (options->struct_size != sizeof *options) {
    return NPK_ERROR_OPTIONS;
  }
  const bool reduces = op == NPK_OP_LOGSUMEXP;
  const npk_type usual_type = reduces ? NPK_F32 : type;
  const npk_type y_type = options->output_type == NPK_SAME_TYPE ? usual_type : options->output_type;
  if (!takes_types(op, type, y_type)) {
    return NPK_ERROR_TYPE;
  }
  const float step = npk_is_8_bit(y_type) ? options->output_step : 1.0f;
  if (!isfinite(options->scale) || !(step >= FLT_MIN && step <= FLT_MAX)) {
    return NPK_ERROR_PARAMETER;
  }
  const size_t y_axis = reduces ? 1 : axis;
  job->op = op;
  job->outer = y_axis == 0 || inner == 0 ? 0 : outer;
  job->axis = axis;
  job->inner = inner;
  job->output_factor = 1 / step;
  if (job->outer == 0) {
    return NPK_OK;
  }

  const bool backward = npk_is_backward(op);
  const npk_strides x_strides = backward ? options->y_strides : options->x_strides;
  npk_strides y_strides = backward ? options->x_strides : options->y_strides;
  y_strides = reduces ? default_options.y_strides : y_strides;
  const size_t x_size = set_view(&job->x, job, x, type, axis, x_strides);
  const size_t y_size = set_view(&job->y, job, y, reduces ? NPK_F32 : y_type, y_axis, y_strides);
  if (backward) {
    set_view(&job->dy, job, dy, type, axis, x_strides);
  }
  return check_buffers(job, (npk_extent){x, x_size}, (npk_extent){y, y_size}, y_axis);
}

static npk_status run(npk_op op, npk_type type, size_t outer, size_t axis, size_t inner,
                      const void* x, const void* dy, void* y, const npk_softmax_options* options) {
  static const char* const names[] = {"softmax", "log_softmax", "logsumexp", "softmax_backward",
                                      "log_softmax_backward"};
  options = options ? options : &default_options;
  npk_tensor_job job;
  const npk_status status = check(&job, op, type, outer, axis, inner, x, dy, y, options);
  if (status != NPK_OK || job.outer == 0) {
    return status;
  }

  npk_trace trace;
  job.call = npk_begin_call(options->threads, &trace);
  if (npk_is_backward(op)) {
    job.call.scale = options->scale;
  } else {
    npk_split_scale(&job.call, options->scale);
  }
  route(&job);
  if (job.call.trace) {
    npk_trace_end(&trace, names[op], type, "%zux%zux%zu", outer, axis, inner);
  }
  return NPK_OK;
}

// Runs the call if it is a small one on dense rows, and returns whether. With these constants in
// its checks, little more than those of the pointers is left.
NPK_INLINE bool try_dense_rows(npk_op op, npk_type type, size_t outer, size_t axis, const void* x,
                               void* y, const npk_softmax_options* given) {
  const npk_softmax_options* o = given ? given : &default_options;
  const npk_softmax_kernels* kernels = npk_quiet_kernels();
  if (!kernels || o->struct_size != sizeof *o || !npk_needs_no_split(o->scale) ||
      (o->output_type != NPK_SAME_TYPE && o->output_type != type) ||
      (o->x_strides.outer | o->x_strides.axis | o->y_strides.outer | o->y_strides.axis) != 0) {
    return false;
  }
  npk_softmax_options dense = NPK_SOFTMAX_OPTIONS_INIT;
  dense.output_step = o->output_step;
  npk_tensor_job job;
  job.call = (npk_call){.kernels = kernels, .read_factor = 1, .scale = o->scale};
  return check(&job, op, type, outer, axis, 1, x, NULL, y, &dense) == NPK_OK &&
         npk_try_small_call(&job);
}

NPK_INLINE npk_status normalize(npk_op op, npk_type type, size_t outer, size_t axis, size_t inner,
                                const void* x, void* y, const npk_softmax_options* options) {
  const bool is_small = outer - 1 < NPK_FEW_ROWS && axis - 1 < NPK_WHOLE_ROW_FLOATS && inner == 1;
  if (NPK_STRAIGHT_ON(is_small) &&
      (NPK_STRAIGHT_ON(type == NPK_F32)
           ? try_dense_rows(op, NPK_F32, outer, axis, x, y, options)
           : type == NPK_U8 && try_dense_rows(op, NPK_U8, outer, axis, x, y, options))) {
    return NPK_OK;
  }
  return run(op, type, outer, axis, inner, x, NULL, y, options);
}

npk_status npk_softmax(npk_type type, size_t outer, size_t axis, size_t inner, const void* x,
                       void* y, const npk_softmax_options* options) {
  return normalize(NPK_OP_SOFTMAX, type, outer, axis, inner, x, y, options);
}

npk_status npk_log_softmax(npk_type type, size_t outer, size_t axis, size_t inner, const void* x,
                           void* y, const npk_softmax_options* options) {
  return normalize(NPK_OP_LOG, type, outer, axis, inner, x, y, options);
}

npk_status npk_logsumexp(npk_type type, size_t outer, size_t axis, size_t inner, const void* x,
                         float* y, const npk_softmax_options* options) {
  return run(NPK_OP_LOGSUMEXP, type, outer, axis, inner, x, NULL, y, options);
}

npk_status npk_softmax_backward(npk_type type, size_t outer, size_t axis, size_t inner,
                                const void* y, const void* dy, void* dx,
                                const npk_softmax_options* options) {
  return run(NPK_OP_BACKWARD, type, outer, axis, inner, y, dy, dx, options);
}

npk_status npk_log_softmax_backward(npk_type type, size_t outer, size_t axis, size_t inner,
                                    const void* y, const void* dy, void* dx,
                                    const npk_softmax_options* options) {
  return run(NPK_OP_LOG_BACKWARD, type, outer, axis, inner, y, dy, dx, options);
}
