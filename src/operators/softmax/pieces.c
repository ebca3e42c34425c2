// Softmax in pieces. A tile's rows start from their states' maxima, so the pipeline's exponentials
// are already relative to the new ones.
#include "operators/softmax/attention.h"

static void fold_into_states(void* context, npk_row_totals rows) {
  const npk_attention_job* job = context;
  npk_softmax_state* states = job->states + rows.first;
  float unwanted[NPK_BATCH_ROWS];
  float* rescale = job->rescale ? job->rescale + rows.first : unwanted;
  for (size_t r = 0; r < rows.count; r++) {
    rescale[r] = states[r].max == -INFINITY ? -INFINITY : states[r].max - rows.max[r];
  }
  NPK_RUN(job->call.trace, job->call.kernels->exp)(rows.count, rescale, rescale);
  for (size_t r = 0; r < rows.count; r++) {
    // With no visible key the sum is 0, and the max may be a stand-in for -inf.
    states[r].max = rows.sum[r] != 0 ? rows.max[r] : states[r].max;
    states[r].sum = (float)((double)states[r].sum * rescale[r] + rows.sum[r]);
  }
  npk_zero_hidden_keys_of_nan_rows(context, rows);
}

npk_status npk_softmax_step(npk_type type, size_t queries, size_t keys, const void* x, void* p,
                            npk_softmax_state* states, float* rescale,
                            const npk_attention_options* options) {
  npk_attention_job job = {.op = NPK_STEP,
                           .shape = {1, 1, queries, keys},
                           .type = type,
                           .x = x,
                           .y = p,
                           .states = states,
                           .rescale = rescale};
  return npk_run_attention(&job, options, NULL, fold_into_states);
}

npk_status npk_softmax_apply(npk_type type, size_t queries, size_t keys, const void* x, void* y,
                             const npk_softmax_state* states,
                             const npk_attention_options* options) {
  npk_attention_job job = {.op = NPK_APPLY,
                           .shape = {1, 1, queries, keys},
                           .type = type,
                           .x = x,
                           .y = y,
                           .states = (npk_softmax_state*)states};
  return npk_run_attention(&job, options, NULL, npk_zero_hidden_keys_of_nan_rows);
}

npk_softmax_state npk_softmax_merge(npk_softmax_state a, npk_softmax_state b) {
  const npk_part merged =
      npk_merge_parts((npk_part){a.max, a.sum}, (npk_part){b.max, b.sum}, 1.0f, false);
  return (npk_softmax_state){merged.max, (float)merged.sum};
}
