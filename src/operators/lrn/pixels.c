// A short window across channels that lie along the lanes. A tile of pixels goes through its
// channels range by range: a block of a blocked layout, or as much of NHWC as a chunk holds.
#include <string.h>

#include "operators/lrn/job.h"

enum { CHUNK = 1024 };

typedef struct pixel_walk {
  const npk_lrn_job* job;
  npk_lrn_lanes_slot kernel;
  size_t extent;  // a pixel's channels, with the padding
  size_t range, range_stride, pixel_stride;
  size_t run;  // the pixels that follow each other at that stride
  size_t tile, tiles_in_run;
} pixel_walk;

static void walk_tile(const pixel_walk* walk, size_t at, size_t pixels) {
  const npk_lrn_job* job = walk->job;
  const npk_lrn_axis* axis = &job->outer;
  _Alignas(64) float carry[2 * CHUNK];
  _Alignas(64) float scratch[CHUNK + NPK_LRN_SLACK];
  float* const sums = scratch;
  npk_lrn_lanes lanes = {.pixels = pixels,
                         .stride = walk->pixel_stride,
                         .before = axis->before,
                         .after = axis->after,
                         .ahead = walk->range_stride,
                         .carry = carry};
  npk_lrn_rows rows = {.terms = &sums, .count = 1};
  const bool one_range = walk->range == walk->extent;
  rows.next = one_range ? pixels * walk->pixel_stride : walk->range_stride;
  rows.ahead = one_range ? 0 : walk->range_stride;
  for (size_t c = 0; c < axis->length; c += walk->range, at += walk->range_stride) {
    lanes.at = rows.at = at;
    lanes.channels = npk_min(walk->range, axis->length - c);
    lanes.following = axis->length - c - lanes.channels;
    lanes.first = c == 0;
    const size_t stored = npk_min(walk->range, walk->extent - c);
    rows.n = pixels * stored;
    if (stored - lanes.channels >= job->kernels->lanes) {  // whole vectors of padding get no sums
      memset(sums, 0, rows.n * sizeof(float));
    }
    NPK_RUN(job->trace, walk->kernel)(&job->operands, &lanes, sums);
    npk_lrn_finish(job, &rows);
  }
}

static void walk_tiles(void* argument, size_t begin, size_t end) {
  const pixel_walk* walk = argument;
  size_t run_start = begin / walk->tiles_in_run * walk->run * walk->extent;
  size_t pixel = begin % walk->tiles_in_run * walk->tile;
  for (; begin < end; begin++) {
    walk_tile(walk, run_start + pixel * walk->pixel_stride, npk_min(walk->tile, walk->run - pixel));
    pixel += walk->tile;
    if (pixel >= walk->run) {
      pixel = 0;
      run_start += walk->run * walk->extent;
    }
  }
}

static void walk_fused(void* argument, size_t begin, size_t end) {
  const npk_lrn_job* job = argument;
  const size_t channels = job->outer.length;
  const npk_lrn_lanes lanes = {
      .at = begin * channels, .pixels = end - begin, .stride = channels, .channels = channels};
  NPK_RUN(job->trace, job->kernels->fused)(&job->operands, &lanes, NULL);
}

bool npk_lrn_walk_pixels(const npk_lrn_job* job) {
  const npk_lrn_axis* axis = &job->outer;
  const size_t lanes = job->kernels->lanes;
  const size_t extent = (axis->length + job->block - 1) & ~(job->block - 1);
  const bool contiguous = axis->stride == job->block;
  // With fewer channels, the idle lanes cost more than the stream's masks do.
  const bool fills_lanes = contiguous && 2 * extent >= lanes;
  if (npk_max(axis->before, axis->after) > npk_min(NPK_LRN_LANES_REACH, lanes) ||
      !(job->across_blocks || fills_lanes)) {
    return false;
  }

  const size_t reach = axis->before == axis->after ? axis->before : 0;
  if (reach == 2 && contiguous && job->kernels->fused.run && job->type == NPK_F32 &&
      job->step == NPK_LRN_BETA075 && !job->operands.factor && extent == axis->length &&
      (extent & (lanes - 1)) == 0) {
    npk_parallel(job->threads, job->elements / extent, extent, walk_fused, (void*)job);
    return true;
  }

  pixel_walk walk = {.job = job, .extent = extent};
  walk.range = contiguous ? npk_min(extent, CHUNK) : job->block;
  walk.range_stride = contiguous ? walk.range : axis->stride;
  walk.pixel_stride = contiguous ? extent : job->block;
  const size_t runs = contiguous ? 1 : job->shape.n;
  walk.run = job->shape.h * job->shape.w * (contiguous ? job->shape.n : 1);
  const size_t share = npk_divide_up(walk.run, npk_divide_up(npk_lrn_threads(job), runs));
  walk.tile = npk_min(CHUNK / walk.range, share);
  walk.tiles_in_run = npk_divide_up(walk.run, walk.tile);

  const bool pairs = lanes == 16 && walk.pixel_stride == 8;
  const npk_lrn_lanes_slot* by_reach = job->kernels->slides[job->type][job->backward][pairs];
  walk.kernel = by_reach[by_reach[reach].run ? reach : 0];
  npk_parallel(job->threads, runs * walk.tiles_in_run, walk.tile * extent, walk_tiles, &walk);
  return true;
}
