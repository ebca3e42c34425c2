// Short rows: the tensor as one stream of elements, whose vectors run over the ends of rows and
// images. The terms that a chunk shares with the next stay in scratch memory, so it works in place.
#include <string.h>

#include "operators/lrn/job.h"

enum {
  CHUNK = NPK_LRN_STAGE,
  MAX_HALO = NPK_LRN_SCRATCH - NPK_LRN_STAGE_SCRATCH - CHUNK - NPK_LRN_SLACK,
  MAX_ROW_ACROSS = 48,  // the ring is faster on longer rows
  MAX_ROW_WITHIN = 128,
};

// The elements that threads do not split. In place, no task may read what another one writes.
static size_t unit_of(const npk_lrn_job* job) {
  return job->in_place ? job->outer.length * job->outer.stride : CHUNK;
}

static void walk_units(void* argument, size_t first, size_t last) {
  const npk_lrn_job* job = argument;
  const size_t begin = first * unit_of(job);
  const size_t end = npk_min(last * unit_of(job), job->elements);
  const size_t back = job->outer.before * job->outer.stride;
  const size_t forth = job->outer.after * job->outer.stride;
  const size_t readable_end = job->in_place ? end : job->elements;

  _Alignas(64) float scratch[NPK_LRN_STAGE_SCRATCH];
  _Alignas(64) float held[MAX_HALO + CHUNK + NPK_LRN_SLACK];
  float* const terms = held + back;  // of the element `at`
  float* const sums = scratch;
  size_t staged = job->in_place ? begin : begin - npk_min(back, begin);
  for (size_t at = begin; at < end; at += CHUNK) {
    const size_t n = npk_min(CHUNK, end - at);
    if (at != begin) {
      memmove(held, held + CHUNK, (back + forth) * sizeof(float));
    }
    for (const size_t needed = npk_min(at + n + forth, readable_end); staged < needed;) {
      const size_t count = npk_min(needed - staged, NPK_LRN_STAGE);
      npk_lrn_stage(job, staged, count, scratch, held + (back + staged - at));
      staged += count;
    }
    npk_lrn_sum(job, &job->outer, at, n, terms, sums);
    npk_lrn_finish(job, &(npk_lrn_rows){at, n, &sums, 1, false, forth, CHUNK});
  }
}

bool npk_lrn_walk_stream(const npk_lrn_job* job) {
  const size_t max_row = npk_lrn_taps(&job->inner) > 1 ? MAX_ROW_WITHIN : MAX_ROW_ACROSS;
  if (job->across_blocks || job->outer.stride > max_row || npk_lrn_halo(&job->outer) > MAX_HALO) {
    return false;
  }
  npk_parallel(job->threads, npk_divide_up(job->elements, unit_of(job)), unit_of(job), walk_units,
               (void*)job);
  return true;
}
