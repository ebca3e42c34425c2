// Moves groups of rows through the three stages, so that each turn reads one group, sums the one
// before, and writes the one before that.
#include <stdalign.h>
#include <string.h>

#include "operators/softmax/rows.h"

// A group is as much as leaves the three stages' data in the first-level cache.
enum { GROUP_FLOATS = 2048 };

typedef struct pipeline {
  const npk_row_job* job;
  npk_read reads[3];  // in order: the type, the cap, the mask
  size_t read_count;
  bool staged;  // the logits are on the stack, not in x
  size_t pitch, group_rows;
  float* buffers[2];  // for even and odd groups
} pipeline;

static npk_read mask_stage(npk_type type) {
  return type == NPK_BOOL ? NPK_READ_MASK_BOOL : (npk_read)(NPK_READ_MASK_F32 + type);
}

static void plan_reads(pipeline* p) {
  const npk_row_job* job = p->job;
  if (job->reading == NPK_READS_NOTHING) {
    p->reads[0] = NPK_READ_NONE;
    p->read_count = 1;
    p->staged = false;
    return;
  }
  const bool gathers = job->x_step != 1;  // which also converts and multiplies
  const bool only_multiplies = job->call->read_factor != 1 && job->cap == 0 && !job->mask;
  p->read_count = 0;
  if (!gathers && (job->x_type != NPK_F32 || only_multiplies)) {
    p->reads[p->read_count++] = (npk_read)(NPK_READ_F32 + job->x_type);
  }
  if (job->cap != 0) {
    p->reads[p->read_count++] = NPK_READ_CAP;
  }
  if (job->mask) {
    p->reads[p->read_count++] = mask_stage(job->mask->type);
  }
  p->staged = gathers || p->read_count != 0;
  if (p->read_count == 0) {
    p->reads[p->read_count++] = job->reading == NPK_READS_ALL ? NPK_READ_MAX : NPK_READ_NONE;
  }
}

static void start_group(const pipeline* p, npk_row_group* group, size_t first, size_t count,
                        float* buffer) {
  const npk_row_job* job = p->job;
  group->count = count;
  job->describe(job->context, first, group);
  for (size_t r = 0; r < count; r++, buffer += p->pitch) {
    npk_row* row = &group->rows[r];
    row->logits = p->staged ? buffer : (float*)row->x;
    row->kept = job->keeps_in_y ? row->y : buffer;
  }
  for (size_t r = count; r < p->group_rows; r++) {  // a fused kernel takes equal groups
    group->rows[r] = (npk_row){0};
    group->max[r] = group->mask_scale[r] = group->factor[r] = 0;
  }
}

static void run_stage(const pipeline* p, const npk_row_stages* stages, npk_read read, npk_sum sum,
                      npk_write write) {
  NPK_RUN(p->job->call->trace, p->job->call->kernels->rows[read][sum][write])(stages);
}

static void read_alone(const pipeline* p, npk_row_stages stages) {
  const npk_row_job* job = p->job;
  npk_row_group* group = stages.read;
  for (size_t r = 0; p->staged && job->x_step != 1 && r < group->count; r++) {
    const npk_row* row = &group->rows[r];
    npk_gather(job->call, job->x_type, row->n, row->x, job->x_step, row->logits);
  }
  // Each later step works on the logits so far, and only the last one's maximum counts.
  for (size_t step = 0; step + 1 < p->read_count; step++) {
    float lowest[NPK_GROUP_ROWS];
    memcpy(lowest, group->max, sizeof lowest);
    run_stage(p, &stages, p->reads[step], NPK_SUM_NONE, NPK_WRITE_NONE);
    memcpy(group->max, lowest, sizeof lowest);
    stages.read_factor = 1;
    for (size_t r = 0; r < group->count; r++) {
      group->rows[r].x = group->rows[r].logits;
    }
  }
  if (p->reads[p->read_count - 1] != NPK_READ_NONE) {
    run_stage(p, &stages, p->reads[p->read_count - 1], NPK_SUM_NONE, NPK_WRITE_NONE);
  }
}

