// Long rows: a tile of columns goes down the outer axis, with its window's rows of terms in a ring.
// Each term is made once, before its element is overwritten, so it works in place.
#include "operators/lrn/job.h"

enum {
  MAX_TILE = 768,    // keeps the ring and the rows in flight in the first-level cache
  SMALL_TILE = 512,  // for training in one of 32 KiB, as narrower vectors mostly have
  SKEW = 48,
  MIN_SHARE_OF_ROW = 1536,  // threads that write less of a row in place are slower than one
};

typedef struct ring_walk {
  const npk_lrn_job* job;
  npk_lrn_axis rows;  // the outer axis; across blocks, in whole blocks
  bool plain_terms;   // then the kernel that finishes a row also makes its newest terms
  size_t pitch;       // between the rows of the ring
  size_t tile, tiles;
  // Threads share out either the rows of all the planes, or their tiles.
  bool by_rows;
  size_t units, shares;
} ring_walk;

typedef struct tile {
  size_t at, n;  // its part of the first row
  npk_lrn_run runs[NPK_LRN_MAX_WITHIN];
  size_t run_count;
  // The ring's rows twice over, so that from any of them on it lists a window, newest row first.
  float* ring[2 * NPK_LRN_MAX_ACROSS];
  float* scratch;
} tile;

// A run is a pixel near a border, or all the pixels between the borders.
static void find_runs(const npk_lrn_axis* w, size_t column, tile* of) {
  size_t pixel = column / w->stride;
  for (const size_t end = column + of->n; column < end;) {
    const size_t before = npk_min(w->before, pixel);
    const size_t after = npk_min(w->after, w->length - 1 - pixel);
    pixel = before == w->before && after == w->after ? w->length - after : pixel + 1;
    const size_t n = npk_min(pixel * w->stride, end) - column;
    of->runs[of->run_count++] = (npk_lrn_run){n, before * w->stride, before + 1 + after};
    column += n;
  }
}

static void stage_row(const npk_lrn_job* job, const tile* of, size_t at, float* terms) {
  if (of->run_count != 0) {
    NPK_RUN(job->trace, job->terms)(&job->operands, at, of->runs, of->run_count, job->inner.stride,
                                    terms);
    return;
  }
  npk_lrn_stage(job, at, of->n, of->scratch, terms);
  if (job->across_blocks) {
    npk_lrn_clear_padding(job, at, of->n, terms, sizeof(float));
  }
}

// A channel's window meets each block as a window along that block's lanes. The first of the rows
// lies `ahead` blocks after the channel's own.
static void sum_across_blocks(const npk_lrn_job* job, const npk_lrn_rows* rows, size_t ahead,
                              float* sums) {
  const ptrdiff_t block = (ptrdiff_t)job->block;
  for (size_t j = 0; j < rows->count; j++) {
    const ptrdiff_t distance = ((ptrdiff_t)ahead - (ptrdiff_t)j) * block;
    const ptrdiff_t first = -(ptrdiff_t)job->outer.before - distance;
    const ptrdiff_t last = (ptrdiff_t)job->outer.after - distance;
    const npk_lrn_window window = {first > -block ? first : 1 - block,
                                   last < block ? last : block - 1, 1, job->block};
    NPK_RUN(job->trace, job->kernels->window)(&window, 0, rows->n, rows->terms[j], j ? sums : NULL,
                                              sums);
  }
}

static void walk_tile(const ring_walk* walk, const tile* of, size_t begin, size_t end) {
  const npk_lrn_job* job = walk->job;
  const npk_lrn_axis axis = walk->rows;
  npk_lrn_rows rows = {.n = of->n, .next = axis.stride};
  size_t staged = begin - npk_min(axis.before, begin);
  size_t newest = 0;
  for (size_t row = begin; row < end; row++) {
    const size_t needed = npk_min(row + axis.after + 1, axis.length);
    rows.fills = walk->plain_terms && staged < needed;
    for (; staged < needed; staged++) {
      newest = (newest ? newest : npk_lrn_taps(&axis)) - 1;
      if (!rows.fills || staged + 1 < needed) {
        stage_row(job, of, of->at + staged * axis.stride, of->ring[newest]);
      }
    }
    rows.at = of->at + row * axis.stride;
    rows.terms = of->ring + newest;
    rows.count = needed - row + npk_min(axis.before, row);
    rows.ahead = (needed - 1 - row) * axis.stride;
    if (job->across_blocks) {
      sum_across_blocks(job, &rows, needed - 1 - row, of->scratch);
      rows.terms = &of->scratch;
      rows.count = 1;
    }
    npk_lrn_finish(job, &rows);
  }
}

