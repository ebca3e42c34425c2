// The yardstick: a copy that moves as many bytes as the operator must.
#include <stdlib.h>
#include <string.h>

#include "driver.h"

typedef struct {
  race_call call;
  const race_problem* problem;
} copy;

static bool run(race_call* call) {
  const race_problem* p = ((copy*)call)->problem;
  memcpy(p->y, p->x, p->copy_bytes);
  return true;
}

static void release(race_call* call) { free(call); }

race_call* race_prepare(const race_problem* problem) {
  copy* self = malloc(sizeof(copy));
  if (self == NULL) return NULL;
  *self = (copy){{run, release, NULL}, problem};
  return &self->call;
}
