// A way round the pipeline for attention and pieces on very short rows, which converts x and y a
// batch at a time.
#include <stdalign.h>

#include "operators/softmax/attention.h"

bool npk_has_few_keys(const npk_row_job* rows) {
  const npk_softmax_kernels* kernels = rows->call->kernels;
  return kernels->few_keys.run && !rows->adjust && rows->length != 0 &&
         rows->length <= NPK_FEW_KEYS_VECTORS * kernels->lanes;
}

void npk_run_few_keys(void* argument, size_t begin, size_t end) {
  const npk_row_job* job = argument;
  const npk_call* call = job->call;
  const size_t keys = job->length;
  const bool converts_y = job->write && job->y_type != NPK_F32;
  alignas(64) float floats[NPK_FEW_KEYS_VECTORS * NPK_FEW_KEYS_PLANE];
  npk_few_keys few = {0, keys, job->mask, job->sum == NPK_SUM_ROUGH};
  const size_t most = npk_min(NPK_FEW_KEYS_PLANE / call->kernels->lanes, NPK_BATCH_ROWS);
  npk_row_batch batch;
  npk_begin_batches(job, &batch);

  for (size_t first = begin; first < end; first += few.rows) {
    few.rows = npk_describe_batch(job, first, npk_min(end - first, most), &batch);
    const npk_block_copy in = {few.rows, keys, batch.x, batch.x_stride, floats, keys, 1};
    const npk_block_copy out = {few.rows, keys, floats, keys, batch.y, batch.y_stride, 1};
    if (job->x_type != NPK_F32) {
      npk_convert(call, job->x_type, NPK_F32, in);
      batch.x = floats;
      batch.x_stride = keys;
    }
    if (converts_y) {
      batch.y = floats;
      batch.y_stride = keys;
    }
    NPK_RUN(call->trace, call->kernels->few_keys)(&batch, &few);
    if (converts_y) {
      npk_convert(call, NPK_F32, job->y_type, out);
    }
    job->done(job->context, (npk_row_totals){first, few.rows, batch.max, batch.sum, batch.factor});
  }
}
