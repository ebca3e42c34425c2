// Sweeps each exp method over the f32 values of its domain, and prints its worst error.
// Fails if one is past its bound. The reference is the C library's, in double precision.
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "normpack/ukernels.h"
#include "probe.h"

enum { BLOCK = 2048, MOST_METHODS = 16 };

// Relative, where the exact result is normal.
static const double bound = 2.5e-7;
static const double rough_bound = 1.05e-4;

typedef struct function {
  double (*exact)(double);
  float highest;     // the domain runs from -inf to here
  float zero_below;  // where the result must be exactly 0
} function;

static const function natural_exp = {exp, 0.0f, -105.0f};
static const function binary_exp = {exp2, 127.0f, -151.0f};

typedef struct worst {
  double error;
  float input;
} worst;

typedef struct method {
  const char* isa;
  const char* name;
  npk_f32_raddstoreexpminusmax_fn kernel;  // one of these two
  const exp2_probe* probe;
  exp2_form form;
  worst relative;
  worst ulps;
} method;

static bool cpu_runs(const char* isa) { return npk_ukernel_supported(&(npk_ukernel){.isa = isa}); }

// The shapes of one method differ only in their sums, so its first stands for all.
static size_t find_kernels(method* methods) {
  size_t found = 0;
  size_t count = 0;
  const npk_ukernel* ukernels = npk_ukernels(&count);
  for (const npk_ukernel* u = ukernels; u < ukernels + count; u++) {
    bool wanted = strcmp(u->kind, "f32-raddstoreexpminusmax") == 0 && cpu_runs(u->isa);
    const char* name = wanted ? u->parameters + strlen("method=") : "";
    for (size_t i = 0; i < found; i++) {
      wanted &= strcmp(methods[i].isa, u->isa) != 0 || strcmp(methods[i].name, name) != 0;
    }
    if (wanted && found < MOST_METHODS) {
      methods[found++] = (method){
          .isa = u->isa, .name = name, .kernel = (npk_f32_raddstoreexpminusmax_fn)u->function};
    }
  }
  return found;
}

static size_t find_probes(method* methods) {
  static const char* const names[4][3] = {{"exp2", "rough"},
                                          {"exp2_scalef", "rough_scalef"},
                                          {"exp2", "rough_gain", "monic"},
                                          {"exp2", "rough_pick", "pick"}};
#define PROBE(isa) &probe_##isa,
  const exp2_probe* const probes[] = {EACH_PROBE NULL};
  size_t found = 0;
  for (const exp2_probe* const* p = probes; *p; p++) {
    const char* const* name = names[(*p)->gain != 1 ? 2 + (*p)->has_pick : (*p)->has_scalef];
    for (exp2_form form = EXP2_PLAIN; form <= EXP2_CURVE && name[form] && cpu_runs((*p)->isa);
         form++) {
      methods[found++] = (method){.isa = (*p)->isa, .name = name[form], .probe = *p, .form = form};
    }
  }
  return found;
}

static void note(worst* so_far, double error, float input) {
  if (!(error <= so_far->error)) {
    *so_far = (worst){isnan(error) ? INFINITY : error, input};
  }
}

// The power of two at or below a positive number.
static double binade(double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  bits &= UINT64_C(0x7FF) << 52;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static void measure_block(const function* f, method* methods, size_t count, const float* x) {
  static double exact[BLOCK];
  static float y[BLOCK];
  for (size_t i = 0; i < BLOCK; i++) {
    exact[i] = x[i] < f->zero_below ? 0 : f->exact(x[i]);
  }
  for (method* m = methods; m < methods + count; m++) {
    if (m->kernel) {
      m->kernel(BLOCK, x, 0.0f, y);
    } else {
      m->probe->run(BLOCK, x, y, m->form);
    }
    const double gain = m->form == EXP2_PLAIN ? 1 : m->probe->gain;
    const double least = FLT_MIN * fmax(gain, 1);  // with or without the gain, a normal number
    for (size_t i = 0; i < BLOCK; i++) {
      const double expected = gain * exact[i];
      if (expected >= least || y[i] > least) {
        note(&m->relative, fabs(y[i] - expected) / expected, x[i]);
        note(&m->ulps, fabs(y[i] - expected) * 0x1p23 / binade(expected), x[i]);
      } else if (!(y[i] >= 0 && y[i] <= (expected == 0 ? 0 : least))) {
        note(&m->relative, INFINITY, x[i]);
      }
    }
  }
}

// Takes every stride-th float from `end`, which is always among them, towards zero.
static void measure_range(const function* f, method* methods, size_t count, float end,
                          int64_t stride) {
  uint32_t end_bits = 0;
  memcpy(&end_bits, &end, sizeof end_bits);
  const uint32_t sign = end_bits & 0x80000000;
  for (int64_t magnitude = end_bits - sign; magnitude >= 0;) {
    float x[BLOCK];
    for (size_t i = 0; i < BLOCK; i++, magnitude -= stride) {
      const uint32_t bits = sign | (uint32_t)(magnitude > 0 ? magnitude : 0);
      memcpy(&x[i], &bits, sizeof bits);
    }
    measure_block(f, methods, count, x);
  }
}

static bool sweep(const function* f, size_t (*find)(method*), int64_t stride) {
  method methods[MOST_METHODS];
  const size_t count = find(methods);
  measure_range(f, methods, count, -INFINITY, stride);
  measure_range(f, methods, count, f->highest, stride);

  bool passed = count != 0;
  for (const method* m = methods; m < methods + count; m++) {
    const bool within = m->relative.error <= (m->form == EXP2_ROUGH ? rough_bound : bound);
    printf("%-16s %-12s %9.3g  %-16a %7.2f  %a%s\n", m->isa, m->name, m->relative.error,
           m->relative.input, m->ulps.error, m->ulps.input, within ? "" : "  PAST ITS BOUND");
    passed &= within;
  }
  return passed;
}

int main(int argc, char** argv) {
  char* rest = "";
  const long stride = argc == 2 ? strtol(argv[1], &rest, 10) : 1;
  if (argc > 2 || *rest || stride < 1 || stride > 1000000) {
    fprintf(stderr, "usage: %s [N]\nTries every Nth float; N is 1 to 1000000.\n", argv[0]);
    return 2;
  }
  printf("%-16s %-12s %9s  %-16s %7s  %s\n", "isa", "method", "relative", "at", "ulp", "at");
  const bool kernels_passed = sweep(&natural_exp, find_kernels, stride);
  const bool probes_passed = sweep(&binary_exp, find_probes, stride);
  return kernels_passed && probes_passed ? 0 : 1;
}
