// The system reports a nominal clock, often far below the boosted one, so this measures it.
#include <stdint.h>
#include <time.h>

#include "driver.h"

enum { TURNS = 20000, CYCLES_IN_A_TURN = 8, TRIALS = 5 };

static volatile uint32_t opaque = 1;

double sweep_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// Each operation takes one cycle and needs the one before it.
static double time_chain(void) {
  const double start = sweep_seconds();
  uint32_t a = opaque;
  uint32_t b = opaque;
  for (int turn = 0; turn < TURNS; turn++) {
    for (int pair = 0; pair < CYCLES_IN_A_TURN / 2; pair++) {
      a += b;
      b ^= a;
    }
  }
  opaque = b;
  return sweep_seconds() - start;
}

double sweep_cpu_frequency(void) {
  double best = INFINITY;
  for (int trial = 0; trial < TRIALS; trial++) {
    best = fmin(best, time_chain());
  }
  return TURNS * CYCLES_IN_A_TURN / best;
}
