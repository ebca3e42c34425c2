// Questions about the generated registry.
#include "normpack/ukernels.h"

#include <string.h>

#include "dispatch/isa.h"

bool npk_ukernel_supported(const npk_ukernel* ukernel) {
  return npk_cpu_runs(npk_isa_by_name(ukernel->isa));
}

const npk_ukernel* npk_selected_ukernel(const char* kind) {
  size_t count = 0;
  const npk_ukernel* ukernels = npk_ukernels(&count);
  for (size_t i = 0; i < count; i++) {
    if (ukernels[i].selected && strcmp(ukernels[i].kind, kind) == 0 &&
        npk_isa_by_name(ukernels[i].isa) == npk_selected_isa()) {
      return &ukernels[i];
    }
  }
  return NULL;
}
