// The only C++ of the sweep: hands each variant's C benchmark to Google Benchmark.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>
#include <string>

#include "support/float_mode.h"
#include "sweep.h"

namespace {

bool keep_subnormals = false;

std::map<std::string, const sweep_kind*>& kinds() {
  static std::map<std::string, const sweep_kind*> by_name;
  return by_name;
}

benchmark::State& state_of(const sweep_run* run) {
  return *static_cast<benchmark::State*>(run->state);
}

void time_one(benchmark::State& state, const npk_ukernel* ukernel, sweep_data data, size_t size) {
  if (!npk_ukernel_supported(ukernel)) {
    state.SkipWithError((std::string("skipped: this CPU lacks ") + ukernel->isa).c_str());
    return;
  }
  const npk_test::FlushToZero mode(!keep_subnormals);
  const sweep_run run = {ukernel, data, size, &state};
  kinds().at(ukernel->kind)->time(&run);
}

void add_benchmarks(const npk_ukernel& ukernel, const sweep_kind& kind) {
  for (const sweep_data data : {SWEEP_LOGITS, SWEEP_WIDE}) {
    for (const size_t size : kind.sizes) {
      if (size == 0 || (data == SWEEP_WIDE && !kind.wide)) continue;
      const std::string name =
          ukernel.name + ((data == SWEEP_WIDE ? "/wide/" : "/logits/") + std::to_string(size));
      benchmark::RegisterBenchmark(name.c_str(), time_one, &ukernel, data, size)->UseRealTime();
    }
  }
}

// Twice the last cache, and at least 128 MiB: WebAssembly and some hosts report no caches.
size_t past_the_caches() {
  size_t bytes = size_t{128} << 20;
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

void sweep_add_kind(const sweep_kind* kind) { kinds()[kind->name] = kind; }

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

  std::set<std::string> untimed;
  size_t count = 0;
  const npk_ukernel* ukernels = npk_ukernels(&count);
  for (size_t i = 0; i < count; i++) {
    if (kinds().count(ukernels[i].kind) != 0) {
      add_benchmarks(ukernels[i], *kinds().at(ukernels[i].kind));
    } else {
      untimed.insert(ukernels[i].kind);
    }
  }
  const size_t matched = benchmark::RunSpecifiedBenchmarks();
  for (const std::string& kind : untimed) {
    std::fprintf(stderr, "sweep: %s has no benchmark; add one in bench/sweep/kinds\n",
                 kind.c_str());
  }
  return matched != 0 && untimed.empty() ? 0 : 1;
}
