// The softmax kernels for contiguous rows.
#include <string.h>

#include "softmax-backward-rows/kernel.h"
#include "softmax-compact-row/kernel.h"
#include "softmax-few-keys/kernel.h"
#include "softmax-few-rows/kernel.h"
#include "softmax-lone-row/kernel.h"
#include "softmax-packed-rows/kernel.h"
#include "softmax-rows/kernel.h"
#include "softmax-short-rows/kernel.h"
#include "sweep.h"

#define SIZES {512, 4096, 65536, 1048576}

static void time_rows(const sweep_run* run) {
  enum { ROWS = 4, IN_FLIGHT = ROWS + 2 };  // a fused kernel reads two rows ahead
  npk_softmax_rows_kernel* kernel = (npk_softmax_rows_kernel*)run->ukernel->function;
  const size_t n = run->size / ROWS;
  const bool reads = !sweep_is(run, "read", "none");
  const bool writes = !sweep_is(run, "write", "none");
  const bool masked = strstr(run->ukernel->parameters, "read=mask") != NULL;
  const npk_type read_type = sweep_type(run, reads ? "read" : "write");
  const size_t y_size = writes ? sweep_size_of(sweep_type(run, "write")) : 0;

  const char* input = sweep_input(run, read_type, IN_FLIGHT * n);
  float* scratch = sweep_scratch(run, 2 * n * IN_FLIGHT);
  npk_row_batch batch = {
      .x = masked ? sweep_input(run, NPK_F32, IN_FLIGHT * n) : input,
      .x_stride = n,
      .y_stride = n,
      .logits = {scratch, n, SIZE_MAX},
      .kept = {scratch + IN_FLIGHT * n, n, SIZE_MAX},
      .lag = 1,
      .read_factor = 0.5f,
      .cap = 30,
      .scale = 1,
      .normalizer = {.numerator = 1},
  };
  for (size_t row = 0; row < IN_FLIGHT; row++) {
    batch.length[row] = n;
    batch.mask[row] = input;
    batch.mask_scale[row] = batch.factor[row] = 1;
    batch.max[row] = SWEEP_ABOVE_LOGITS;
  }
  sweep_output(ROWS * n * y_size);
  while (sweep_next(run)) {
    batch.y = writes ? sweep_output(ROWS * n * y_size) : NULL;
    kernel(&batch, 0, ROWS);
  }
  const size_t x_size = sweep_size_of(read_type) + (masked ? sizeof(float) : 0);
  sweep_report(run, ROWS * n, ROWS * n * (x_size + y_size));
}
SWEEP_KIND(time_rows, .name = "softmax-rows", .sizes = SIZES)

static void time_few_keys(const sweep_run* run) {
  enum { ROWS = 32 };
  npk_softmax_few_keys_kernel* kernel = (npk_softmax_few_keys_kernel*)run->ukernel->function;
  const size_t n = run->size / ROWS;
  const npk_few_keys few = {.rows = ROWS, .keys = n};
  npk_row_batch batch = {
      .x = sweep_input(run, NPK_F32, ROWS * n),
      .x_stride = n,
      .y_stride = n,
      .read_factor = 0.5f,
      .scale = 1,
      .normalizer = {.numerator = 1},
      .length = {n},
  };
  sweep_output(ROWS * n * sizeof(float));
  while (sweep_next(run)) {
    batch.y = sweep_output(ROWS * n * sizeof(float));
    kernel(&batch, &few);
  }
  sweep_report(run, ROWS * n, 2 * n * ROWS * sizeof(float));
}
SWEEP_KIND(time_few_keys, .name = "softmax-few-keys", .sizes = {128, 256, 384})

static void time_lone_row(const sweep_run* run) {
  npk_softmax_lone_row_kernel* kernel = (npk_softmax_lone_row_kernel*)run->ukernel->function;
  const size_t n = run->size;
  const float* x = sweep_input(run, NPK_F32, n);
  sweep_output(n * sizeof(float));
  while (sweep_next(run)) {
    kernel(n, x, sweep_output(n * sizeof(float)), 1);
  }
  sweep_report(run, n, 2 * n * sizeof(float));
}
SWEEP_KIND(time_lone_row, .name = "softmax-lone-row", .sizes = {200, 1000, 4096})

