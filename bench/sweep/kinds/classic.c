// The two public kernels.
#include "sweep.h"

#define SIZES {10, 100, 1000, 4096, 10000, 100000, 1000000, 10000000, 100000000}

static void time_rmax(const sweep_run* run) {
  const npk_f32_rmax_fn rmax = (npk_f32_rmax_fn)run->ukernel->function;
  const size_t n = run->size;
  const float* x = sweep_input(run, NPK_F32, n);
  while (sweep_next(run)) {
    rmax(n, x);
  }
  sweep_report(run, n, n * sizeof(float));
}
SWEEP_KIND(time_rmax, .name = "f32-rmax", .sizes = SIZES, .wide = true)

static void time_raddstoreexpminusmax(const sweep_run* run) {
  const npk_f32_raddstoreexpminusmax_fn kernel =
      (npk_f32_raddstoreexpminusmax_fn)run->ukernel->function;
  const size_t n = run->size;
  const float* x = sweep_input(run, NPK_F32, n);
  const float max = ((npk_f32_rmax_fn)npk_selected_ukernel("f32-rmax")->function)(n, x);
  sweep_output(n * sizeof(float));
  while (sweep_next(run)) {
    kernel(n, x, max, sweep_output(n * sizeof(float)));
  }
  sweep_report(run, n, 2 * n * sizeof(float));
}
SWEEP_KIND(time_raddstoreexpminusmax, .name = "f32-raddstoreexpminusmax", .sizes = SIZES,
           .wide = true)
