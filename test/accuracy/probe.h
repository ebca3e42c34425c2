// The operators' exp2 is inline, so probe.c is compiled around it for each instruction set.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The last two are those of math/curve.h, and have its gain.
typedef enum exp2_form { EXP2_PLAIN, EXP2_ROUGH, EXP2_CURVE } exp2_form;

typedef struct exp2_probe {
  const char* isa;
  bool has_scalef, has_pick;
  float gain;  // where it is 1, the curve is the plain form
  void (*run)(size_t n, const float* t, float* y, exp2_form form);  // n is a multiple of 16
} exp2_probe;

// The build defines EACH_PROBE as PROBE(scalar) PROBE(sse2) and so on.
#define PROBE(isa) extern const exp2_probe probe_##isa;
EACH_PROBE
#undef PROBE
