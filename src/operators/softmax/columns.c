// Plans a call on columns. What decides the bits (whole, fold, chunks, and the bands of strips.c)
// depends on nothing outside one slab.
#include "operators/softmax/columns.h"

enum { FOLDED_WIDTH = 64, MIN_GATHERED_SLABS = 4, MIN_CHUNK_FLOATS = 1 << 15 };

static size_t widest_strip(const npk_column_plan* p) {
  if (p->job->inner < NPK_LINE_FLOATS) {  // the plan has made sure that these fit
    return NPK_LINE_FLOATS;
  }
  const size_t rows = p->whole ? p->job->axis : NPK_STAGED_BAND;
  return p->staged ? p->capacity / (rows * NPK_LINE_FLOATS) * NPK_LINE_FLOATS : NPK_TILE_WIDTH;
}

static void cut_into_strips(npk_column_plan* p, size_t slab) {
  const npk_tensor_job* job = p->job;
  const npk_threads* threads = job->call.threads;
  const size_t tasks = npk_task_count(threads, npk_size_multiply(job->outer, slab));
  p->strips = npk_divide_up(job->inner, widest_strip(p));
  if (tasks > 1 && p->fold == 1) {
    p->strips = npk_round_up(p->strips, npk_divide_up(npk_min(tasks, threads->count), job->outer));
  }
  p->strip_width = npk_round_up(npk_divide_up(job->inner, p->strips), NPK_LINE_FLOATS);
  p->strips = npk_divide_up(job->inner, p->strip_width);
}

void npk_run_columns(npk_tensor_job* job) {
  const npk_threads* threads = job->call.threads;
  npk_column_plan p = {.job = job, .fold = 1, .chunks = 1};
  p.capacity = npk_is_backward(job->op) ? NPK_SCRATCH_FLOATS / 2 : NPK_SCRATCH_FLOATS;
  const size_t slab = npk_size_multiply(job->axis, job->inner);
  // For a few columns, even half a vector's worth of slabs is a gain.
  const bool small_slab = slab <= p.capacity / NPK_LINE_FLOATS * (job->inner < 6 ? 2 : 1);
  // A slab of a few rows that must be converted anyway has too little work to go alone.
  const bool gathers = small_slab || (npk_copies_slabs(job) && !npk_is_plain_f32(job) &&
                                      job->axis <= 4 && slab <= p.capacity / 2);
  if (gathers && job->outer >= MIN_GATHERED_SLABS) {
    npk_run_tasks(threads, job->outer, slab, npk_run_gathered_slabs, &p);
    return;
  }

  p.whole = small_slab || job->axis <= NPK_WHOLE_ROWS;
  while (!p.whole && 2 * p.fold * job->inner <= FOLDED_WIDTH) {
    p.fold *= 2;
  }
  p.staged = !npk_is_plain_f32(job) || (p.fold > 1 && !npk_has_contiguous_rows(job));
  while (!p.whole && job->inner <= NPK_NARROW_WIDTH && slab / p.chunks / 2 >= MIN_CHUNK_FLOATS &&
         2 * p.chunks * p.fold * job->inner <= NPK_CHUNKED_TOTALS) {
    p.chunks *= 2;
  }
  if (p.chunks > 1) {
    npk_run_long_rows(threads, job->outer, slab, npk_run_chunked_slab, &p);
    return;
  }
  cut_into_strips(&p, slab);
  npk_run_tasks(threads, job->outer * p.strips, npk_divide_up(slab, p.strips), npk_run_strips, &p);
}
