// Which keys each query sees. The pipeline gets only those; the others cost a zero fill.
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

static void zero_outside(const npk_attention_job* job, size_t row, size_t begin, size_t end) {
  const npk_type type = job->options.output_type;
  void* y = npk_element(job->y, type, row * job->options.y_stride);
  if (begin != 0) {
    memset(y, 0, begin * npk_type_size(type));
  }
  if (end != job->shape.keys) {
    memset(npk_element(y, type, end), 0, (job->shape.keys - end) * npk_type_size(type));
  }
}

typedef struct query {
  size_t batch, head, index;
} query;

static query query_of_row(npk_attention_shape shape, size_t row) {
  const size_t heads = row / shape.queries;
  return (query){heads / shape.heads, heads % shape.heads, row % shape.queries};
}

static query next_head(npk_attention_shape shape, query q) {
  return q.head + 1 < shape.heads ? (query){q.batch, q.head + 1, 0} : (query){q.batch + 1, 0, 0};
}

static query next_query(npk_attention_shape shape, query q) {
  return q.index + 1 < shape.queries ? (query){q.batch, q.head, q.index + 1} : next_head(shape, q);
}

static const void* mask_row(const npk_mask* mask, query q, size_t key) {
  return npk_element(mask->data, mask->type,
                     q.batch * mask->batch_stride + q.head * mask->head_stride +
                         q.index * mask->query_stride + key);
}

// Describes a batch's rows, of which the first is query q.
static void describe_ranges(const npk_attention_job* job, query q, size_t count,
                            npk_row_batch* batch) {
  range keys = range_of_batch(job, q.batch);
  size_t other_begins = 0, other_lengths = 0;
  for (size_t r = 0, keys_batch = q.batch; r < count; r++, q = next_query(job->shape, q)) {
    if (q.batch != keys_batch) {
      keys_batch = q.batch;
      keys = range_of_batch(job, q.batch);
    }
    const size_t begin = clamp(keys.begin + (int64_t)q.index, keys.length);
    const size_t length = clamp(keys.end + (int64_t)q.index, keys.length) - begin;
    batch->begin[r] = begin;
    batch->length[r] = length;
    other_begins |= begin ^ batch->begin[0];
    other_lengths |= length ^ batch->length[0];
  }
  batch->ragged = (other_begins | other_lengths) != 0;
  batch->shifted = other_begins != 0;
}

static void describe_masks(const npk_attention_job* job, query q, size_t count, bool ranged,
                           npk_row_batch* batch) {
  const npk_mask mask = job->options.mask;
  const float* scales = job->options.mask_scales;
  const size_t size = npk_type_size(mask.type);
  for (size_t r = 0; r < count; q = next_head(job->shape, q)) {
    const size_t end = npk_min(count, r + job->shape.queries - q.index);
    const float scale = scales ? scales[q.head] : 1.0f;
    const char* row = mask_row(&mask, q, 0);
    for (size_t offset = 0; r < end; r++, offset += mask.query_stride) {
      batch->mask[r] = row + (offset + (ranged ? batch->begin[r] : 0)) * size;
      batch->mask_scale[r] = scale;
    }
  }
}

static void describe_states(const npk_attention_job* job, size_t first, size_t count,
                            npk_row_batch* batch) {
  for (size_t r = 0; r < count; r++) {
    batch->max[r] = NPK_LOWEST_MAX;
    batch->factor[r] = 1;
  }
  for (size_t r = 0; job->states && r < count; r++) {
    const npk_softmax_state state = job->states[first + r];
    batch->max[r] = state.max > NPK_LOWEST_MAX ? state.max : NPK_LOWEST_MAX;
    if (job->op == NPK_APPLY) {
      batch->factor[r] = npk_row_factor((npk_normalizer){1, 0}, state.sum);
    }
  }
}

size_t npk_describe_visible_keys(void* context, size_t first, size_t count, npk_row_batch* batch) {
  static const float no_keys[1];
  const npk_attention_job* job = context;
  const npk_attention_options* options = &job->options;
  const bool empty = job->shape.keys == 0;  // x may then be NULL
  batch->x_stride = empty ? 0 : options->x_stride;
  batch->y_stride = options->y_stride;
  batch->x = npk_element(empty ? no_keys : job->x, job->type, first * batch->x_stride);
  batch->y = job->y ? npk_element(job->y, options->output_type, first * batch->y_stride) : NULL;
  batch->length[0] = job->shape.keys;
  describe_states(job, first, count, batch);

  const bool ranged = npk_hides_by_position(options);
  const query q = query_of_row(job->shape, first);
  if (ranged) {
    describe_ranges(job, q, count, batch);
  }
  if (options->mask.data) {
    describe_masks(job, q, count, ranged, batch);
  }
  for (size_t r = 0; ranged && job->y && r < count; r++) {
    zero_outside(job, first + r, batch->begin[r], batch->begin[r] + batch->length[r]);
  }
  return count;
}

static bool is_masked(const void* mask, npk_type type) {
  switch (type) {
    case NPK_F32:
      return *(const float*)mask == -INFINITY;
    case NPK_F16:
      return *(const uint16_t*)mask == 0xFC00;
    case NPK_BF16:
      return *(const uint16_t*)mask == 0xFF80;
    default:
      return *(const uint8_t*)mask == 0;
  }
}

static void zero_masked_keys(const npk_attention_job* job, size_t row) {
  const npk_attention_options* options = &job->options;
  const query q = query_of_row(job->shape, row);
  for (size_t key = 0; key < job->shape.keys; key++) {
    if (is_masked(mask_row(&options->mask, q, key), options->mask.type)) {
      memset(npk_element(job->y, options->output_type, row * options->y_stride + key), 0,
             npk_type_size(options->output_type));
    }
  }
}

void npk_zero_masked_keys_of_nan_rows(void* context, npk_row_totals rows) {
  const npk_attention_job* job = context;
  if (!job->options.mask.data || !job->y) {
    return;
  }
  int spoilt = 0;  // counted apart, as this loop becomes vector code
  for (size_t r = 0; r < rows.count; r++) {
    spoilt += !isfinite(rows.factor[r]);
  }
  for (size_t r = 0; spoilt != 0 && r < rows.count; r++) {
    if (!isfinite(rows.factor[r])) {
      zero_masked_keys(job, rows.first + r);
    }
  }
}
