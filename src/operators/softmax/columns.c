// Every operator down the columns of a tensor. Too few columns to fill vectors get more:
//   a small [axis, inner] slab is transposed with its fellows, so that the slabs become columns;
//   a long narrow axis is folded, so that several of its rows lie side by side as one.
#include <float.h>
#include <stdalign.h>
#include <string.h>

#include "operators/softmax/tensor.h"

enum {
  STAGED_TILE_WIDTH = 256,
  CACHED_FLOATS = 1 << 18,
  NARROW_WIDTH = 128,
  FOLDED_WIDTH = 64,
  MIN_TRANSPOSED_SLABS = 4,
};

typedef struct plan {
  const npk_tensor_job* job;
  size_t capacity;  // of the stack buffer for each input, in floats
  size_t tile_width, tiles;
  size_t fold;
  bool staged;  // through the stack
} plan;

static size_t output_rows(const npk_tensor_job* job, size_t rows) {
  return job->op == NPK_OP_LOGSUMEXP ? 1 : rows;
}

static void run_kernel(const npk_tensor_job* job, npk_column_stage stage,
                       const npk_column_tile* tile) {
  npk_op op = job->op;
  if (stage == NPK_STAGE_MAX) {
    op = NPK_OP_SOFTMAX;
  } else if (stage == NPK_STAGE_SUM && op == NPK_OP_LOGSUMEXP) {
    op = NPK_OP_LOG;
  }
  NPK_RUN(job->call.trace, job->call.kernels->columns[op][stage])(tile);
}

// Points a tile at the stack buffer, where the result replaces the last input.
static void use_buffer(const plan* p, npk_column_tile* tile, float* buffer, size_t stride) {
  tile->x = buffer;
  tile->dy = tile->y = npk_is_backward(p->job->op) ? buffer + p->capacity : buffer;
  tile->x_stride = tile->y_stride = stride;
}

// Moves `slabs` slabs between a tensor and an [axis, inner, slabs] buffer.
static void transpose_slabs(const npk_tensor_job* job, const npk_view* view, size_t first,
                            size_t slabs, const float* buffer) {
  const npk_call* call = &job->call;
  const bool out = view == &job->y;
  const size_t axis = out ? output_rows(job, job->axis) : job->axis;
  const size_t rows_at_once = view->axis_stride == job->inner ? axis : 1;
  const size_t n = rows_at_once * job->inner;
  for (size_t row = 0; row < axis; row += rows_at_once, buffer += n * slabs) {
    void* data = npk_at(view, first, row, 0);
    if (out) {
      NPK_RUN(call->trace, call->kernels->transpose[NPK_F32][view->type])
      (&(npk_block_copy){n, slabs, buffer, slabs, data, view->outer_stride, job->output_factor});
    } else {
      NPK_RUN(call->trace, call->kernels->transpose[view->type][NPK_F32])
      (&(npk_block_copy){slabs, n, data, view->outer_stride, (float*)buffer, slabs,
                         call->read_factor});
    }
  }
}

static void run_transposed(void* argument, size_t begin, size_t end) {
  const plan* p = argument;
  const npk_tensor_job* job = p->job;
  alignas(64) float buffer[NPK_SCRATCH_FLOATS];
  const size_t batch = p->capacity / (job->axis * job->inner * NPK_LINE_FLOATS) * NPK_LINE_FLOATS;
  for (size_t first = begin; first < end; first += batch) {
    const size_t slabs = npk_min(batch, end - first);
    npk_column_tile tile = {.rows = job->axis, .width = job->inner * slabs};
    tile.scale = job->call.scale;
    use_buffer(p, &tile, buffer, tile.width);
    transpose_slabs(job, &job->x, first, slabs, tile.x);
    if (npk_is_backward(job->op)) {
      transpose_slabs(job, &job->dy, first, slabs, tile.dy);
    }
    run_kernel(job, NPK_STAGE_WHOLE, &tile);
    transpose_slabs(job, &job->y, first, slabs, tile.y);
  }
}

