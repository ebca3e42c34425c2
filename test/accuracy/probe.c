#include "probe.h"

#include "math/curve.h"

static vf evaluate(vf t, exp2_form form) {
  if (form == EXP2_PLAIN) {
    return vf_exp2(t);
  }
  // This scale makes the slope a power of two.
  const vf_exp_parts parts = vf_curve_reduce(t, vf_curve_through(vf_set(0), NPK_LN_2));
  return form == EXP2_ROUGH ? vf_curve_finish_roughly(parts, vf_set(1)) : vf_curve_finish(parts);
}

static void run(size_t n, const float* t, float* y, exp2_form form) {
  for (size_t i = 0; i < n; i += NPK_LANES) {
    vf_store(y + i, NPK_LANES, evaluate(vf_load(t + i, NPK_LANES, 0), form));
  }
}

const exp2_probe PROBE_NAME = {PROBE_ISA, NPK_HAS_SCALEF, NPK_HAS_PICK, NPK_PLAIN_GAIN, run};
