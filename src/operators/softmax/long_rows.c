// A long row goes through the pipeline twice, as blocks: once for the totals, and once to write.
// Blocks make up at most NPK_MAX_CHUNKS chunks, which threads may share out, and which are merged
// in order whether they did or not.
#include "operators/softmax/rows.h"

enum { BLOCK = NPK_SCRATCH_FLOATS / 2 };
// A row this short and its result fit the second-level cache, where blocks twice as long pay.
enum { CACHED_FLOATS = 1 << 16 };

typedef struct long_row {
  const npk_row_job* job;
  npk_row_job pass;  // over its blocks
  size_t length;
  const void *x, *mask;
  void* y;
  float mask_scale, max, sum, factor;
  float lowest_max;  // what the blocks of the current pass start their maxima from

  size_t block, blocks, chunk_blocks;
  bool warms_y;  // the first pass fetches y, as it will still be in the cache for the second
  size_t shift;  // makes the first block this much shorter
  float chunk_sum[NPK_MAX_CHUNKS];
  union {
    float chunk_max[NPK_MAX_CHUNKS];
    float chunk_weight[NPK_MAX_CHUNKS];  // once the row's max is known: exp(the chunk's - that)
  };
} long_row;

// One task's share of a pass.
typedef struct block_range {
  long_row* row;
  npk_part chunk;  // so far
} block_range;

static double distance(float max, float row_max, float scale) {
  return max == row_max ? 0 : scale * ((double)max - row_max);
}

npk_part npk_merge_parts(npk_part a, npk_part b, float scale, bool log) {
  const bool b_leads = b.max > a.max || isnan(b.max);
  const npk_part high = b_leads ? b : a;
  const npk_part low = b_leads ? a : b;
  const double below = distance(low.max, high.max, scale);
  const double weight = below < -700 ? 0 : exp(below);  // an underflow would set errno
  return (npk_part){high.max, high.sum + weight * (low.sum + log)};
}

// A short block at either end makes a batch of its own.
static size_t describe_blocks(void* context, size_t first, size_t count, npk_row_batch* batch) {
  const long_row* row = ((const block_range*)context)->row;
  const npk_row_job* job = row->job;
  const size_t begin = npk_max(first * row->block, row->shift) - row->shift;
  batch->length[0] = npk_min((first + 1) * row->block - row->shift, row->length) - begin;
  count = batch->length[0] < row->block ? 1 : npk_min(count, (row->length - begin) / row->block);
  batch->x = npk_element(row->x, job->x_type, begin);
  const bool wants_y = row->pass.write || row->pass.works_in_y || row->warms_y;
  batch->y = wants_y ? npk_element(row->y, job->y_type, begin) : NULL;
  batch->x_stride = batch->y_stride = row->block;
  const bool only_scales = row->pass.works_in_y && row->pass.write;
  for (size_t r = 0; r < count; r++) {
    if (job->mask) {
      batch->mask[r] = npk_element(row->mask, job->mask->type, begin + r * row->block);
      batch->mask_scale[r] = row->mask_scale;
    }
    batch->max[r] = row->lowest_max;
    batch->factor[r] = only_scales ? row->factor * row->chunk_weight[first + r] : row->factor;
  }
  return count;
}

static void fold_into_chunks(void* context, npk_row_totals blocks) {
  block_range* range = context;
  long_row* row = range->row;
  size_t chunk = blocks.first / row->chunk_blocks;
  size_t place = blocks.first % row->chunk_blocks;
  for (size_t r = 0; r < blocks.count; r++) {
    npk_part block = {blocks.max[r], blocks.sum[r]};
    if (row->job->nan_wins_max && isnan(block.sum) && block.max != INFINITY) {
      block.max = NAN;
    }
    const bool log = row->pass.sum == NPK_SUM_LOG;
    range->chunk = place ? npk_merge_parts(range->chunk, block, row->job->call->scale, log) : block;
    row->chunk_max[chunk] = range->chunk.max;
    row->chunk_sum[chunk] = (float)range->chunk.sum;
    if (++place == row->chunk_blocks) {
      place = 0;
      chunk++;
    }
  }
}

static void run_blocks(void* context, size_t begin, size_t end) {
  block_range range = {.row = context};
  npk_row_job pass = range.row->pass;
  pass.context = &range;
  npk_run_pipeline(&pass, begin, end);
}

static void run_chunks(void* context, size_t begin, size_t end) {
  const long_row* row = context;
  run_blocks(context, begin * row->chunk_blocks, npk_min(end * row->chunk_blocks, row->blocks));
}

// Returns the chunk that holds the row's max, and in *others the weighted sum of the rest.
static size_t weigh_chunks(long_row* row, size_t chunks, double* others) {
  const npk_call* call = row->job->call;
  const float* max = row->chunk_max;
  float* weight = row->chunk_weight;
  size_t top = 0;
  for (size_t c = 1; c < chunks; c++) {
    top = max[c] > max[top] || isnan(max[c]) ? c : top;
  }
  row->max = max[top];
  for (size_t c = 0; c < chunks; c++) {
    weight[c] = (float)distance(max[c], row->max, call->scale);
  }
  NPK_RUN(call->trace, call->kernels->exp)(chunks, weight, weight);
  *others = 0;
  for (size_t c = 0; c < chunks; c++) {
    *others += c == top ? 0 : (double)weight[c] * row->chunk_sum[c];
  }
  return top;
}