static void time_few_rows(const sweep_run* run) {
  npk_softmax_few_rows_kernel* kernel = (npk_softmax_few_rows_kernel*)run->ukernel->function;
  const npk_type type = sweep_type(run, "type");
  const size_t most = NPK_SHORT_ROW_VECTORS * run->ukernel->lanes;
  const size_t n = run->size < most ? run->size : most;
  const size_t rows = run->size / n;
  const size_t bytes = rows * n * sweep_size_of(type);
  npk_block_copy all = {rows, n, sweep_input(run, type, rows * n), n, sweep_output(bytes), n, 256};
  while (sweep_next(run)) {
    all.to = sweep_output(bytes);
    kernel(&all, 1);
  }
  sweep_report(run, rows * n, 2 * bytes);
}
SWEEP_KIND(time_few_rows, .name = "softmax-few-rows", .sizes = {10, 32, 128})

static void time_compact_row(const sweep_run* run) {
  enum { BLOCK = 4096, MOST_BLOCKS = 256 };
  npk_softmax_compact_row_kernel* kernel = (npk_softmax_compact_row_kernel*)run->ukernel->function;
  const npk_type type = sweep_type(run, "type");
  const size_t blocks = run->size / BLOCK;
  const size_t bytes = run->size * sweep_size_of(type);
  float max[MOST_BLOCKS], total[MOST_BLOCKS];
  for (size_t b = 0; b < blocks; b++) {
    max[b] = SWEEP_ABOVE_LOGITS;
    total[b] = 1;
  }
  npk_compact_row row = {sweep_input(run, type, run->size),
                         sweep_output(bytes),
                         run->size,
                         BLOCK,
                         1,
                         true,
                         max,
                         total};
  while (sweep_next(run)) {
    row.y = sweep_output(bytes);
    kernel(&row, 0, blocks);
  }
  sweep_report(run, run->size, 2 * bytes);
}
SWEEP_KIND(time_compact_row, .name = "softmax-compact-row", .sizes = {4096, 65536, 1048576})

static void time_short_rows(const sweep_run* run) {
  npk_softmax_short_rows_kernel* kernel = (npk_softmax_short_rows_kernel*)run->ukernel->function;
  const size_t n = run->ukernel->step;
  const size_t rows = run->size / n;
  const float* x = sweep_input(run, NPK_F32, rows * n);
  sweep_output(rows * n * sizeof(float));
  while (sweep_next(run)) {
    kernel(rows, n, x, n, sweep_output(rows * n * sizeof(float)), n, 1);
  }
  sweep_report(run, rows * n, 2 * rows * n * sizeof(float));
}
SWEEP_KIND(time_short_rows, .name = "softmax-short-rows", .sizes = SIZES)

static void time_packed_rows(const sweep_run* run) {
  npk_softmax_packed_rows_kernel* kernel = (npk_softmax_packed_rows_kernel*)run->ukernel->function;
  const size_t steps = run->size / run->ukernel->step;
  const size_t elements = steps * run->ukernel->step;
  const size_t rows = steps * 2 * run->ukernel->lanes;
  const float* x = sweep_input(run, NPK_F32, elements);
  sweep_output(elements * sizeof(float));
  while (sweep_next(run)) {
    kernel(rows, x, sweep_output(elements * sizeof(float)), 1);
  }
  sweep_report(run, elements, 2 * elements * sizeof(float));
}
SWEEP_KIND(time_packed_rows, .name = "softmax-packed-rows", .sizes = SIZES)

static void time_backward_rows(const sweep_run* run) {
  npk_softmax_backward_rows_kernel* kernel =
      (npk_softmax_backward_rows_kernel*)run->ukernel->function;
  const npk_type type = sweep_type(run, "type");
  const size_t n = run->size;
  const size_t row_bytes = n * sweep_size_of(type);
  const char* input = sweep_input(run, type, 4 * n);  // the stage "both" reads a second row
  npk_backward_rows rows = {
      .rows = 1, .n = n, .y = input, .dy = input + 2 * row_bytes, .y_stride = n, .scale = 1};
  sweep_output(row_bytes);
  while (sweep_next(run)) {
    rows.dx = sweep_output(row_bytes);
    kernel(&rows, 1);
  }
  sweep_report(run, n, row_bytes * (sweep_is(run, "stage", "sum") ? 2 : 3));
}
SWEEP_KIND(time_backward_rows, .name = "softmax-backward-rows", .sizes = SIZES)
