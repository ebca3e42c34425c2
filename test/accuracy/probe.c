#include "probe.h"

#include "math/exp2.h"

static void run(size_t n, const float* t, float* y) {
  for (size_t i = 0; i < n; i += NPK_LANES) {
    vf_store(y + i, NPK_LANES, vf_exp2(vf_load(t + i, NPK_LANES, 0)));
  }
}

const exp2_probe PROBE_NAME = {PROBE_ISA, NPK_HAS_SCALEF ? "exp2_scalef" : "exp2", run};