// Runs a stage on a dense tile with each `fold` rows as one, and then on the rows left over.
static void run_folded(const npk_tensor_job* job, npk_column_stage stage, npk_column_tile tile,
                       size_t fold) {
  const size_t left_over = tile.rows % fold * tile.width;
  tile.rows /= fold;
  tile.x_stride = tile.y_stride = tile.width *= fold;
  run_kernel(job, stage, &tile);
  if (left_over != 0) {
    const size_t done = tile.rows * tile.width;
    tile.x += done;
    tile.dy += done;
    tile.y += stage >= NPK_STAGE_WRITE ? done : 0;
    tile.rows = 1;
    tile.width = left_over;
    run_kernel(job, stage, &tile);
  }
}

// Wide rows are far apart, and the cache holds and the prefetcher follows only a few at once.
static size_t band_rows(const npk_tensor_job* job, npk_column_stage stage) {
  if (job->inner <= NARROW_WIDTH) {
    return 16;
  }
  return stage == NPK_STAGE_SUM || stage == NPK_STAGE_KEEP ? 4 : 2;
}

// The columns of one tile, all the way down the axis.
typedef struct strip {
  size_t outer, column;
  npk_column_tile tile;
  float* buffer;
} strip;

static void run_stage(const plan* p, const strip* s, npk_column_stage stage) {
  const npk_tensor_job* job = p->job;
  const npk_call* call = &job->call;
  const bool backward = npk_is_backward(job->op);
  const bool writes = stage == NPK_STAGE_WHOLE || stage == NPK_STAGE_WRITE;
  const size_t axis = stage == NPK_STAGE_WRITE ? output_rows(job, job->axis) : job->axis;
  npk_column_tile tile = s->tile;
  const size_t width = tile.width;
  tile.band = band_rows(job, stage);
  const size_t run = tile.band * p->fold;
  const size_t step =
      p->staged && stage != NPK_STAGE_WHOLE ? p->capacity / (run * width) * run : axis;

  for (size_t row = 0; row < axis; row += step) {
    tile.rows = npk_min(step, axis - row);
    tile.x = npk_at(&job->x, s->outer, row, s->column);
    tile.dy = backward ? npk_at(&job->dy, s->outer, row, s->column) : tile.x;
    tile.y = npk_at(&job->y, s->outer, writes ? row : 0, s->column);
    const npk_column_tile caller = tile;
    if (p->staged) {
      use_buffer(p, &tile, s->buffer, width);
      npk_convert(call, job->x.type, NPK_F32,
                  (npk_block_copy){tile.rows, width, caller.x, caller.x_stride, s->buffer, width,
                                   call->read_factor});
    }
    if (p->staged && backward) {
      npk_convert(call, job->x.type, NPK_F32,
                  (npk_block_copy){tile.rows, width, caller.dy, caller.x_stride, tile.y, width, 1});
    }
    if (p->fold > 1) {
      run_folded(job, stage, tile, p->fold);
    } else {
      run_kernel(job, stage, &tile);
    }
    if (p->staged && writes) {
      npk_convert(call, NPK_F32, job->y.type,
                  (npk_block_copy){output_rows(job, tile.rows), width, tile.y, width, caller.y,
                                   caller.y_stride, job->output_factor});
    }
    tile = caller;
  }
}

// These two combine the totals of the `fold` parts of each column, and give each part the result.
static void unfold_max(const npk_column_tile* tile, size_t fold) {
  for (size_t column = 0; column < tile->width; column++) {
    float max = -FLT_MAX;
    for (size_t i = column; i < fold * tile->width; i += tile->width) {
      max = tile->max[i] > max ? tile->max[i] : max;
    }
    for (size_t i = column; i < fold * tile->width; i += tile->width) {
      tile->max[i] = max;
    }
  }
}

static void unfold_sums(const npk_column_tile* tile, size_t fold) {
  for (size_t column = 0; column < tile->width; column++) {
    double sum = 0;
    float ties = 0;
    for (size_t i = column; i < fold * tile->width; i += tile->width) {
      sum += (double)tile->sum[i] + tile->lost[i];
      ties += tile->ties[i];
    }
    for (size_t i = column; i < fold * tile->width; i += tile->width) {
      tile->sum[i] = (float)sum;
      tile->lost[i] = 0;
      tile->ties[i] = ties;
    }
  }
}

