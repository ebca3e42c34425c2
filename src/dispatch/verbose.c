#include "dispatch/verbose.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dispatch/isa.h"

npk_once npk_verbosity;

static bool verbose(void) {
  if (npk_once_get(&npk_verbosity) == 0) {
    const char* level = getenv("NORMPACK_VERBOSE");
    const bool on = level && level[0] && strcmp(level, "0") != 0;
    npk_once_set(&npk_verbosity, on ? NPK_VERBOSE_ON : NPK_VERBOSE_OFF);
  }
  return npk_once_get(&npk_verbosity) == NPK_VERBOSE_ON;
}

// A line is built whole and written at once, so that lines of different threads do not mix.
typedef struct line {
  char text[2048];
  size_t length;
} line;

static void append_list(line* to, const char* format, va_list arguments) {
  vsnprintf(to->text + to->length, sizeof to->text - to->length, format, arguments);
  to->length = strlen(to->text);
}

static void append(line* to, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append_list(to, format, arguments);
  va_end(arguments);
}

void npk_report_cpu(const char* isa) {
  if (verbose()) {
    fprintf(stderr, "normpack cpu isa=%s name=%s\n", isa, npk_cpu_name());
  }
}

npk_trace* npk_trace_start(npk_trace* trace, const char* names, npk_once* listed) {
  if (!verbose()) {
    return NULL;
  }
  if (npk_once_set(listed, 1) == 0) {
    for (; *names; names += strlen(names) + 1) {
      fprintf(stderr, "normpack selected kernel=%s\n", names);
    }
  }
  memset(trace, 0, sizeof *trace);
  trace->start_ns = npk_clock_ns();
  return trace;
}

void npk_trace_add(npk_trace* trace, const char* kernel) {
  for (size_t i = 0; i < NPK_TRACED_KERNELS; i++) {
    intptr_t found = npk_once_get(&trace->kernels[i]);
    if (found == 0) {
      found = npk_once_set(&trace->kernels[i], (intptr_t)kernel);
    }
    if (found == 0 || found == (intptr_t)kernel) {
      return;
    }
  }
}

void npk_trace_end(npk_trace* trace, const char* op, npk_type type, const char* shape, ...) {
  static const char* const type_names[] = {"f32", "f16", "bf16", "s8", "u8"};
  const long long nanoseconds = npk_clock_ns() - trace->start_ns;

  line call = {"", 0};
  append(&call, "normpack call op=%s type=%s shape=", op, type_names[type]);
  va_list arguments;
  va_start(arguments, shape);
  append_list(&call, shape, arguments);
  va_end(arguments);
  append(&call, " kernels=");
  for (size_t i = 0; i < NPK_TRACED_KERNELS && npk_once_get(&trace->kernels[i]); i++) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): npk_trace_add stored a pointer
    append(&call, "%s%s", i ? "," : "", (const char*)npk_once_get(&trace->kernels[i]));
  }
  append(&call, " time_ns=%lld\n", nanoseconds);
  fputs(call.text, stderr);
}
