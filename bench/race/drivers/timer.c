// The timing loop, linked into every driver.
#include <time.h>

#include "driver.h"

static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

// Nanoseconds for all the calls, or -1 if one failed.
double race_time(race_call* call, size_t calls) {
  const double start = now_ns();
  for (size_t i = 0; i < calls; i++) {
    if (!call->run(call)) return -1;
  }
  return now_ns() - start;
}

const char* race_implementation(const race_call* call) { return call->implementation; }

void race_release(race_call* call) { call->release(call); }
