// NORMPACK_VERBOSE=1. Each line on stderr is "normpack", a record type, and key=value fields:
//   normpack cpu isa=avx2 name=<the rest of the line>
//   normpack selected kernel=<name>
//   normpack call op=softmax type=f32 shape=8x1000x1 kernels=<name>,<name> time_ns=2104
#pragma once

#include <stddef.h>

#include "dispatch/once.h"
#include "normpack.h"

enum { NPK_TRACED_KERNELS = 16 };

// What one call ran. Operators pass NULL around instead when the output is off.
typedef struct npk_trace {
  long long start_ns;
  npk_once kernels[NPK_TRACED_KERNELS];  // names; any of the call's threads may add one
} npk_trace;

enum { NPK_VERBOSE_OFF = 1, NPK_VERBOSE_ON };
extern npk_once npk_verbosity;

long long npk_clock_ns(void);
void npk_report_cpu(const char* isa);

// Returns the trace, or NULL if the output is off. A family's first call also lists the kernels
// that were selected for it: `names` comes from its table, and `listed` is its own.
npk_trace* npk_trace_start(npk_trace* trace, const char* names, npk_once* listed);
void npk_trace_add(npk_trace* trace, const char* kernel);
// Prints the call's line. The shape is a printf format, and may go on with more fields.
void npk_trace_end(npk_trace* trace, const char* op, npk_type type, const char* shape, ...);

static inline npk_trace* npk_trace_begin(npk_trace* trace, const char* names, npk_once* listed) {
  return npk_once_get(&npk_verbosity) == NPK_VERBOSE_OFF ? NULL
                                                         : npk_trace_start(trace, names, listed);
}

// The function in a table's slot, to be called: NPK_RUN(trace, kernels->slot)(arguments).
#define NPK_RUN(trace, slot) ((trace) ? npk_trace_add(trace, (slot).name) : (void)0, (slot).run)
