// What the two drivers share: shim.cc for Google Benchmark, and wasi_driver.c where it cannot run.
// A driver defines main, sweep_next and sweep_report.
#pragma once

#include "sweep.h"

#ifdef __cplusplus
extern "C" {
#endif

// Calls `add` for each benchmark of each variant. A kind with none gets one that fails.
void sweep_list(void (*add)(const char* name, const sweep_kind* kind, sweep_run run));

// The bytes that outputs rotate through, or 0 to keep them in one place. It is twice the last
// cache, and at least this: WebAssembly and some hosts report no caches.
enum { SWEEP_LEAST_ROTATION = 128 << 20 };
extern size_t sweep_rotation;

double sweep_seconds(void);
// The clock that this core runs at now, in Hz.
double sweep_cpu_frequency(void);

#ifdef __cplusplus
}
#endif
