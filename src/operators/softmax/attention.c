// npk_attention_softmax: sinks and logsumexp, from each row's totals.
#include "operators/softmax/attention.h"

// A sink is one more logit, already scaled. The sum is relative to max, with the sink in it.
static double logsumexp(double max, double sum, double sink, bool keys_hold_nan) {
  if (keys_hold_nan || isnan(sink)) {
    return NAN;
  }
  if (max == INFINITY) {
    return max;
  }
  // With no visible key, or beside a sink far above them all, the sink is all there is.
  return isfinite(sum) && sum != 0 ? max + log(sum) : sink;
}

static void add_sinks(void* context, npk_row_totals rows) {
  const npk_attention_job* job = context;
  const npk_attention_options* options = &job->options;
  for (size_t r = 0; r < rows.count; r++) {
    const size_t head = (rows.first + r) / job->shape.queries % job->shape.heads;
    const double sink = options->sinks ? options->sinks[head] : -INFINITY;
    const double max = (double)job->call.scale * rows.max[r];
    double sum = rows.sum[r];
    if (!(sink < INFINITY)) {
      sum = NAN;
    } else if (sum != 0 && sink - max > -700) {  // out of its range, exp would set errno
      sum += sink - max < 700 ? exp(sink - max) : INFINITY;
    }
    if (options->logsumexp) {
      const bool keys_hold_nan = isnan(rows.sum[r]) && max != INFINITY;
      options->logsumexp[rows.first + r] = (float)logsumexp(max, sum, sink, keys_hold_nan);
    }
    rows.factor[r] *= npk_row_factor((npk_normalizer){1, 0}, (float)sum);
  }
}

npk_status npk_attention_softmax(npk_type type, npk_attention_shape shape, const void* x, void* y,
                                 const npk_attention_options* options) {
  npk_attention_job job = {.op = NPK_ATTENTION, .shape = shape, .type = type, .x = x, .y = y};
  return npk_run_attention(&job, options, add_sinks, npk_zero_hidden_keys_of_nan_rows);
}