static void run_long_axis(const plan* p, strip* s, float* totals) {
  npk_column_tile* tile = &s->tile;
  const size_t pitch = npk_round_up(tile->width * p->fold, NPK_LINE_FLOATS);
  tile->max = totals;
  tile->sum = totals + pitch;
  tile->lost = totals + 2 * pitch;
  tile->ties = totals + 3 * pitch;
  memset(tile->sum, 0, 3 * pitch * sizeof(float));
  if (!npk_is_backward(p->job->op)) {
    for (size_t i = 0; i < pitch; i++) {
      tile->max[i] = -FLT_MAX;
    }
    run_stage(p, s, NPK_STAGE_MAX);
    if (p->fold > 1) {
      unfold_max(tile, p->fold);
    }
  }
  // Storing the exponentials beats computing them twice, while the strip stays in the cache.
  const npk_tensor_job* job = p->job;
  const bool keeps =
      job->op == NPK_OP_SOFTMAX && !p->staged && job->axis * tile->width <= CACHED_FLOATS;
  run_stage(p, s, keeps ? NPK_STAGE_KEEP : NPK_STAGE_SUM);
  if (p->fold > 1) {
    unfold_sums(tile, p->fold);
  }
  run_stage(p, s, keeps ? NPK_STAGE_SCALE : NPK_STAGE_WRITE);
}

static void run_strips(void* argument, size_t begin, size_t end) {
  const plan* p = argument;
  const npk_tensor_job* job = p->job;
  // The totals of a staged tile follow the buffer; those of a direct one take its place.
  alignas(64) float scratch[NPK_SCRATCH_FLOATS + 4 * STAGED_TILE_WIDTH];
  strip s = {.outer = begin / p->tiles, .column = begin % p->tiles * p->tile_width};
  s.buffer = scratch;
  s.tile.kept = p->staged ? NULL : scratch;
  s.tile.x_stride = job->x.axis_stride;
  s.tile.y_stride = job->y.axis_stride;
  s.tile.scale = job->call.scale;
  for (size_t unit = begin; unit < end; unit++) {
    s.tile.width = npk_min(p->tile_width, job->inner - s.column);
    if (job->axis <= NPK_WHOLE_ROWS) {
      run_stage(p, &s, NPK_STAGE_WHOLE);
    } else {
      run_long_axis(p, &s, p->staged ? scratch + NPK_SCRATCH_FLOATS : scratch);
    }
    s.column += p->tile_width;
    if (s.column >= job->inner) {
      s.column = 0;
      s.outer++;
    }
  }
}

static size_t widest_tile(const plan* p) {
  const npk_tensor_job* job = p->job;
  if (!p->staged) {
    return NPK_TILE_WIDTH;
  }
  const size_t fitting = p->capacity / (job->axis * NPK_LINE_FLOATS) * NPK_LINE_FLOATS;
  return job->axis <= NPK_WHOLE_ROWS ? fitting : STAGED_TILE_WIDTH;
}

void npk_run_columns(npk_tensor_job* job) {
  plan p = {.job = job, .fold = 1};
  p.capacity = npk_is_backward(job->op) ? NPK_SCRATCH_FLOATS / 2 : NPK_SCRATCH_FLOATS;
  const size_t slab = npk_size_multiply(job->axis, job->inner);
  const bool whole = job->axis <= NPK_WHOLE_ROWS;
  if (whole && job->outer >= MIN_TRANSPOSED_SLABS && slab <= p.capacity / NPK_LINE_FLOATS) {
    npk_run_tasks(job->call.threads, job->outer, slab, run_transposed, &p);
    return;
  }

  if (!whole && job->inner <= FOLDED_WIDTH / 2) {
    p.fold = FOLDED_WIDTH / job->inner;
  }
  p.staged = !npk_is_plain_f32(job) || (p.fold > 1 && !npk_has_contiguous_rows(job));
  p.tiles = npk_divide_up(job->inner, widest_tile(&p));
  if (p.fold == 1) {
    const size_t tasks = npk_task_count(job->call.threads, npk_size_multiply(job->outer, slab));
    const size_t threads = tasks > 1 ? npk_min(tasks, job->call.threads->count) : 1;
    p.tiles = npk_round_up(p.tiles, npk_divide_up(threads, job->outer));
  }
  p.tile_width = npk_round_up(npk_divide_up(job->inner, p.tiles), NPK_LINE_FLOATS);
  p.tiles = npk_divide_up(job->inner, p.tile_width);
  npk_run_tasks(job->call.threads, job->outer * p.tiles, npk_divide_up(slab, p.tiles), run_strips,
                &p);
}
