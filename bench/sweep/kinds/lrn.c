// The LRN kernels, for inference or backward, with a window of 5 where a kernel allows it.
#include "lrn-lanes/kernel.h"
#include "lrn-rows/kernel.h"
#include "lrn-terms/kernel.h"
#include "lrn-window/kernel.h"
#include "sweep.h"

enum { TAPS = 5 };

// Takes the run's scratch: backward's workspace, and then `spare` floats, which *rest gets.
static npk_lrn_operands make_operands(const sweep_run* run, size_t n, size_t spare, float** rest) {
  const npk_type type = sweep_type(run, "type");
  const char* input = sweep_input(run, type, 2 * n);
  float* scratch = sweep_scratch(run, 2 * n + spare);
  const bool backward = sweep_is(run, "math", "backward");
  *rest = scratch + 2 * n;
  return (npk_lrn_operands){
      .x = input,
      .dy = input + n * sweep_size_of(type),
      .y = sweep_output(n * sweep_size_of(type)),
      .factor = backward ? scratch : NULL,
      .slope = backward ? scratch + n : NULL,
      .k = 1,
      .coefficient = 1e-4f,
      .beta = 0.6f,  // only the general power reads it
  };
}

static size_t tensor_bytes(const sweep_run* run) {
  return run->size * sweep_size_of(sweep_type(run, "type"));
}

static void report_whole_step(const sweep_run* run) {
  const size_t dy_and_workspace = tensor_bytes(run) + 2 * run->size * sizeof(float);
  const bool backward = sweep_is(run, "math", "backward");
  sweep_report(run, run->size, 2 * tensor_bytes(run) + (backward ? dy_and_workspace : 0));
}

static void report_sums(const sweep_run* run) {
  const size_t floats = sweep_is(run, "math", "backward") ? 2 : 1;
  sweep_report(run, run->size, tensor_bytes(run) + floats * run->size * sizeof(float));
}

// NHWC with 256 channels, or for pairs a block of 8 channels with another after it.
static void time_lanes(const sweep_run* run) {
  npk_lrn_lanes_kernel* kernel = (npk_lrn_lanes_kernel*)run->ukernel->function;
  const size_t n = run->size;
  const bool pairs = sweep_number(run, "pairs");
  const size_t channels = pairs ? 8 : 256;
  size_t reach = sweep_number(run, "reach");
  if (reach == 0) {
    reach = run->ukernel->lanes == 1 ? 1 : TAPS / 2;
  }
  float* sums = NULL;
  const npk_lrn_operands operands = make_operands(run, 2 * n, 2 * (n + NPK_LRN_SLACK), &sums);
  const npk_lrn_lanes lanes = {.pixels = n / channels,
                               .stride = channels,
                               .channels = channels,
                               .before = reach,
                               .after = reach,
                               .following = pairs ? channels : 0,
                               .ahead = n,
                               .carry = sums + n + NPK_LRN_SLACK,
                               .first = !pairs};
  while (sweep_next(run)) {
    kernel(&operands, &lanes, sums);
  }
  report_sums(run);
}
SWEEP_KIND(time_lanes, .name = "lrn-lanes", .sizes = {256, 1024, 4096})

static void time_rows(const sweep_run* run) {
  npk_lrn_rows_kernel* kernel = (npk_lrn_rows_kernel*)run->ukernel->function;
  const size_t pitch = run->size + NPK_LRN_SLACK;
  const size_t bytes = tensor_bytes(run);
  float* terms[TAPS];
  npk_lrn_operands operands = make_operands(run, run->size, TAPS * pitch, &terms[0]);
  for (size_t tap = 1; tap < TAPS; tap++) {
    terms[tap] = terms[tap - 1] + pitch;
  }
  const npk_lrn_rows rows = {.n = run->size, .terms = terms, .count = TAPS, .fills = true};
  while (sweep_next(run)) {
    operands.y = sweep_output(bytes);
    kernel(&operands, &rows);
  }
  report_whole_step(run);
}
SWEEP_KIND(time_rows, .name = "lrn-rows", .sizes = {128, 1024, 4096})

static void time_terms(const sweep_run* run) {
  npk_lrn_terms_kernel* kernel = (npk_lrn_terms_kernel*)run->ukernel->function;
  const size_t n = run->size;
  float* terms = NULL;
  const npk_lrn_operands operands = make_operands(run, n, n + NPK_LRN_SLACK, &terms);
  while (sweep_next(run)) {
    kernel(&operands, 0, &(npk_lrn_run){n, 0, 1}, 1, 0, terms);
  }
  report_sums(run);
}
SWEEP_KIND(time_terms, .name = "lrn-terms", .sizes = {128, 1024, 4096})

static void time_window(const sweep_run* run) {
  npk_lrn_window_kernel* kernel = (npk_lrn_window_kernel*)run->ukernel->function;
  const npk_lrn_window window = {.first = -TAPS / 2, .last = TAPS / 2, .stride = 1, .line = 96};
  const size_t n = run->size;
  const size_t pitch = n + (size_t)2 * NPK_LRN_SLACK;
  float* terms = sweep_scratch(run, 2 * pitch) + NPK_LRN_SLACK;
  while (sweep_next(run)) {
    kernel(&window, 0, n, terms, NULL, terms + pitch);
  }
  sweep_report(run, n, 2 * n * sizeof(float));
}
SWEEP_KIND(time_window, .name = "lrn-window", .sizes = {128, 1024, 4096})
