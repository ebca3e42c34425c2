// Runs the sweep under WASI, whose C++ library lacks the threads and files that Google Benchmark
// needs. It takes the flags, and writes the JSON fields, that inspect_kernels.py uses.
// WebAssembly cannot flush subnormals, and a module that loads at all can run every variant.
#include <regex.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"

static regex_t filter;
static double min_time = 0.5;
static bool list_only;
static FILE* json;
static size_t matched;

// Batches of calls double until one lasts min_time.
typedef struct timer {
  const char* name;
  uint64_t batch, left;
  double start, seconds_per_call;
} timer;

bool sweep_next(const sweep_run* run) {
  timer* t = run->state;
  if (t->left == 0) {
    const double elapsed = sweep_seconds() - t->start;
    if (t->batch != 0 && elapsed >= min_time && elapsed > 0) {
      t->seconds_per_call = elapsed / (double)t->batch;
      return false;
    }
    t->left = t->batch = t->batch ? 2 * t->batch : 1;
    t->start = sweep_seconds();
  }
  t->left--;
  return true;
}

void sweep_report(const sweep_run* run, size_t elements, size_t bytes_read_and_written) {
  const timer* t = run->state;
  const double nanoseconds = 1e9 * t->seconds_per_call;
  const double element_rate = (double)elements / t->seconds_per_call;
  const double byte_rate = (double)bytes_read_and_written / t->seconds_per_call;
  const double hz = sweep_cpu_frequency();
  printf("%-100s %12.1f ns bytes=%.4g/s cpu_hz=%.4g elements=%.4g/s\n", t->name, nanoseconds,
         byte_rate, hz, element_rate);
  fflush(stdout);
  if (json) {
    fprintf(
        json,
        "%s\n{\"name\": \"%s\", \"iterations\": %llu, \"real_time\": %g, \"time_unit\": \"ns\", "
        "\"bytes\": %g, \"cpu_hz\": %g, \"elements\": %g}",
        matched > 1 ? "," : "", t->name, (unsigned long long)t->batch, nanoseconds, byte_rate, hz,
        element_rate);
  }
}

static void time_if_matched(const char* name, const sweep_kind* kind, sweep_run run) {
  char full_name[300];
  snprintf(full_name, sizeof full_name, "%s/real_time", name);
  if (regexec(&filter, full_name, 0, NULL, 0) != 0) {
    return;
  }
  matched++;
  if (list_only) {
    puts(full_name);
    return;
  }
  run.state = &(timer){.name = full_name};
  kind->time(&run);
}

static const char* value_of(const char* argument, const char* flag) {
  return strncmp(argument, flag, strlen(flag)) == 0 ? argument + strlen(flag) : NULL;
}

static bool take_argument(const char* argument, const char** pattern) {
  const char* filter = value_of(argument, "--benchmark_filter=");
  const char* seconds = value_of(argument, "--benchmark_min_time=");
  const char* path = value_of(argument, "--benchmark_out=");
  if (filter) {
    *pattern = filter;
  } else if (seconds) {
    char* rest = NULL;
    min_time = strtod(seconds, &rest);
    return *rest == '\0' && isfinite(min_time);
  } else if (path) {
    json = fopen(path, "w");
    return json != NULL;
  } else if (strcmp(argument, "--benchmark_list_tests") == 0) {
    list_only = true;
  } else if (strcmp(argument, "--reuse_output") == 0) {
    sweep_rotation = 0;
  } else {
    return strcmp(argument, "--keep_subnormals") == 0;
  }
  return true;
}

int main(int argc, char** argv) {
  const char* pattern = ".";
  sweep_rotation = SWEEP_LEAST_ROTATION;
  for (int i = 1; i < argc; i++) {
    if (!take_argument(argv[i], &pattern)) {
      fprintf(stderr,
              "sweep: cannot use '%s'; the flags are --benchmark_filter=REGEX "
              "--benchmark_min_time=SECONDS --benchmark_out=/ABSOLUTE/PATH --benchmark_list_tests "
              "--reuse_output\n",
              argv[i]);
      return 2;
    }
  }
  if (regcomp(&filter, pattern, REG_EXTENDED | REG_NOSUB) != 0) {
    fprintf(stderr, "sweep: '%s' is not a regular expression\n", pattern);
    return 2;
  }
  if (json) {
    fprintf(json, "{\"context\": {\"normpack_isa\": \"%s\"}, \"benchmarks\": [", npk_isa());
  }
  sweep_list(time_if_matched);
  if (json && (fputs("]}\n", json) < 0 || fclose(json) != 0)) {
    perror("sweep: writing the JSON");
    return 1;
  }
  if (matched == 0) {
    fprintf(stderr, "sweep: no benchmark matches '%s'\n", pattern);
  }
  return matched != 0 ? 0 : 1;
}
