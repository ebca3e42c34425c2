// Which keys each query sees. The pipeline gets only those; the others cost a zero fill.
#include <float.h>
#include <string.h>

#include "operators/softmax/attention.h"

// A sum of 64-bit terms that cannot overflow: offsets and windows may be anything.
typedef struct wide {
  int64_t high, low;  // high * 2^32 + low
} wide;

static wide add_signed(wide sum, int64_t term) {
  return (wide){sum.high + term / 0x100000000, sum.low + term % 0x100000000};
}

static wide add_size(wide sum, int64_t sign, uint64_t term) {
  return (wide){sum.high + sign * (int64_t)(term >> 32), sum.low + sign * (uint32_t)term};
}

// No tensor has 2^61 queries or keys, so past that all positions are alike.
static int64_t saturate(wide sum) {
  const int64_t limit = 1 << 29;
  const int64_t high = sum.high < -limit ? -limit : sum.high;
  return (high > limit ? limit : high) * 0x100000000 + sum.low;
}

// Query q of a batch sees the keys in [begin + q, end + q) that are below length.
typedef struct range {
  int64_t begin, end;
  size_t length;
} range;

static range range_of_batch(const npk_attention_job* job, size_t batch) {
  const npk_attention_options* options = &job->options;
  wide position = add_signed((wide){0, 0}, options->query_offset);
  position = add_signed(position, options->query_offsets ? options->query_offsets[batch] : 0);
  range keys = {INT64_MIN / 2, INT64_MAX / 2, job->shape.keys};
  if (options->window) {
    keys.begin = saturate(add_size(position, -1, options->window - 1));
    keys.end = saturate(add_size(position, 1, options->window));
  }
  if (options->causal) {
    keys.end = saturate(position) + 1;
  }
  if (options->key_lengths) {
    keys.length = npk_min(keys.length, options->key_lengths[batch]);
  }
  return keys;
}

static size_t clamp(int64_t key, size_t length) {
  if (key < 0) {
    return 0;
  }
  return (uint64_t)key < length ? (size_t)key : length;
}

static void* zero_outside(const npk_attention_job* job, size_t row, size_t begin, size_t end) {
  const npk_type type = job->options.output_type;
  void* y = npk_element(job->y, type, row * job->options.y_stride);
  if (begin != 0) {
    memset(y, 0, begin * npk_type_size(type));
  }
  if (end != job->shape.keys) {
    memset(npk_element(y, type, end), 0, (job->shape.keys - end) * npk_type_size(type));
  }
  return npk_element(y, type, begin);
}

void npk_describe_visible_keys(const void* context, size_t first, npk_row_group* group) {
  const npk_attention_job* job = context;
  const npk_attention_options* options = &job->options;
  const npk_mask* mask = &options->mask;
  size_t query = first % job->shape.queries;
  size_t head = first / job->shape.queries % job->shape.heads;
  size_t batch = first / job->shape.queries / job->shape.heads;
  range keys = range_of_batch(job, batch);

  for (size_t r = 0; r < group->count; r++, query++) {
    if (query == job->shape.queries) {
      query = 0;
      head++;
    }
    if (head == job->shape.heads) {
      head = 0;
      keys = range_of_batch(job, ++batch);
    }
    const size_t begin = clamp(keys.begin + (int64_t)query, keys.length);
    const size_t end = clamp(keys.end + (int64_t)query, keys.length);
    npk_row* row = &group->rows[r];
    row->n = end - begin;
    row->x =
        job->x ? npk_element(job->x, job->type, (first + r) * options->x_stride + begin) : NULL;
    row->y = job->y ? zero_outside(job, first + r, begin, end) : NULL;
    if (mask->data) {
      row->mask = npk_element(mask->data, mask->type,
                              batch * mask->batch_stride + head * mask->head_stride +
                                  query * mask->query_stride + begin);
      group->mask_scale[r] = options->mask_scales ? options->mask_scales[head] : 1.0f;
    }
    const float earlier_max = job->states ? job->states[first + r].max : -FLT_MAX;
    group->max[r] = earlier_max > -FLT_MAX ? earlier_max : -FLT_MAX;
  }
}

static bool is_masked(const void* mask, npk_type type, size_t key) {
  switch (type) {
    case NPK_F32:
      return ((const float*)mask)[key] == -INFINITY;
    case NPK_F16:
      return ((const uint16_t*)mask)[key] == 0xFC00;
    case NPK_BF16:
      return ((const uint16_t*)mask)[key] == 0xFF80;
    default:
      return ((const uint8_t*)mask)[key] == 0;
  }
}

void npk_zero_masked_keys_of_nan_rows(const void* context, size_t first, npk_row_group* group) {
  const npk_attention_options* options = &((const npk_attention_job*)context)->options;
  (void)first;
  for (size_t r = 0; r < group->count; r++) {
    const npk_row* row = &group->rows[r];
    for (size_t key = 0; !isfinite(group->factor[r]) && key < row->n; key++) {
      if (is_masked(row->mask, options->mask.type, key)) {
        memset(npk_element(row->y, options->output_type, key), 0,
               npk_type_size(options->output_type));
      }
    }
  }
}
