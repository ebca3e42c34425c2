// Short rows: the tensor as one stream of elements, whose vectors run over the ends of rows and
// images. The terms that a chunk shares with the next stay in scratch memory, so it works in place.
#include <string.h>

#include "operators/lrn/job.h"

enum {
  CHUNK = NPK_LRN_STAGE,
  MAX_HALO = NPK_LRN_SCRATCH - NPK_LRN_STAGE_SCRATCH - CHUNK - NPK_LRN_SLACK,
  // The ring is faster on longer rows, and sooner where it sums along w straight from the tensor.
  MAX_ROW_ACROSS = 160,
  MAX_ROW_WITHIN = 320,
  MAX_ROW_OF_PIXEL_RUNS = 128,
  // Where this many vectors in a row have whole windows of a few taps, they skip the masks.
  MIN_UNMASKED = 32,
  MAX_UNMASKED_TAPS = 16,
};

// The elements that threads do not split. In place, no task may read what another one writes.
static size_t unit_of(const npk_lrn_job* job) {
  return job->in_place ? job->outer.length * job->outer.stride : CHUNK;
}

// terms[0] is that of `at`. Both ways add an element's taps in the same order.
static void finish_chunk(const npk_lrn_job* job, size_t at, size_t n, float* terms, float* sums) {
  const npk_lrn_axis* axis = &job->outer;
  const size_t back = axis->before * axis->stride;
  const size_t halo = npk_lrn_halo(axis);
  const size_t line = axis->length * axis->stride;
  const size_t taps = npk_lrn_taps(axis);
  const bool splits =
      line >= halo + MIN_UNMASKED * job->kernels->lanes && taps <= MAX_UNMASKED_TAPS;
  npk_lrn_rows rows = {.ahead = halo - back, .next = CHUNK};
  float* tap_rows[MAX_UNMASKED_TAPS];
  for (size_t done = 0; done < n; done += rows.n) {
    rows.at = at + done;
    rows.n = n - done;
    // From the first whole window of a line, `line - halo` are whole and the rest are cut.
    const size_t position = splits ? (rows.at + line - back) % line : 0;
    if (splits && position < line - halo) {
      rows.n = npk_min(rows.n, line - halo - position);
      rows.count = taps;
      for (size_t j = 0; j < taps; j++) {
        tap_rows[j] = terms - back + done + j * axis->stride;
      }
    } else {
      rows.n = splits ? npk_min(rows.n, line - position) : rows.n;
      rows.count = 1;
      tap_rows[0] = sums;
      npk_lrn_sum(job, axis, rows.at, rows.n, terms + done, sums);
    }
    rows.terms = tap_rows;
    npk_lrn_finish(job, &rows);
  }
}

static void walk_units(void* argument, size_t first, size_t last) {
  const npk_lrn_job* job = argument;
  const size_t begin = first * unit_of(job);
  const size_t end = npk_min(last * unit_of(job), job->elements);
  const size_t back = job->outer.before * job->outer.stride;
  const size_t forth = job->outer.after * job->outer.stride;
  const size_t readable_end = job->in_place ? end : job->elements;

  _Alignas(64) float scratch[NPK_LRN_STAGE_SCRATCH];
  _Alignas(64) float held[MAX_HALO + CHUNK + NPK_LRN_SLACK];  // from `at - back` on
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
    finish_chunk(job, at, n, held + back, scratch);
  }
}

bool npk_lrn_walk_stream(const npk_lrn_job* job) {
  const size_t max_within =
      job->inner.stride >= NPK_LRN_PIXEL_RUN ? MAX_ROW_OF_PIXEL_RUNS : MAX_ROW_WITHIN;
  const size_t max_row = npk_lrn_taps(&job->inner) > 1 ? max_within : MAX_ROW_ACROSS;
  if (job->across_blocks || job->outer.stride > max_row || npk_lrn_halo(&job->outer) > MAX_HALO) {
    return false;
  }
  npk_parallel(job->threads, npk_divide_up(job->elements, unit_of(job)), unit_of(job), walk_units,
               (void*)job);
  return true;
}