static void place_tile(const ring_walk* walk, size_t plane, size_t number, tile* of) {
  const size_t column = number * walk->tile;
  of->at = plane * walk->rows.length * walk->rows.stride + column;
  of->n = npk_min(walk->tile, walk->rows.stride - column);
  of->run_count = 0;
  if (walk->job->inner.stride >= NPK_LRN_PIXEL_RUN) {
    find_runs(&walk->job->inner, column, of);
  }
}

static size_t first_unit(const ring_walk* walk, size_t share) {
  return walk->units / walk->shares * share + npk_min(share, walk->units % walk->shares);
}

static void walk_shares(void* argument, size_t first, size_t last) {
  const ring_walk* walk = argument;
  const size_t height = walk->rows.length;
  const size_t taps = npk_lrn_taps(&walk->rows);
  _Alignas(64) float scratch[NPK_LRN_SCRATCH];
  tile of = {0};
  of.scratch = scratch + NPK_LRN_GRANULE;  // sum_across_blocks reads before a row
  for (size_t j = 0; j < taps; j++, of.scratch += walk->pitch) {
    of.ring[j] = of.ring[taps + j] = of.scratch;
  }

  const size_t in_plane = walk->by_rows ? height : walk->tiles;
  const size_t end_unit = first_unit(walk, last);
  for (size_t unit = first_unit(walk, first); unit < end_unit;) {
    const size_t plane = unit / in_plane;
    const size_t begin = unit % in_plane;
    const size_t end = npk_min(in_plane, end_unit - plane * in_plane);
    for (size_t i = walk->by_rows ? 0 : begin; i < (walk->by_rows ? walk->tiles : end); i++) {
      place_tile(walk, plane, i, &of);
      walk_tile(walk, &of, walk->by_rows ? begin : 0, walk->by_rows ? end : height);
    }
    unit += end - begin;
  }
}

void npk_lrn_walk_ring(const npk_lrn_job* job) {
  ring_walk walk = {.job = job, .rows = job->outer};
  if (job->across_blocks) {
    walk.rows.length = npk_divide_up(job->outer.length, job->block);
    walk.rows.before = npk_divide_up(job->outer.before, job->block);
    walk.rows.after = npk_divide_up(job->outer.after, job->block);
  }
  walk.plain_terms = npk_lrn_taps(&job->inner) == 1 && !job->across_blocks;
  const size_t slack = walk.plain_terms ? 0 : NPK_LRN_SLACK;
  const size_t spare = walk.plain_terms ? 0 : MAX_TILE + NPK_LRN_STAGE_HALO + NPK_LRN_SLACK;
  const size_t room =
      (NPK_LRN_SCRATCH - NPK_LRN_GRANULE - spare) / npk_lrn_taps(&walk.rows) - slack;
  const bool crowded = job->operands.factor && job->kernels->lanes < 16;
  const size_t widest = npk_min(crowded ? SMALL_TILE : MAX_TILE, room - room % NPK_LRN_GRANULE);

  // Threads that write side by side lose lines to each other's prefetchers. So each takes just one
  // share, and takes whole rows if it can, though it must then make its first windows anew.
  const size_t width = walk.rows.stride;
  const size_t planes = job->elements / (walk.rows.length * width);
  const size_t most = job->in_place ? planes * npk_max(width / MIN_SHARE_OF_ROW, 1) : SIZE_MAX;
  const size_t threads = npk_min(npk_lrn_threads(job), most);
  walk.by_rows =
      !job->in_place && planes * walk.rows.length / threads >= 4 * npk_lrn_taps(&walk.rows);
  const size_t tiles =
      npk_round_up(npk_divide_up(width, widest), walk.by_rows ? 1 : npk_divide_up(threads, planes));
  const size_t even = npk_divide_up(width, tiles);
  walk.tile = npk_min(widest, npk_round_up(even, even > 128 ? NPK_LRN_SLACK : NPK_LRN_GRANULE));
  walk.tiles = npk_divide_up(width, walk.tile);
  // A load waits for a store that is a multiple of a page away, so no two rows should be.
  const bool aliases = (walk.tile + slack) % 256 == 0 && walk.tile + SKEW <= room;
  walk.pitch = walk.tile + slack + (aliases ? SKEW : 0);
  walk.units = planes * (walk.by_rows ? walk.rows.length : walk.tiles);
  walk.shares = npk_min(threads, walk.units);
  npk_parallel(job->threads, walk.shares, npk_divide_up(job->elements, walk.shares), walk_shares,
               &walk);
}
