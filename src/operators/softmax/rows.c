// Rows that fit the stack go straight through the pipeline. A longer one goes through it twice, as
// blocks: once for the totals, and once to write. Blocks make up at most NPK_MAX_CHUNKS chunks,
// which threads may share out, and which are merged in order whether they did or not.
#include "operators/softmax/rows.h"

enum {
  BLOCK = 2048,
  STREAMED_FLOATS = 4 << 20,  // a result this large would only push itself out of the cache
};

typedef struct long_row {
  const npk_row_job* job;
  npk_row_job pass;     // over its blocks
  npk_row_group whole;  // the row itself
  size_t blocks, chunk_blocks;
  size_t shift;  // makes the first block this much shorter
  bool own_max;  // each block's exponentials are relative to its own max
  float max[NPK_MAX_CHUNKS];
  double sum[NPK_MAX_CHUNKS];
} long_row;

static double weight(float max, float row_max, float scale) {
  const double distance = max == row_max ? 0 : scale * ((double)max - row_max);
  return distance < -700 ? 0 : exp(distance);  // an underflow would set errno
}

npk_totals npk_merge_totals(npk_totals a, npk_totals b, float scale, bool log) {
  const bool b_leads = b.max > a.max || isnan(b.max);
  const npk_totals high = b_leads ? b : a;
  const npk_totals low = b_leads ? a : b;
  return (npk_totals){high.max, high.sum + weight(low.max, high.max, scale) * (low.sum + log)};
}

static void describe_blocks(const void* context, size_t first, npk_row_group* group) {
  const long_row* row = context;
  const npk_row_job* job = row->job;
  const npk_row* whole = &row->whole.rows[0];
  for (size_t r = 0; r < group->count; r++) {
    const size_t begin = npk_max((first + r) * BLOCK, row->shift) - row->shift;
    npk_row* block = &group->rows[r];
    block->n = npk_min((first + r + 1) * BLOCK - row->shift, whole->n) - begin;
    block->x = npk_element(whole->x, job->x_type, begin * job->x_step);
    block->y = whole->y ? npk_element(whole->y, job->y_type, begin * job->y_step) : NULL;
    if (job->mask) {
      block->mask = npk_element(whole->mask, job->mask->type, begin);
      group->mask_scale[r] = row->whole.mask_scale[0];
    }
    group->max[r] = row->whole.max[0];
  }
}

static void merge_into_chunks(const void* context, size_t first, npk_row_group* group) {
  long_row* row = (long_row*)context;
  const npk_row_job* job = row->job;
  for (size_t r = 0; r < group->count; r++) {
    const size_t chunk = (first + r) / row->chunk_blocks;
    npk_totals totals = {group->max[r], group->sum[r]};
    if (job->nan_wins_max && isnan(totals.sum) && totals.max != INFINITY) {
      totals.max = NAN;
    }
    if ((first + r) % row->chunk_blocks != 0) {
      totals = npk_merge_totals((npk_totals){row->max[chunk], row->sum[chunk]}, totals,
                                job->call->scale, job->sum == NPK_SUM_LOG);
    }
    row->max[chunk] = totals.max;
    row->sum[chunk] = totals.sum;
  }
}

static void add_up_chunks(void* context, size_t begin, size_t end) {
  long_row* row = context;
  npk_run_pipeline(&row->pass, begin * row->chunk_blocks,
                   npk_min(end * row->chunk_blocks, row->blocks));
}

static void add_up(long_row* row, const npk_threads* threads) {
  const bool log = row->job->sum == NPK_SUM_LOG;
  const size_t chunks = npk_divide_up(row->blocks, row->chunk_blocks);
  row->pass.write = NPK_WRITE_NONE;
  row->pass.describe = describe_blocks;
  row->pass.finish = merge_into_chunks;
  npk_run_tasks(threads, chunks, row->chunk_blocks * BLOCK, add_up_chunks, row);

  npk_totals totals = {row->whole.max[0], log ? -1 : 0};
  for (size_t chunk = 0; chunk < chunks; chunk++) {
    const npk_totals part = {row->max[chunk], row->sum[chunk]};
    totals = chunk ? npk_merge_totals(totals, part, row->job->call->scale, log) : part;
  }
  row->whole.max[0] = totals.max;
  row->whole.sum[0] = (float)totals.sum;
}

