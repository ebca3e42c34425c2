// Picks how a job's rows are run: on the stack, in y, or as blocks.
#include "operators/softmax/rows.h"

// A result this large would only push itself out of the cache.
enum { STREAMED_FLOATS = 4 << 20 };

npk_write npk_write_stage(npk_type type, bool log, size_t elements) {
  if (type == NPK_F32 && elements >= STREAMED_FLOATS) {
    return log ? NPK_WRITE_LOG_STREAM : NPK_WRITE_STREAM;
  }
  return (npk_write)((log ? NPK_WRITE_LOG_F32 : NPK_WRITE_F32) + type);
}

void npk_run_rows(npk_row_job* job, size_t rows) {
  const bool has_room_in_y = job->write && job->y_type == NPK_F32;
  if (job->length > (has_room_in_y ? NPK_WHOLE_ROW_FLOATS : NPK_SCRATCH_FLOATS)) {
    npk_run_long_rows(job->call->threads, rows, job->length, npk_run_long_row, job);
    return;
  }
  if (has_room_in_y && job->length > NPK_SCRATCH_FLOATS / 2) {
    job->works_in_y = true;
    job->write = npk_write_stage(NPK_F32, job->sum == NPK_SUM_LOG, 0);
  }
  npk_run_tasks(job->call->threads, rows, job->length, npk_run_pipeline, job);
}
