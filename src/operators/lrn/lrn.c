// npk_lrn and npk_lrn_backward: checks the call, describes its tensor by axes, and picks a walk.
#include <float.h>

#include "operators/lrn/job.h"

static size_t block_of(npk_layout layout) {
  if (layout == NPK_NCHW8C) {
    return 8;
  }
  return layout == NPK_NCHW16C ? 16 : 1;
}

static size_t image_elements(npk_image_shape shape) {
  const size_t block = block_of(shape.layout);
  const size_t channels = npk_size_add(shape.c, (0 - shape.c) & (block - 1));
  return npk_size_multiply(npk_size_multiply(channels, shape.h), shape.w);
}

// The factors, the slopes, and one float that says whether any element is marked.
static size_t workspace_size(size_t elements) {
  return npk_size_add(npk_size_multiply(elements, 2), elements != 0);
}

size_t npk_lrn_workspace_size(npk_image_shape shape, const npk_lrn_params* params) {
  (void)params;
  return workspace_size(npk_size_multiply(image_elements(shape), shape.n));
}

static npk_status check_parameters(npk_layout layout, const npk_lrn_params* params) {
  if ((unsigned)layout > NPK_NCHW16C || (unsigned)params->region > NPK_LRN_WITHIN_CHANNEL ||
      !isfinite(params->coefficient) || !isfinite(params->beta) || !isfinite(params->k)) {
    return NPK_ERROR_PARAMETER;
  }
  const size_t limit =
      params->region == NPK_LRN_ACROSS_CHANNELS ? NPK_LRN_MAX_ACROSS : NPK_LRN_MAX_WITHIN;
  return npk_size_add(params->before, params->after) < limit ? NPK_OK : NPK_ERROR_TOO_LARGE;
}

static npk_status check_buffers(const npk_lrn_job* job, const float* workspace) {
  const npk_lrn_operands* operands = &job->operands;
  const bool backward = job->backward;
  const size_t size = npk_size_multiply(job->elements, npk_type_size(job->type));
  const size_t saved_size =
      workspace ? npk_size_multiply(workspace_size(job->elements), sizeof(float)) : 0;
  if (size == SIZE_MAX || saved_size == SIZE_MAX) {
    return NPK_ERROR_TOO_LARGE;
  }
  if (!operands->x || !operands->y || (backward && !(operands->dy && workspace))) {
    return NPK_ERROR_NULL_POINTER;
  }
  const npk_extent x = {operands->x, size};
  const npk_extent y = {operands->y, size};
  const npk_extent replaced = {backward ? operands->dy : operands->x, size};
  const npk_extent saved = {workspace, saved_size};
  const bool overlap = (npk_extents_meet(y, replaced) && !(job->across && job->in_place)) ||
                       npk_extents_meet(y, saved) || npk_extents_meet(x, backward ? y : saved);
  return overlap ? NPK_ERROR_OVERLAP : NPK_OK;
}

static npk_lrn_step forward_step(const npk_lrn_params* params) {
  if (params->k < FLT_MIN || params->coefficient < 0) {
    return NPK_LRN_POWER;
  }
  if (params->beta == 0.75f) {
    return NPK_LRN_BETA075;
  }
  if (params->beta == 0.5f) {
    return NPK_LRN_BETA050;
  }
  return params->beta == 1 ? NPK_LRN_BETA1 : NPK_LRN_POWER;
}

static npk_lrn_axis make_axis(size_t length, size_t stride, size_t before, size_t after) {
  return (npk_lrn_axis){length, stride, npk_min(before, length - 1), npk_min(after, length - 1)};
}

static void describe_axes(npk_lrn_job* job, const npk_lrn_params* params) {
  const npk_image_shape shape = job->shape;
  const bool mirrored = job->backward;
  const size_t before = mirrored ? params->after : params->before;
  const size_t after = mirrored ? params->before : params->after;
  const bool channels_last = shape.layout == NPK_NHWC;
  const size_t pixel = channels_last ? shape.c : job->block;
  job->inner = make_axis(1, 1, 0, 0);
  job->across_blocks = false;
  if (job->across) {
    job->outer = make_axis(shape.c, channels_last ? 1 : shape.h * shape.w * pixel, before, after);
    job->across_blocks = job->block > 1;
  } else {
    job->outer = make_axis(shape.h, shape.w * pixel, before, after);
    job->inner = make_axis(shape.w, pixel, before, after);
  }
}

