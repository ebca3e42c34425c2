// Softmax in pieces. A tile's rows start from their states' maxima, so the pipeline's exponentials
// are already relative to the new ones.
#include "operators/softmax/attention.h"

static void fold_into_states(const void* context, size_t first, npk_row_group* group) {
  const npk_attention_job* job = context;
  npk_softmax_state* states = job->states + first;
  float unwanted[NPK_GROUP_ROWS];
  float* rescale = job->rescale ? job->rescale + first : unwanted;
  for (size_t r = 0; r < group->count; r++) {
    rescale[r] = states[r].max - group->max[r];
  }
  NPK_RUN(job->call.trace, job->call.kernels->exp)(group->count, rescale, rescale);
  for (size_t r = 0; r < group->count; r++) {
    if (states[r].max == -INFINITY) {
      rescale[r] = 0;  // also beside a NaN
    }
    if (group->sum[r] != 0) {  // or else no key is visible, and the max may be a stand-in for -inf
      states[r].max = group->max[r];
    }
    states[r].sum = (float)((double)states[r].sum * rescale[r] + group->sum[r]);
    group->factor[r] = isnan(states[r].sum) ? NAN : 1.0f;
  }
}

static void divide_by_states(const void* context, size_t first, npk_row_group* group) {
  const npk_softmax_state* states = ((const npk_attention_job*)context)->states + first;
  for (size_t r = 0; r < group->count; r++) {
    group->factor[r] = states[r].sum == 0 ? 0 : 1 / states[r].sum;
  }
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
  return npk_run_attention(&job, options, fold_into_states);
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
  return npk_run_attention(&job, options, divide_by_states);
}

npk_softmax_state npk_softmax_merge(npk_softmax_state a, npk_softmax_state b) {
  const npk_totals merged =
      npk_merge_totals((npk_totals){a.max, a.sum}, (npk_totals){b.max, b.sum}, 1.0f, false);
  return (npk_softmax_state){merged.max, (float)merged.sum};
}
