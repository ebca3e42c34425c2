#include "probe.h"

#include "math/exp2.h"

static void run(size_t n, const float* t, float* y, bool roughly) {
  for (size_t i = 0; i < n; i += NPK_LANES) {
    const vf_exp_parts parts = vf_exp2_reduce(vf_load(t + i, NPK_LANES, 0));
    vf_store(y + i, NPK_LANES, roughly ? vf_exp2_finish_roughly(parts) : vf_exp2_finish(parts));
  }
}

const exp2_probe PROBE_NAME = {PROBE_ISA, NPK_HAS_SCALEF, run};
