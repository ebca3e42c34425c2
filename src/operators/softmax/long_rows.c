#include "operators/softmax/long_rows.h"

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

npk_merged npk_merge_chunks(npk_long_row* row) {
  enum { AT_ONCE = 64 };
  const npk_call* call = row->job->call;
  const float* max = row->chunk_max;
  size_t top = 0;
  for (size_t c = 1; c < row->chunks; c++) {
    top = max[c] > max[top] || isnan(max[c]) ? c : top;
  }
  row->max = max[top];
  const double top_sum = row->chunk_sum[top];
  double others = 0;
  for (size_t first = 0; first < row->chunks; first += AT_ONCE) {
    const size_t count = npk_min(AT_ONCE, row->chunks - first);
    float weight[AT_ONCE];
    for (size_t c = 0; c < count; c++) {
      weight[c] = (float)distance(max[first + c], row->max, call->scale);
    }
    NPK_RUN(call->trace, call->kernels->exp)(count, weight, weight);
    for (size_t c = 0; c < count; c++) {
      others += first + c == top ? 0 : (double)weight[c] * row->chunk_sum[first + c];
      row->chunk_weight[first + c] = weight[c];
    }
  }
  row->sum = (float)(others + top_sum);
  return (npk_merged){top, top_sum, others};
}

void npk_normalize_long_row(npk_long_row* row) {
  const npk_normalizer normalizer = row->job->normalizer;
  row->factor =
      normalizer.numerator != 0 ? npk_row_factor(normalizer, row->sum) : row->factor + 0 * row->sum;
}

static npk_row_totals totals_of(npk_long_row* row) {
  return (npk_row_totals){row->index, 1, &row->max, &row->sum, &row->factor};
}

void npk_adjust_long_row(npk_long_row* row) {
  if (row->job->adjust) {
    row->job->adjust(row->job->context, totals_of(row));
  }
}

// Not inlined, so that this batch is off the stack before the pipeline's is on it.
NPK_NOINLINE static void locate(npk_long_row* row) {
  const npk_row_job* job = row->job;
  npk_row_batch batch;
  npk_describe_batch(job, row->index, 1, &batch);
  row->length = batch.length[0];
  row->x = npk_element(batch.x, job->x_type, batch.begin[0]);
  row->y = batch.y ? npk_element(batch.y, job->y_type, batch.begin[0]) : NULL;
  row->mask = job->mask ? npk_element(batch.mask[0], job->mask->type, batch.begin[0]) : NULL;
  row->mask_scale = job->mask ? batch.mask_scale[0] : 0;
  row->max = batch.max[0];
  row->factor = batch.factor[0];
}

void npk_run_long_row(const void* job, size_t index, const npk_threads* threads) {
  npk_long_row row;
  row.job = job;
  row.index = index;
  row.threads = threads;
  locate(&row);
  if (!npk_try_compact_row(&row)) {
    npk_run_blocks_in_pipeline(&row);
  }
  if (row.job->done) {
    row.job->done(row.job->context, totals_of(&row));
  }
}
