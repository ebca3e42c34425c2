// The operators' exp2 is inline, so probe.c is compiled around it for each instruction set.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct exp2_probe {
  const char* isa;
  bool has_scalef;
  void (*run)(size_t n, const float* t, float* y, bool roughly);  // n is a multiple of 16
} exp2_probe;

// The build defines EACH_PROBE as PROBE(scalar) PROBE(sse2) and so on.
#define PROBE(isa) extern const exp2_probe probe_##isa;
EACH_PROBE
#undef PROBE
