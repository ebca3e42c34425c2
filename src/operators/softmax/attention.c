// npk_attention_softmax: what follows from each row's totals.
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

static void finish_with_sinks(const npk_attention_job* job, size_t first, npk_row_group* group) {
  const npk_attention_options* options = &job->options;
  for (size_t r = 0; r < group->count; r++) {
    const size_t head = (first + r) / job->shape.queries % job->shape.heads;
    const double sink = options->sinks ? options->sinks[head] : -INFINITY;
    const double max = (double)job->call.scale * group->max[r];
    double sum = group->sum[r];
    if (!(sink < INFINITY)) {
      sum = NAN;
    } else if (sum != 0 && sink - max > -700) {  // out of its range, exp would set errno
      sum += sink - max < 700 ? exp(sink - max) : INFINITY;
    }
    if (options->logsumexp) {
      const bool keys_hold_nan = isnan(group->sum[r]) && max != INFINITY;
      options->logsumexp[first + r] = (float)logsumexp(max, sum, sink, keys_hold_nan);
    }
    group->sum[r] = (float)sum;
  }
}

static void finish(const void* context, size_t first, npk_row_group* group) {
  const npk_attention_job* job = context;
  if (job->options.sinks || job->options.logsumexp) {
    finish_with_sinks(job, first, group);
  }
  for (size_t r = 0; r < group->count; r++) {
    group->factor[r] = group->sum[r] == 0 ? 0 : 1 / group->sum[r];
  }
}

npk_status npk_attention_softmax(npk_type type, npk_attention_shape shape, const void* x, void* y,
                                 const npk_attention_options* options) {
  npk_attention_job job = {.op = NPK_ATTENTION, .shape = shape, .type = type, .x = x, .y = y};
  return npk_run_attention(&job, options, finish);
}
