// A long row from a 16-bit or 8-bit type to the same has kernels of its own for both passes.
#include "operators/softmax/long_rows.h"

enum {
  BLOCK = 8192,            // two of them fit the first-level cache
  CACHED_BYTES = 8 << 20,  // past that, working in y costs more traffic than it saves arithmetic
};

typedef struct pass {
  const npk_long_row* row;
  npk_compact_stage stage;
  npk_compact_row operands;
} pass;

static void run_blocks(void* argument, size_t begin, size_t end) {
  const pass* p = argument;
  const npk_row_job* job = p->row->job;
  NPK_RUN(job->call->trace, job->call->kernels->compact_row[job->x_type][p->stage])
  (&p->operands, begin, end);
}

static void run_pass(npk_long_row* row, npk_compact_stage stage) {
  const bool keeps =
      row->x != row->y && row->length <= CACHED_BYTES / npk_type_size(row->job->y_type);
  pass p = {row,
            stage,
            {row->x, row->y, row->length, row->block, row->job->call->scale, keeps, row->chunk_max,
             row->chunk_sum}};
  npk_run_tasks(row->threads, row->blocks, row->block, run_blocks, &p);
}

bool npk_try_compact_row(npk_long_row* row) {
  const npk_row_job* job = row->job;
  if (job->sum != NPK_SUM_ROUGH || job->x_type != job->y_type || !npk_x_holds_logits(job) ||
      job->max_is_given || row->length < NPK_COMPACT_GRAIN ||
      job->normalizer.numerator > NPK_COMPACT_MOST_TOTAL) {
    return false;
  }
  const size_t blocks = npk_min(npk_divide_up(row->length, BLOCK), NPK_MAX_CHUNKS);
  row->block = npk_round_up(npk_divide_up(row->length, blocks), NPK_COMPACT_GRAIN);
  row->block -= row->block > row->length ? NPK_COMPACT_GRAIN : 0;
  row->chunks = row->blocks = npk_divide_up(row->length, row->block);

  run_pass(row, NPK_COMPACT_SUM);
  npk_merge_chunks(row);
  npk_normalize_long_row(row);
  npk_adjust_long_row(row);
  for (size_t c = 0; c < row->chunks; c++) {
    row->chunk_weight[c] *= row->factor;
  }
  run_pass(row, NPK_COMPACT_WRITE);
  return true;
}
