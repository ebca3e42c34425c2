// Backward for an image with a slope that f32 cannot carry: see operands.h. No real activations
// lead here, so this is plain C, in double precision.
#include "math/storage.h"
#include "operators/lrn/job.h"

static double load(npk_type type, const void* tensor, size_t i) {
  if (type == NPK_F32) {
    return vf_load_f32((const npk_f32*)tensor + i, 1);
  }
  return type == NPK_F16 ? vf_load_f16((const npk_f16*)tensor + i, 1)
                         : vf_load_bf16((const npk_bf16*)tensor + i, 1);
}

static void store(npk_type type, void* tensor, size_t i, float value) {
  if (type == NPK_F32) {
    vf_store_f32((npk_f32*)tensor + i, 1, value);
  } else if (type == NPK_F16) {
    vf_store_f16((npk_f16*)tensor + i, 1, value);
  } else {
    vf_store_bf16((npk_bf16*)tensor + i, 1, value);
  }
}

static size_t index_of(const npk_lrn_job* job, size_t c, size_t pixel) {
  const size_t block = job->shape.layout == NPK_NHWC ? job->shape.c : job->block;
  return (c / block * job->shape.h * job->shape.w + pixel) * block + c % block;
}

static double term(const npk_lrn_job* job, size_t i) {
  const npk_lrn_operands* in = &job->operands;
  double slope = in->slope[i];
  if (signbit(in->factor[i])) {
    slope = 2.0 * in->beta * in->coefficient * load(job->type, in->x, i) * in->factor[i] / slope;
  }
  return load(job->type, in->dy, i) * slope;
}

static void finish(const npk_lrn_job* job, size_t i, double sum) {
  const npk_lrn_operands* in = &job->operands;
  const double direct = load(job->type, in->dy, i) * fabsf(in->factor[i]);
  store(job->type, in->y, i, (float)(direct + load(job->type, in->x, i) * sum));
}

static size_t first_tap(const npk_lrn_axis* axis, size_t i) { return i - npk_min(i, axis->before); }

static size_t end_of_taps(const npk_lrn_axis* axis, size_t i) {
  return npk_min(i + axis->after + 1, axis->length);
}

// Each term is made before its element is overwritten.
static void across_channels(const npk_lrn_job* job, size_t pixel) {
  double ring[NPK_LRN_MAX_ACROSS] = {0};
  for (size_t c = 0, made = 0; c < job->shape.c; c++) {
    for (; made < end_of_taps(&job->outer, c); made++) {
      ring[made % NPK_LRN_MAX_ACROSS] = term(job, index_of(job, made, pixel));
    }
    double sum = 0;
    for (size_t j = first_tap(&job->outer, c); j < made; j++) {
      sum += ring[j % NPK_LRN_MAX_ACROSS];
    }
    finish(job, index_of(job, c, pixel), sum);
  }
}

static void within_channels(const npk_lrn_job* job, size_t pixel) {
  const npk_lrn_axis* rows = &job->outer;
  const npk_lrn_axis* columns = &job->inner;
  const size_t row = pixel / columns->length;
  const size_t column = pixel % columns->length;
  for (size_t c = 0; c < job->shape.c; c++) {
    const size_t plane = index_of(job, c, 0);
    double sum = 0;
    for (size_t h = first_tap(rows, row); h < end_of_taps(rows, row); h++) {
      for (size_t w = first_tap(columns, column); w < end_of_taps(columns, column); w++) {
        sum += term(job, plane + h * rows->stride + w * columns->stride);
      }
    }
    finish(job, index_of(job, c, pixel), sum);
  }
}

static bool has_mark(const npk_lrn_job* job) {
  for (size_t c = 0; c < job->shape.c; c++) {
    for (size_t pixel = 0; pixel < job->shape.h * job->shape.w; pixel++) {
      if (signbit(job->operands.factor[index_of(job, c, pixel)])) {
        return true;
      }
    }
  }
  return false;
}

bool npk_lrn_walk_extreme(const npk_lrn_job* job) {
  if (!has_mark(job)) {
    return false;
  }
  for (size_t pixel = 0; pixel < job->shape.h * job->shape.w; pixel++) {
    (job->across ? across_channels : within_channels)(job, pixel);
  }
  npk_lrn_clear_padding(job, 0, job->elements, job->operands.y, npk_type_size(job->type));
  return true;
}
