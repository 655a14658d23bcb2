// What a program pays before its kernels run at full speed.

#include <sstream>
#include <stdexcept>

#include "harness/bench.hpp"
#include "support/process.hpp"

namespace ingot::bench {
namespace {

using test::sibling;
using test::Strings;
using test::TemporaryFolder;

constexpr int rounds = 5;
/// The status of a program that is missing, or lacks a library.
constexpr int not_installed = 127;

std::string output_of(const Strings& command, const Strings& settings = {}) {
  const test::Outcome outcome = test::run(command, settings);
  if (outcome.status != 0) throw std::runtime_error(command[0] + ": " + outcome.output);
  return outcome.output;
}

/// No cache but those in `folder`.
Strings settings_for(const TemporaryFolder& folder) {
  return {on_gpu() ? "INGOT_DEVICE=cuda" : "INGOT_DEVICE=cpu", "INGOT_CACHE_DIR=" + folder.path(),
          "POCL_CACHE_DIR=" + folder.path(), "CUDA_CACHE_DISABLE=1"};
}

struct FirstLaunch {
  double seconds = 0;
  double resident_bytes = 0;
};

FirstLaunch first_launch(const std::string& program, const TemporaryFolder& cache = {}) {
  FirstLaunch result;
  std::istringstream output(output_of({sibling(program)}, settings_for(cache)));
  if (!(output >> result.seconds >> result.resident_bytes)) throw std::runtime_error(output.str());
  return result;
}

void report_times(const char* name, const char* peer, const std::function<double()>& ours,
                  const std::function<double()>& theirs, double target) {
  const std::vector<double> times = medians({ours, theirs}, rounds);
  report({name, peer, 1e3 * times[0], 1e3 * times[1], "ms", Row::Goal::at_most, target});
}

double cold_seconds() { return first_launch("first_launch_ingot").seconds; }

void compare_cold(const char* peer, const char* program, double target) {
  const char* name = "first launch, cold cache";
  if (test::run({sibling(program)}, settings_for({})).status == not_installed) {
    skip(name, peer + std::string(" is not installed"));
    return;
  }
  report_times(name, peer, cold_seconds, [&] { return first_launch(program).seconds; }, target);
}

BENCH_CPU(first_launch_cold) { compare_cold("PoCL", "first_launch_pocl", 0.1); }

BENCH_GPU(first_launch_cold) { compare_cold("NVRTC", "first_launch_nvrtc", 0.5); }

BENCH(first_launch_cached) {
  const TemporaryFolder cache;
  const auto cached_seconds = [&] { return first_launch("first_launch_ingot", cache).seconds; };
  cached_seconds();
  report_times("first launch, disk cache", "cold cache", cached_seconds, cold_seconds, 0.2);
}

BENCH_CPU(compile_time) {
  const char* name = "compiling ten kernels";
  const std::string source = INGOT_SOURCE_DIR "/bench/latency/programs/ten_kernels.cpp";
  if (!std::filesystem::exists(INGOT_COMPILER) || !std::filesystem::exists(source)) {
    skip(name, "needs Clang and the sources");
    return;
  }
  const auto time = [&](Strings command) {
    command.insert(command.end(), {"-O2", "-c", source, "-o", "/dev/null"});
    return [command] { return seconds([&] { output_of(command); }); };
  };
  report_times(name, "Clang without the plugin", time({sibling("ingot-c++")}),
               time({INGOT_COMPILER, "-std=c++20", "-isystem", INGOT_SOURCE_DIR "/include",
                     "-DWITHOUT_PLUGIN"}),
               1.25);
}

BENCH_CPU(resident_memory) {
  const double megabytes = first_launch("first_launch_ingot").resident_bytes / 1e6;
  report(
      {"resident memory, small program", "a budget", megabytes, 100, "MB", Row::Goal::at_most, 1});
}

}  // namespace
}  // namespace ingot::bench