static void describe_blocks_to_write(const void* context, size_t first, npk_row_group* group) {
  const long_row* row = context;
  describe_blocks(context, first, group);
  for (size_t r = 0; r < group->count; r++) {
    double factor = row->whole.factor[0];
    if (row->own_max) {
      group->max[r] = row->max[first + r];
      factor *= weight(group->max[r], row->whole.max[0], row->job->call->scale);
    }
    group->factor[r] = (float)factor;
  }
}

static void write_blocks(long_row* row, const npk_threads* threads) {
  const npk_row_job* job = row->job;
  npk_row_job* pass = &row->pass;
  pass->write = job->write;
  pass->describe = describe_blocks_to_write;
  pass->finish = NULL;
  pass->nan_wins_max = false;
  if (pass->keeps_in_y) {
    pass->reading = NPK_READS_NOTHING;
    pass->sum = NPK_SUM_NONE;
    pass->write = NPK_WRITE_F32;
  } else if (job->sum == NPK_SUM_LOG) {
    pass->reading = NPK_READS_LOGITS;
    pass->sum = NPK_SUM_NONE;
  }
  if (!row->own_max && job->y_step == 1) {  // whole cache lines, which streaming stores need
    row->shift = (uintptr_t)row->whole.rows[0].y % 64 / npk_type_size(job->y_type);
  }
  const size_t blocks = npk_divide_up(row->whole.rows[0].n + row->shift, BLOCK);
  npk_run_tasks(threads, blocks, BLOCK, npk_run_pipeline, pass);
}

static void run_long_row(const void* argument, size_t index, const npk_threads* threads) {
  const npk_row_job* job = argument;
  long_row row;
  row.job = job;
  row.whole.count = 1;
  job->describe(job->context, index, &row.whole);
  row.blocks = npk_divide_up(row.whole.rows[0].n, BLOCK);
  row.chunk_blocks = npk_max(npk_divide_up(row.blocks, NPK_MAX_CHUNKS), 1);
  row.shift = 0;
  row.own_max = row.chunk_blocks == 1 && job->sum == NPK_SUM_EXP && !job->max_is_given;

  row.pass = *job;
  row.pass.length = BLOCK;
  row.pass.context = &row;
  row.pass.written = NULL;
  // Storing the exponentials beats computing them twice, while y stays in the cache.
  row.pass.keeps_in_y =
      row.own_max && job->write != NPK_WRITE_NONE && job->y_type == NPK_F32 && job->y_step == 1;

  if (!job->max_is_given) {
    add_up(&row, threads);
  }
  job->finish(job->context, index, &row.whole);
  if (job->write != NPK_WRITE_NONE && row.blocks != 0) {
    write_blocks(&row, threads);
  }
  if (job->written) {
    job->written(job->context, index, &row.whole);
  }
}

npk_write npk_write_stage(npk_type type, bool log, size_t elements, size_t y_step) {
  if (y_step != 1) {  // converted as they are scattered
    return log ? NPK_WRITE_LOG_F32 : NPK_WRITE_F32;
  }
  if (type == NPK_F32 && elements >= STREAMED_FLOATS) {
    return log ? NPK_WRITE_LOG_STREAM : NPK_WRITE_STREAM;
  }
  return (npk_write)((log ? NPK_WRITE_LOG_F32 : NPK_WRITE_F32) + type);
}

void npk_run_rows(npk_row_job* job, size_t rows) {
  if (job->length <= NPK_SCRATCH_FLOATS) {
    npk_run_tasks(job->call->threads, rows, job->length, npk_run_pipeline, job);
  } else {
    npk_run_long_rows(job->call->threads, rows, job->length, run_long_row, job);
  }
}