// The plain sum mostly does. In two cases, chunks are added up again as NPK_SUM_LOG does it.
static float log_of_sum(long_row* row, size_t chunks, size_t top, double others) {
  double rest = others + row->chunk_sum[top] - 1;
  row->pass.sum = NPK_SUM_LOG;
  if (rest < 0.5) {  // that subtraction cancelled
    run_chunks(row, top, top + 1);
    rest = others + row->chunk_sum[top];
  } else if (row->max == INFINITY) {  // only that sum tells +inf from NaN
    run_chunks(row, 0, chunks);
    rest = 0;
    for (size_t c = 0; c < chunks; c++) {
      rest += isnan(row->chunk_sum[c]) ? NAN : 0;
    }
  }
  return rest < 0 ? -INFINITY : (float)log1p(rest);
}

static void add_up(long_row* row, const npk_threads* threads) {
  const npk_row_job* job = row->job;
  const size_t chunks = npk_divide_up(row->blocks, row->chunk_blocks);
  row->pass.write = NPK_WRITE_NONE;
  if (!row->pass.works_in_y) {
    row->pass.sum = job->rough_sum_will_do ? NPK_SUM_ROUGH : NPK_SUM_PLAIN;
  }
  row->pass.adjust = job->nan_wins_max ? fold_into_chunks : NULL;
  row->pass.done = job->nan_wins_max ? NULL : fold_into_chunks;
  npk_run_tasks(threads, chunks, row->chunk_blocks * row->block, run_chunks, row);

  double others = 0;
  const size_t top = weigh_chunks(row, chunks, &others);
  row->sum = (float)(others + row->chunk_sum[top]);
  row->factor = job->sum == NPK_SUM_LOG ? log_of_sum(row, chunks, top, others)
                                        : npk_row_factor(job->normalizer, row->sum, row->factor);
}

static void write_blocks(long_row* row, const npk_threads* threads) {
  const npk_row_job* job = row->job;
  npk_row_job* pass = &row->pass;
  const bool streams = job->write == NPK_WRITE_STREAM || job->write == NPK_WRITE_LOG_STREAM;
  row->lowest_max = row->max;
  pass->adjust = pass->done = NULL;
  pass->nan_wins_max = false;
  pass->reading = NPK_READS_NOTHING;
  pass->sum = NPK_SUM_NONE;
  pass->write = job->write;
  if (pass->works_in_y) {
    pass->write = NPK_WRITE_F32;
  } else if (job->sum == NPK_SUM_LOG) {
    pass->reading = NPK_READS_LOGITS;
  } else if (npk_x_holds_logits(job) && job->x_type == job->y_type) {
    pass->write = streams ? NPK_WRITE_EXP_STREAM : NPK_WRITE_EXP_F32 + job->y_type;
  } else {
    pass->reading = NPK_READS_ALL;
    pass->sum = NPK_SUM_EXP;
  }
  if (streams && !pass->works_in_y) {
    row->shift = (uintptr_t)row->y / sizeof(float) % NPK_LINE_FLOATS;
  }
  npk_run_tasks(threads, npk_divide_up(row->length + row->shift, row->block), row->block,
                run_blocks, row);
}

// Not inlined, so that this batch is off the stack before the pipeline's is on it.
NPK_NOINLINE static void locate(long_row* row, size_t index) {
  const npk_row_job* job = row->job;
  npk_row_batch batch;
  batch.ragged = false;
  batch.begin[0] = 0;
  job->describe(job->context, index, 1, &batch);
  row->length = batch.length[0];
  row->x = npk_element(batch.x, job->x_type, batch.begin[0]);
  row->y = batch.y ? npk_element(batch.y, job->y_type, batch.begin[0]) : NULL;
  row->mask = job->mask ? batch.mask[0] : NULL;
  row->mask_scale = job->mask ? batch.mask_scale[0] : 0;
  row->max = row->lowest_max = batch.max[0];
  row->factor = batch.factor[0];
}

void npk_run_long_row(const void* argument, size_t index, const npk_threads* threads) {
  const npk_row_job* job = argument;
  long_row row;
  row.job = job;
  locate(&row, index);
  // Storing the exponentials beats computing them twice while y stays in the cache, and on narrow
  // vectors even beyond. Each block then has a max of its own to keep, so it must be a chunk.
  const bool stores =
      job->sum == NPK_SUM_EXP && job->write && job->y_type == NPK_F32 && !job->max_is_given &&
      (row.length <= (size_t)NPK_MAX_CHUNKS * BLOCK || job->call->kernels->lanes <= 4);
  const size_t chunk = npk_round_up(npk_divide_up(npk_max(row.length, 1), NPK_MAX_CHUNKS), BLOCK);
  row.block = stores ? chunk * (row.length <= CACHED_FLOATS ? 2 : 1) : BLOCK;
  row.blocks = npk_max(npk_divide_up(row.length, row.block), 1);
  row.chunk_blocks = npk_divide_up(chunk, row.block);
  row.shift = 0;
  row.warms_y = job->write == NPK_WRITE_LOG_F32 && row.chunk_blocks == 1;

  row.pass = *job;
  row.pass.length = row.block;
  row.pass.describe = describe_blocks;
  row.pass.normalizer.numerator = 0;
  row.pass.works_in_y = stores;

  const npk_row_totals totals = {index, 1, &row.max, &row.sum, &row.factor};
  if (!job->max_is_given) {
    add_up(&row, threads);
  }
  if (job->adjust) {
    job->adjust(job->context, totals);
  }
  if (job->write) {
    write_blocks(&row, threads);
  }
  if (job->done) {
    job->done(job->context, totals);
  }
}
