// Long rows: a tile of columns goes down the outer axis, with its window's rows of terms in a ring.
// Each term is made once, before its element is overwritten, so it works in place.
#include "operators/lrn/job.h"

enum {
  MAX_TILE = 512,     // keeps the ring and the rows in flight in the first cache
  MIN_PIXEL_RUN = 8,  // pixels of this many elements are summed along w straight from the tensor
};

typedef struct ring_walk {
  const npk_lrn_job* job;
  npk_lrn_axis rows;  // the outer axis; across blocks, in whole blocks
  size_t tile, tiles;
  size_t pitch;      // between the rows of the ring
  size_t unit_rows;  // what threads do not split
} ring_walk;

// Sums along w, in runs of elements whose windows are cut alike: a pixel near a border, or all the
// pixels between the borders.
static void stage_pixel_runs(const npk_lrn_job* job, size_t row_start, size_t column, size_t n,
                             float* sums) {
  const npk_lrn_axis* w = &job->inner;
  size_t pixel = column ? column / w->stride : 0;
  for (const size_t end = column + n; column < end;) {
    const size_t before = npk_min(w->before, pixel);
    const size_t after = npk_min(w->after, w->length - 1 - pixel);
    pixel = before == w->before && after == w->after ? w->length - after : pixel + 1;
    const size_t run = npk_min(pixel * w->stride, end) - column;
    const size_t first_tap = row_start + column - before * w->stride;
    NPK_RUN(job->trace, job->terms)(&job->operands, first_tap, run, before + 1 + after, w->stride,
                                    sums);
    column += run;
    sums += run;
  }
}

// A channel's window meets a block that lies `distance` channels on as a window along its lanes.
static void sum_across_blocks(const npk_lrn_job* job, const npk_lrn_rows* rows, size_t newest,
                              float* sums) {
  const ptrdiff_t block = (ptrdiff_t)job->block;
  for (size_t j = 0; j < rows->count; j++) {
    const ptrdiff_t distance = ((ptrdiff_t)newest - (ptrdiff_t)j) * block;
    const ptrdiff_t first = -(ptrdiff_t)job->outer.before - distance;
    const ptrdiff_t last = (ptrdiff_t)job->outer.after - distance;
    const npk_lrn_window window = {first > -block ? first : 1 - block,
                                   last < block ? last : block - 1, 1, job->block};
    NPK_RUN(job->trace, job->kernels->window)(&window, 0, rows->n, rows->terms[j], j ? sums : NULL,
                                              sums);
  }
}

static void stage_row(const npk_lrn_job* job, size_t row_start, size_t column, size_t n,
                      float* scratch, float* terms) {
  if (npk_lrn_taps(&job->inner) > 1 && job->inner.stride >= MIN_PIXEL_RUN) {
    stage_pixel_runs(job, row_start, column, n, terms);
  } else {
    npk_lrn_stage(job, row_start + column, n, scratch, terms);
  }
  if (job->across_blocks) {
    npk_lrn_clear_padding(job, row_start + column, n, terms, sizeof(float));
  }
}

// Does the rows [begin, end) of one tile. `ring` lists the ring's rows twice over, so that from any
// of them on it holds a window, newest row first.
static void walk_tile(const ring_walk* walk, size_t plane_start, size_t column, size_t begin,
                      size_t end, float* const* ring, float* scratch) {
  const npk_lrn_job* job = walk->job;
  const npk_lrn_axis axis = walk->rows;
  const size_t n = npk_min(walk->tile, axis.stride - column);
  const bool plain_terms = npk_lrn_taps(&job->inner) == 1 && !job->across_blocks;
  size_t staged = begin - npk_min(axis.before, begin);
  size_t newest = 0;
  for (size_t row = begin; row < end; row++) {
    const size_t needed = npk_min(row + axis.after + 1, axis.length);
    const bool fills = plain_terms && staged < needed;  // the kernel makes the last row itself
    for (; staged < needed; staged++) {
      newest = (newest ? newest : npk_lrn_taps(&axis)) - 1;
      if (!fills || staged + 1 < needed) {
        stage_row(job, plane_start + staged * axis.stride, column, n, scratch, ring[newest]);
      }
    }
    npk_lrn_rows rows = {.at = plane_start + row * axis.stride + column,
                         .n = n,
                         .terms = ring + newest,
                         .count = needed - row + npk_min(axis.before, row),
                         .fills = fills,
                         .ahead = (needed - 1 - row) * axis.stride,
                         .next = axis.stride};
    if (job->across_blocks) {
      sum_across_blocks(job, &rows, needed - 1 - row, scratch);
      rows.terms = &scratch;
      rows.count = 1;
    }
    npk_lrn_finish(job, &rows);
  }
}

static void walk_units(void* argument, size_t first, size_t last) {
  const ring_walk* walk = argument;
  const size_t height = walk->rows.length;
  const size_t taps = npk_lrn_taps(&walk->rows);
  _Alignas(64) float scratch[NPK_LRN_SCRATCH];
  float* ring[2 * NPK_LRN_MAX_ACROSS];
  for (size_t j = 0; j < taps; j++) {
    ring[j] = ring[taps + j] = scratch + NPK_LRN_GRANULE + j * walk->pitch;
  }
  float* const spare = scratch + NPK_LRN_GRANULE + taps * walk->pitch;

  // Rows are numbered through all the tiles of all the planes.
  for (size_t row = first * walk->unit_rows; row < last * walk->unit_rows;) {
    const size_t tile = row / height;
    const size_t end = npk_min(height, last * walk->unit_rows - tile * height);
    walk_tile(walk, tile / walk->tiles * height * walk->rows.stride,
              tile % walk->tiles * walk->tile, row % height, end, ring, spare);
    row = tile * height + end;
  }
}

void npk_lrn_walk_ring(const npk_lrn_job* job) {
  ring_walk walk = {.job = job, .rows = job->outer};
  if (job->across_blocks) {
    walk.rows.length = npk_divide_up(job->outer.length, job->block);
    walk.rows.before = npk_divide_up(job->outer.before, job->block);
    walk.rows.after = npk_divide_up(job->outer.after, job->block);
  }
  const size_t width = walk.rows.stride;
  const size_t planes = job->elements / (walk.rows.length * width);
  walk.unit_rows = job->in_place ? walk.rows.length : 1;

  const bool plain_terms = npk_lrn_taps(&job->inner) == 1 && !job->across_blocks;
  const size_t slack = plain_terms ? 0 : NPK_LRN_SLACK;
  const size_t spare = plain_terms ? 0 : MAX_TILE + NPK_LRN_STAGE_HALO + NPK_LRN_SLACK;
  const size_t room =
      (NPK_LRN_SCRATCH - NPK_LRN_GRANULE - spare) / npk_lrn_taps(&walk.rows) - slack;
  const size_t widest = npk_min(MAX_TILE, room - room % NPK_LRN_GRANULE);
  size_t tiles = npk_divide_up(width, widest);
  if (job->in_place && npk_task_count(job->threads, job->elements) > 1) {
    tiles = npk_round_up(tiles, npk_divide_up(job->threads->count, planes));
  }
  const size_t even = npk_divide_up(width, tiles);
  walk.tile = npk_min(widest, npk_round_up(even, even > 128 ? 64 : NPK_LRN_GRANULE));
  walk.tiles = npk_divide_up(width, walk.tile);
  walk.pitch = walk.tile + slack;
  npk_parallel(job->threads, planes * walk.tiles * (walk.rows.length / walk.unit_rows),
               walk.unit_rows * npk_min(walk.tile, width), walk_units, &walk);
}
