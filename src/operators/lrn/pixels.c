// A short window across contiguous channels: one kernel does it all, pixel by pixel.
#include "operators/lrn/job.h"

enum { PIXELS_IN_A_UNIT = 8 };  // so that only an image's last unit leaves vectors spare

typedef struct pixel_walk {
  const npk_lrn_job* job;
  npk_lrn_lanes_slot kernel;
  npk_lrn_pixels pixels;
  size_t run, units_in_run;  // a run is as many pixels as follow each other at one stride
} pixel_walk;

static void walk_units(void* argument, size_t begin, size_t end) {
  const pixel_walk* walk = argument;
  const npk_lrn_job* job = walk->job;
  size_t start = begin / walk->units_in_run * job->image_elements;
  for (size_t unit = begin % walk->units_in_run; begin < end; unit = 0) {
    const size_t units = npk_min(end - begin, walk->units_in_run - unit);
    const size_t first = unit * PIXELS_IN_A_UNIT;
    const size_t count = npk_min(units * PIXELS_IN_A_UNIT, walk->run - first);
    const size_t at = start + first * walk->pixels.stride;
    NPK_RUN(job->trace, walk->kernel)(&job->operands, &walk->pixels, at, count);
    begin += units;
    start += job->image_elements;
  }
}

bool npk_lrn_walk_pixels(const npk_lrn_job* job) {
  const npk_lrn_axis* channels = &job->outer;
  const size_t lanes = job->kernels->lanes;
  const size_t extent = npk_round_up(channels->length, job->block);
  const bool contiguous = channels->stride == (job->across_blocks ? job->block : 1);
  const bool short_window =
      npk_max(channels->before, channels->after) <= npk_min(NPK_LRN_LANES_REACH, lanes);
  // Idle lanes soon cost more than the stream's masks do.
  const bool fills_lanes = contiguous && 5 * extent > 3 * npk_round_up(extent, lanes);
  if (!short_window || !(job->across_blocks || fills_lanes)) {
    return false;
  }

  pixel_walk walk = {.job = job};
  walk.pixels = (npk_lrn_pixels){extent, channels->length, extent,         lanes,
                                 lanes,  channels->before, channels->after};
  if (contiguous) {
    walk.run = job->elements / extent;
  } else {
    walk.run = job->shape.h * job->shape.w;
    walk.pixels.stride = walk.pixels.block = job->block;
    walk.pixels.block_stride = channels->stride;
  }
  walk.units_in_run = npk_divide_up(walk.run, PIXELS_IN_A_UNIT);

  const bool pairs = walk.pixels.block < lanes;
  const bool five = channels->before == 2 && channels->after == 2;
  walk.kernel = job->kernels->lanes_by_size[five][pairs][job->type][job->step];
  if (!walk.kernel.run) {
    walk.kernel = job->kernels->lanes_by_size[0][pairs][job->type][job->step];
  }
  const size_t units = (contiguous ? 1 : job->shape.n) * walk.units_in_run;
  npk_parallel(job->threads, units, job->elements / units, walk_units, &walk);
  return true;
}