static npk_lrn_operands make_operands(const npk_lrn_params* params, const void* x, const void* dy,
                                      void* y) {
  const float k = params->k;
  const float coefficient = params->coefficient;
  // From 1 / safe_d to safe_d, d^-(beta + 1) stays within 2^63 of 1. No d is below k.
  const float safe_d = (float)(UINT64_C(1) << (int)(63 / (fabsf(params->beta) + 1)));
  return (npk_lrn_operands){
      .x = x,
      .dy = dy,
      .y = y,
      .k = k,
      .coefficient = coefficient,
      .beta = params->beta,
      .least_square = k > 0x1p-80 * fabsf(coefficient) ? FLT_MIN : 0,
      .least_ratio = k >= 0 && coefficient >= 0 ? 0x1p-80f : -INFINITY,  // a mark needs factor >= 0
      .safe_d = k * safe_d >= 1 ? safe_d : 0,
  };
}

static void walk(const npk_lrn_job* job) {
  if (!(job->across && npk_lrn_walk_pixels(job)) && !npk_lrn_walk_stream(job)) {
    npk_lrn_walk_ring(job);
  }
}

// An image without marks must get the bits that it would get alone.
static void walk_each_image(const npk_lrn_job* batch) {
  npk_lrn_job job = *batch;
  job.shape.n = 1;
  job.elements = job.image_elements;
  const size_t bytes = job.elements * npk_type_size(job.type);
  for (size_t n = 0; n < batch->shape.n; n++) {
    if (!npk_lrn_walk_extreme(&job)) {
      walk(&job);
    }
    job.operands.x = (const char*)job.operands.x + bytes;
    job.operands.dy = (const char*)job.operands.dy + bytes;
    job.operands.y = (char*)job.operands.y + bytes;
    job.operands.factor += job.elements;
    job.operands.slope += job.elements;
  }
}

static void report(const npk_lrn_job* job, const npk_lrn_params* params) {
  static const char* const layouts[] = {"nchw", "nhwc", "nchw8c", "nchw16c"};
  const npk_image_shape shape = job->shape;
  npk_trace_end(job->trace, job->backward ? "lrn_backward" : "lrn", job->type,
                "%zux%zux%zux%zu layout=%s region=%s before=%zu after=%zu beta=%g", shape.n,
                shape.c, shape.h, shape.w, layouts[shape.layout], job->across ? "across" : "within",
                params->before, params->after, (double)params->beta);
}

static npk_status run(bool backward, npk_type type, npk_image_shape shape,
                      const npk_lrn_params* params, const void* x, const void* dy, void* y,
                      const npk_lrn_options* options) {
  static const npk_lrn_options default_options = NPK_LRN_OPTIONS_INIT;
  static npk_once listed;
  options = options ? options : &default_options;
  if (options->struct_size != sizeof *options) {
    return NPK_ERROR_OPTIONS;
  }
  if (!params) {
    return NPK_ERROR_NULL_POINTER;
  }
  if (!npk_is_float(type)) {
    return NPK_ERROR_TYPE;
  }
  npk_status status = check_parameters(shape.layout, params);
  if (status != NPK_OK) {
    return status;
  }

  npk_lrn_job job;
  job.operands = make_operands(params, x, dy, y);
  job.type = type;
  job.backward = backward;
  job.across = params->region == NPK_LRN_ACROSS_CHANNELS;
  job.step = backward ? NPK_LRN_BACKWARD : forward_step(params);
  job.shape = shape;
  job.image_elements = image_elements(shape);
  job.elements = npk_size_multiply(job.image_elements, shape.n);
  job.block = block_of(shape.layout);
  job.in_place = y == (backward ? dy : x);
  if (job.elements == 0) {
    return NPK_OK;
  }
  status = check_buffers(&job, options->workspace);
  if (status != NPK_OK) {
    return status;
  }
  if (options->workspace) {
    job.operands.factor = options->workspace;
    job.operands.slope = options->workspace + job.elements;
  }
  describe_axes(&job, params);

  npk_trace trace;
  job.kernels = npk_lrn_tables[npk_selected_isa()];
  job.terms = job.kernels->terms[type][backward];
  job.rows = job.kernels->rows[type][job.step];
  job.threads = options->threads;
  job.trace = npk_trace_begin(&trace, job.kernels->names, &listed);
  npk_once marked = 0;
  job.marked = &marked;
  float* const any_mark = options->workspace ? job.operands.slope + job.elements : NULL;
  if (any_mark && backward && *any_mark != 0) {
    walk_each_image(&job);
  } else {
    walk(&job);
  }
  if (any_mark && !backward) {
    *any_mark = (float)npk_once_get(&marked);
  }
  if (job.trace) {
    report(&job, params);
  }
  return NPK_OK;
}

npk_status npk_lrn(npk_type type, npk_image_shape shape, const npk_lrn_params* params,
                   const void* x, void* y, const npk_lrn_options* options) {
  return run(false, type, shape, params, x, NULL, y, options);
}

npk_status npk_lrn_backward(npk_type type, npk_image_shape shape, const npk_lrn_params* params,
                            const void* x, const void* dy, void* dx,
                            const npk_lrn_options* options) {
  return run(true, type, shape, params, x, dy, dx, options);
}
