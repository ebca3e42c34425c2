// normpack: softmax and local response normalization. docs/api.md says what each call promises.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "normpack/visibility.h"

#ifdef __cplusplus
extern "C" {
#endif

NPK_PUBLIC_BEGIN

// ---- Common ----

// One status for each cause, so that its string tells the caller what to mend.
typedef enum npk_status {
  NPK_OK = 0,
  NPK_ERROR_NULL_POINTER,
  NPK_ERROR_TYPE,       // this call does not take that type
  NPK_ERROR_TOO_LARGE,  // the extent overflows size_t, or a window is past its limit
  NPK_ERROR_STRIDE,     // output rows would overlap each other
  NPK_ERROR_OVERLAP,    // an output's address range meets an input's, and the call is not in place
                        // (the same pointer, element size and strides)
  NPK_ERROR_PARAMETER,  // a value is not finite or out of range
  NPK_ERROR_OPTIONS,    // the struct did not start from its _INIT macro
  NPK_ERROR_ISA,        // unknown name, or other kernels are already selected
} npk_status;

const char* npk_status_string(npk_status status);
const char* npk_version(void);

// Optional: the first call of any operator selects the kernels too. max_isa caps the choice
// ("scalar", "sse2", "avx2", "avx512f", "neon", "neonfma", "wasmsimd", "wasmrelaxedsimd");
// NULL takes the environment's NORMPACK_MAX_ISA, or else the best that the CPU has. A repeat that
// would select the same kernels succeeds. An unknown or foreign name is an error here; an
// operator's own selection ignores it.
npk_status npk_init(const char* max_isa);
const char* npk_isa(void);

// Types are storage only: arithmetic is f32 or better, and a result is rounded once.
typedef enum npk_type {
  NPK_SAME_TYPE = -1,
  NPK_F32,
  NPK_F16,
  NPK_BF16,
  NPK_S8,
  NPK_U8,
  NPK_BOOL,  // masks only: one byte, non-zero keeps the key
} npk_type;

// The host's thread pool. parallel_for runs task(arg, i) for each i below tasks, then returns.
typedef struct npk_threads {
  void (*parallel_for)(void* pool, void (*task)(void* arg, size_t i), void* arg, size_t tasks);
  void* pool;
  size_t count;
} npk_threads;

// ---- Softmax over the middle axis of an [outer, axis, inner] tensor ----

// In elements. 0 means dense: axis = inner, and outer = the axis's length times its stride.
typedef struct npk_strides {
  size_t outer, axis;
} npk_strides;

typedef struct npk_softmax_options {
  size_t struct_size;
  float scale;  // softmax(scale * x): 1 / temperature, times the input's quantization step
  npk_type output_type;
  float output_step;  // of an 8-bit output, whose zero point is its type's minimum
  npk_strides x_strides, y_strides;
  const npk_threads* threads;
} npk_softmax_options;

#define NPK_SOFTMAX_OPTIONS_INIT \
  {sizeof(npk_softmax_options), 1.0f, NPK_SAME_TYPE, 1.0f / 256, {0, 0}, {0, 0}, NULL}

// options may be NULL in every call. Only npk_softmax writes 8-bit results. An 8-bit input counts
// as its stored integer: a zero point cancels, except in logsumexp.
npk_status npk_softmax(npk_type type, size_t outer, size_t axis, size_t inner, const void* x,
                       void* y, const npk_softmax_options* options);
npk_status npk_log_softmax(npk_type type, size_t outer, size_t axis, size_t inner, const void* x,
                           void* y, const npk_softmax_options* options);
// y is a dense [outer, inner].
npk_status npk_logsumexp(npk_type type, size_t outer, size_t axis, size_t inner, const void* x,
                         float* y, const npk_softmax_options* options);

// y is the forward result, and dx includes the factor scale. All three have one float type.
// y and dy follow y_strides, dx follows x_strides; dx may be dy.
npk_status npk_softmax_backward(npk_type type, size_t outer, size_t axis, size_t inner,
                                const void* y, const void* dy, void* dx,
                                const npk_softmax_options* options);
npk_status npk_log_softmax_backward(npk_type type, size_t outer, size_t axis, size_t inner,
                                    const void* y, const void* dy, void* dx,
                                    const npk_softmax_options* options);

// ---- Attention: softmax over the keys of cap(scale * x) + mask_scale * mask ----

typedef struct npk_attention_shape {
  size_t batch, heads, queries, keys;
} npk_attention_shape;

typedef struct npk_mask {
  const void* data;  // NULL for none
  npk_type type;     // a float type adds, and its -inf hides the key; NPK_BOOL selects
  size_t batch_stride, head_stride, query_stride;  // in elements; 0 broadcasts
} npk_mask;

typedef struct npk_attention_options {
  size_t struct_size;
  float scale;
  float softcap;  // cap(z) = softcap * tanh(z / softcap); 0 for none
  npk_mask mask;
  const float* mask_scales;  // [heads], as ALiBi needs
  const float* sinks;        // [heads]: one more z, which joins sum and logsumexp but has no output
  const size_t* key_lengths;       // [batch]: later keys are hidden
  const ptrdiff_t* query_offsets;  // [batch]: added to query_offset, for ragged batches
  ptrdiff_t query_offset;          // query q stands at key position q + query_offset
  bool causal;                     // hides the keys after the query
  size_t window;                   // hides the keys this far from the query or farther; 0 for none
  npk_type output_type;
  size_t x_stride, y_stride;  // between query rows, in elements; 0 means dense
  float* logsumexp;           // optional output, [batch, heads, queries]
  const npk_threads* threads;
} npk_attention_options;

#define NPK_ATTENTION_OPTIONS_INIT \
  {sizeof(npk_attention_options),  \
   1.0f,                           \
   0.0f,                           \
   {NULL, NPK_F32, 0, 0, 0},       \
   NULL,                           \
   NULL,                           \
   NULL,                           \
   NULL,                           \
   0,                              \
   false,                          \
   0,                              \
   NPK_SAME_TYPE,                  \
   0,                              \
   0,                              \
   NULL,                           \
   NULL}

npk_status npk_attention_softmax(npk_type type, npk_attention_shape shape, const void* x, void* y,
                                 const npk_attention_options* options);

// ---- Softmax in pieces: flash attention, split keys, a vocabulary sharded over machines ----

typedef struct npk_softmax_state {
  float max, sum;  // sum of exp(z - max) so far, z rounded to f32; a sink s is the start {s, 1}
} npk_softmax_state;

#define NPK_SOFTMAX_STATE_INIT {-INFINITY, 0.0f}

// Folds one [queries, keys] tile into states[queries]. Writes p = exp(z - new max), unless p is
// NULL, and rescale[q] = exp(old max - new max), 0 where the old max is -inf, unless rescale is
// NULL. The options describe the tile as one batch and one head, with positions and lengths
// counted from its first key; sinks and logsumexp must be NULL.
npk_status npk_softmax_step(npk_type type, size_t queries, size_t keys, const void* x, void* p,
                            npk_softmax_state* states, float* rescale,
                            const npk_attention_options* options);
npk_softmax_state npk_softmax_merge(npk_softmax_state a, npk_softmax_state b);
// Writes a tile's share of the whole softmax, exp(z - max) / sum, from the final states.
npk_status npk_softmax_apply(npk_type type, size_t queries, size_t keys, const void* x, void* y,
                             const npk_softmax_state* states, const npk_attention_options* options);

// ---- Local response normalization: y = x * (k + coefficient * window sum of x^2) ^ -beta ----

// Blocked layouts round c up to whole blocks. Padding channels are ignored in the inputs and
// written as zeros.
typedef enum npk_layout { NPK_NCHW, NPK_NHWC, NPK_NCHW8C, NPK_NCHW16C } npk_layout;

typedef struct npk_image_shape {
  size_t n, c, h, w;
  npk_layout layout;
} npk_image_shape;

typedef enum npk_lrn_region { NPK_LRN_ACROSS_CHANNELS, NPK_LRN_WITHIN_CHANNEL } npk_lrn_region;

typedef struct npk_lrn_params {
  npk_lrn_region region;
  size_t before, after;  // the window is [i - before, i + after]: on c, or on both h and w
  float coefficient, beta, k;
} npk_lrn_params;

// Each framework's own attributes, in its own order and with its own meaning.
npk_lrn_params npk_lrn_onnx(size_t size, float alpha, float beta, float bias);
npk_lrn_params npk_lrn_pytorch(size_t size, float alpha, float beta, float k);
npk_lrn_params npk_lrn_tensorflow(size_t depth_radius, float bias, float alpha, float beta);
npk_lrn_params npk_lrn_caffe(npk_lrn_region region, size_t size, float alpha, float beta, float k);
npk_lrn_params npk_lrn_onednn(npk_lrn_region region, size_t size, float alpha, float beta, float k);

typedef struct npk_lrn_options {
  size_t struct_size;
  float* workspace;  // for training: npk_lrn fills it, and npk_lrn_backward needs it
  const npk_threads* threads;
} npk_lrn_options;

#define NPK_LRN_OPTIONS_INIT {sizeof(npk_lrn_options), NULL, NULL}

// In floats, or SIZE_MAX if that overflows. The content is the library's own.
size_t npk_lrn_workspace_size(npk_image_shape shape, const npk_lrn_params* params);

// Across channels, y may be x and dx may be dy.
npk_status npk_lrn(npk_type type, npk_image_shape shape, const npk_lrn_params* params,
                   const void* x, void* y, const npk_lrn_options* options);
npk_status npk_lrn_backward(npk_type type, npk_image_shape shape, const npk_lrn_params* params,
                            const void* x, const void* dy, void* dx,
                            const npk_lrn_options* options);

NPK_PUBLIC_END

#ifdef __cplusplus
}
#endif
