// Pairs the registry's variants with the benchmarks in kinds/.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"

enum { MOST_KINDS = 64 };

static const sweep_kind* kinds[MOST_KINDS];
static size_t kind_count;

void sweep_add_kind(const sweep_kind* kind) {
  if (kind_count < MOST_KINDS) {  // one more would count as missing
    kinds[kind_count++] = kind;
  }
}

static void refuse(const sweep_run* run) {
  fprintf(stderr, "sweep: %s has no benchmark; add one in bench/sweep/kinds\n", run->ukernel->kind);
  exit(EXIT_FAILURE);
}

static const sweep_kind* find_kind(const char* name) {
  static const sweep_kind missing = {.time = refuse, .sizes = {1}};
  for (size_t i = 0; i < kind_count; i++) {
    if (strcmp(kinds[i]->name, name) == 0) {
      return kinds[i];
    }
  }
  return &missing;
}

void sweep_list(void (*add)(const char* name, const sweep_kind* kind, sweep_run run)) {
  size_t count = 0;
  const npk_ukernel* ukernels = npk_ukernels(&count);
  for (const npk_ukernel* u = ukernels; u < ukernels + count; u++) {
    const sweep_kind* kind = find_kind(u->kind);
    for (sweep_data data = SWEEP_LOGITS; data <= (kind->wide ? SWEEP_WIDE : SWEEP_LOGITS); data++) {
      for (size_t i = 0; i < SWEEP_MOST_SIZES && kind->sizes[i] != 0; i++) {
        char name[256];
        snprintf(name, sizeof name, "%s/%s/%zu", u->name, data == SWEEP_WIDE ? "wide" : "logits",
                 kind->sizes[i]);
        add(name, kind, (sweep_run){.ukernel = u, .data = data, .size = kind->sizes[i]});
      }
    }
  }
}
