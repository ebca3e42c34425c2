#include <string.h>

#include "operators/lrn/job.h"

void npk_lrn_sum(const npk_lrn_job* job, const npk_lrn_axis* axis, size_t at, size_t n,
                 const float* terms, float* sums) {
  const npk_lrn_window window = {-(ptrdiff_t)axis->before, (ptrdiff_t)axis->after, axis->stride,
                                 axis->length * axis->stride};
  NPK_RUN(job->trace, job->kernels->window)(&window, at % window.line, n, terms, NULL, sums);
}

static void load_terms(const npk_lrn_job* job, size_t at, size_t n, float* terms) {
  NPK_RUN(job->trace, job->terms)(&job->operands, at, &(npk_lrn_run){n, 0, 1}, 1, 0, terms);
}

void npk_lrn_stage(const npk_lrn_job* job, size_t at, size_t n, float* scratch, float* sums) {
  const npk_lrn_axis* inner = &job->inner;
  if (npk_lrn_taps(inner) == 1) {
    load_terms(job, at, n, sums);
    return;
  }
  float* terms = scratch + inner->before * inner->stride;
  const size_t back = npk_min(inner->before * inner->stride, at);
  const size_t forth = npk_min(n + inner->after * inner->stride, job->elements - at);
  load_terms(job, at - back, back + forth, terms - back);
  npk_lrn_sum(job, inner, at, n, terms, sums);
}

void npk_lrn_zero_padding(const npk_lrn_job* job, size_t at, size_t n, void* data, size_t size) {
  const size_t live = job->shape.c & (job->block - 1);
  const size_t plane = job->shape.h * job->shape.w * job->block;
  for (size_t image = at - at % job->image_elements; image < at + n; image += job->image_elements) {
    const size_t end = image + job->image_elements;
    for (size_t i = npk_max(at, end - plane); i < npk_min(at + n, end); i += job->block) {
      memset((char*)data + (i - at + live) * size, 0, (job->block - live) * size);
    }
  }
}
