// The only C++ of the sweep: hands each variant's C benchmark to Google Benchmark.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <string>

#include "driver.h"
#include "support/float_mode.h"

namespace {

bool keep_subnormals = false;

benchmark::State& state_of(const sweep_run* run) {
  return *static_cast<benchmark::State*>(run->state);
}

void time_one(benchmark::State& state, const sweep_kind* kind, sweep_run run) {
  if (!npk_ukernel_supported(run.ukernel)) {
    state.SkipWithError((std::string("skipped: this CPU lacks ") + run.ukernel->isa).c_str());
    return;
  }
  const npk_test::FlushToZero mode(!keep_subnormals);
  run.state = &state;
  kind->time(&run);
}

void add_benchmark(const char* name, const sweep_kind* kind, sweep_run run) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library keeps what it registers
  benchmark::RegisterBenchmark(name, time_one, kind, run)->UseRealTime();
}

size_t past_the_caches() {
  size_t bytes = SWEEP_LEAST_ROTATION;
  for (const auto& cache : benchmark::CPUInfo::Get().caches) {
    bytes = std::max(bytes, 2 * static_cast<size_t>(cache.size));
  }
  return bytes;
}

bool take_flag(int& argc, char** argv, const std::string& flag) {
  const int before = argc;
  argc = static_cast<int>(std::remove(argv + 1, argv + argc, flag) - argv);
  return argc != before;
}

void print_help() {
  benchmark::PrintDefaultHelp();
  std::puts("          [--keep_subnormals]  do not flush them to zero");
  std::puts("          [--reuse_output]     write to one buffer, which may stay in the cache");
}

}  // namespace

bool sweep_next(const sweep_run* run) { return state_of(run).KeepRunning(); }

void sweep_report(const sweep_run* run, size_t elements, size_t bytes_read_and_written) {
  const auto rate = benchmark::Counter::kIsIterationInvariantRate;
  benchmark::UserCounters& counters = state_of(run).counters;
  counters["cpu_hz"] = sweep_cpu_frequency();
  counters["elements"] = {static_cast<double>(elements), rate};
  counters["bytes"] = {static_cast<double>(bytes_read_and_written), rate};
}

int main(int argc, char** argv) {
  keep_subnormals = take_flag(argc, argv, "--keep_subnormals");
  sweep_rotation = take_flag(argc, argv, "--reuse_output") ? 0 : past_the_caches();
  benchmark::Initialize(&argc, argv, print_help);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("normpack_isa", npk_isa());

  sweep_list(add_benchmark);
  return benchmark::RunSpecifiedBenchmarks() != 0 ? 0 : 1;
}