static void write_scattered(const pipeline* p, const npk_row_stages* stages) {
  const npk_row_job* job = p->job;
  npk_row_group* group = stages->write;
  void* targets[NPK_GROUP_ROWS];
  for (size_t r = 0; r < group->count; r++) {
    targets[r] = group->rows[r].y;
    group->rows[r].y = group->rows[r].kept;
  }
  run_stage(p, stages, NPK_READ_NONE, NPK_SUM_NONE, job->write);
  for (size_t r = 0; r < group->count; r++) {
    const npk_row* row = &group->rows[r];
    npk_scatter(job->call, job->y_type, row->n, row->kept, targets[r], job->y_step, 1.0f);
  }
}

static void run_turn(const pipeline* p, const npk_row_stages* stages) {
  const npk_row_job* job = p->job;
  const npk_read read = stages->read ? p->reads[0] : NPK_READ_NONE;
  const npk_sum sum = stages->sum ? job->sum : NPK_SUM_NONE;
  const npk_write write = stages->write ? job->write : NPK_WRITE_NONE;
  const bool simple = p->read_count == 1 && job->x_step == 1 && job->y_step == 1;
  if (simple && job->call->kernels->rows[read][sum][write].run) {
    run_stage(p, stages, read, sum, write);
    return;
  }
  if (write != NPK_WRITE_NONE && job->y_step != 1) {
    write_scattered(p, stages);
  } else if (write != NPK_WRITE_NONE) {
    run_stage(p, stages, NPK_READ_NONE, NPK_SUM_NONE, write);
  }
  if (sum != NPK_SUM_NONE) {
    run_stage(p, stages, NPK_READ_NONE, sum, NPK_WRITE_NONE);
  }
  if (stages->read) {
    read_alone(p, *stages);
  }
}

// Both +inf and NaN make the sum NaN, and only the logits tell them apart.
static void let_nan_win_max(npk_row_group* group) {
  for (size_t r = 0; r < group->count; r++) {
    for (size_t i = 0; group->max[r] == INFINITY && i < group->rows[r].n; i++) {
      if (isnan(group->rows[r].logits[i])) {
        group->max[r] = NAN;
      }
    }
  }
}

static void run_groups(const pipeline* p, size_t begin, size_t end) {
  const npk_row_job* job = p->job;
  npk_row_group groups[3];
  npk_row_stages stages = {.count = p->group_rows,
                           .read_factor = job->call->read_factor,
                           .cap = job->cap,
                           .scale = job->call->scale};
  for (size_t turn = 0, first = begin; first < end || stages.read || stages.sum;
       turn++, first += p->group_rows) {
    stages.write = stages.sum;
    stages.sum = stages.read;
    stages.read = first < end ? &groups[turn % 3] : NULL;
    if (stages.read) {
      start_group(p, stages.read, first, npk_min(p->group_rows, end - first), p->buffers[turn % 2]);
    }
    run_turn(p, &stages);
    if (stages.read && job->nan_wins_max) {
      let_nan_win_max(stages.read);
    }
    if (stages.sum && job->finish) {
      job->finish(job->context, first - p->group_rows, stages.sum);
    }
    if (stages.write && job->written) {
      job->written(job->context, first - 2 * p->group_rows, stages.write);
    }
  }
}

void npk_run_pipeline(void* job, size_t begin, size_t end) {
  alignas(64) float scratch[NPK_SCRATCH_FLOATS];
  pipeline p;
  p.job = job;
  plan_reads(&p);
  p.pitch = npk_round_up(npk_max(p.job->length, 1), NPK_LINE_FLOATS);
  p.group_rows = npk_min(npk_min(end - begin, NPK_GROUP_ROWS), npk_max(GROUP_FLOATS / p.pitch, 1));

  // Staged logits wait two turns to be written, so groups take turns in two halves of the scratch.
  // Rows too long for a half go through one at a time.
  const bool waits = p.staged && p.job->write != NPK_WRITE_NONE;
  const bool fits_half = p.pitch <= NPK_SCRATCH_FLOATS / 2;
  p.buffers[0] = scratch;
  p.buffers[1] = waits && fits_half ? scratch + NPK_SCRATCH_FLOATS / 2 : scratch;
  const size_t together = waits && !fits_half ? 1 : end - begin;
  for (size_t first = begin; first < end; first += together) {
    run_groups(&p, first, first + together);
  }
}
