// A checked LRN call, and the ways to walk its tensors.
//
// The walk depends on one image's shape alone. Within a walk, an element's terms are added in one
// order wherever a tile or a task begins. So an image's bits never depend on the batch or threads.
#pragma once

#include <stdbool.h>

#include "dispatch/lrn.h"
#include "dispatch/verbose.h"
#include "operators/arguments.h"
#include "operators/parallel.h"

enum {
  NPK_LRN_MAX_ACROSS = 255,  // the widest windows
  NPK_LRN_MAX_WITHIN = 32,
  NPK_LRN_SCRATCH = 5376,  // floats on the stack
  NPK_LRN_GRANULE = 16,    // tiles hold whole vectors and whole blocks of channels
  NPK_LRN_PIXEL_RUN = 8,   // the ring sums pixels of this size along w straight from the tensor
};

// One dimension of the tensor, and the part of the window on it that can meet an element.
typedef struct npk_lrn_axis {
  size_t length, stride;
  size_t before, after;
} npk_lrn_axis;

typedef struct npk_lrn_job {
  npk_lrn_operands operands;
  npk_type type;
  npk_lrn_step step;
  bool backward, across;
  npk_image_shape shape;
  size_t elements, image_elements;  // with the padding
  size_t block;                     // of channels; 1 in NCHW and NHWC
  bool in_place;
  // Across channels, `outer` is c; in a blocked layout its stride is that of the blocks. Within a
  // channel it is h. `inner` is w, or else has no window.
  npk_lrn_axis outer, inner;
  bool across_blocks;

  const npk_lrn_kernels* kernels;
  npk_lrn_terms_slot terms;
  npk_lrn_rows_slot rows;
  const npk_threads* threads;
  npk_trace* trace;
  npk_once* marked;  // set if forward marks any element
} npk_lrn_job;

static inline size_t npk_lrn_taps(const npk_lrn_axis* axis) {
  return axis->before + 1 + axis->after;
}

// The elements that a window spans beyond its own.
static inline size_t npk_lrn_halo(const npk_lrn_axis* axis) {
  return (axis->before + axis->after) * axis->stride;
}

// How many threads the job is worth.
static inline size_t npk_lrn_threads(const npk_lrn_job* job) {
  const size_t tasks = npk_task_count(job->threads, job->elements);
  return tasks > 1 ? npk_min(tasks, job->threads->count) : 1;
}

// These return false, having done nothing, for a job that does not suit them.
bool npk_lrn_walk_extreme(const npk_lrn_job* job);  // takes one image, backward
bool npk_lrn_walk_pixels(const npk_lrn_job* job);
bool npk_lrn_walk_stream(const npk_lrn_job* job);
void npk_lrn_walk_ring(const npk_lrn_job* job);

// ---- The stages that the stream and the ring share ----

// The widest halo that npk_lrn_stage takes, and the most elements.
enum { NPK_LRN_STAGE_HALO = 512, NPK_LRN_STAGE = 1024 };
enum { NPK_LRN_STAGE_SCRATCH = NPK_LRN_STAGE + NPK_LRN_STAGE_HALO + NPK_LRN_SLACK };

// Window sums along an axis, for the n elements from `at` on. terms[0] is that of `at`.
void npk_lrn_sum(const npk_lrn_job* job, const npk_lrn_axis* axis, size_t at, size_t n,
                 const float* terms, float* sums);
// The terms of n elements, each summed over its window on the inner axis.
void npk_lrn_stage(const npk_lrn_job* job, size_t at, size_t n, float* scratch, float* sums);
void npk_lrn_zero_padding(const npk_lrn_job* job, size_t at, size_t n, void* data, size_t size);

// Zeroes any padding channels among n elements of `size` bytes, of which the first is `at`'s.
static inline void npk_lrn_clear_padding(const npk_lrn_job* job, size_t at, size_t n, void* data,
                                         size_t size) {
  if (job->shape.c & (job->block - 1)) {
    npk_lrn_zero_padding(job, at, n, data, size);
  }
}

// Writes one row of results.
static inline void npk_lrn_finish(const npk_lrn_job* job, const npk_lrn_rows* rows) {
  const size_t size = npk_type_size(job->type);
  if (NPK_RUN(job->trace, job->rows)(&job->operands, rows)) {
    npk_once_set(job->marked, 1);
  }
  npk_lrn_clear_padding(job, rows->at, rows->n, (char*)job->operands.y + rows->at * size, size);
}
