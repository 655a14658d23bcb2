// What a program pays before its kernels run at full speed.

#include <numeric>
#include <sstream>
#include <stdexcept>

#include "harness/bench.hpp"
#include "harness/programs.hpp"

namespace ingot::bench {
namespace {

using test::sibling;
using test::Strings;
using test::TemporaryFolder;

constexpr int rounds = 5;
/// The status of a program that is missing, or lacks a library.
constexpr int not_installed = 127;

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

struct Answers {
  std::vector<double> seconds;
  std::vector<double> waits;
  Strings hashes;
};

Answers answers_to(Strings steps, const TemporaryFolder& cache, const Strings& more = {}) {
  steps.insert(steps.begin(), sibling("language_model"));
  // The driver's cache is how a product that was loaded in the background reaches its launch.
  Strings settings = settings_for(cache);
  settings.insert(settings.end(), {"CUDA_CACHE_DISABLE=0", "CUDA_CACHE_PATH=" + cache.path()});
  settings.insert(settings.end(), more.begin(), more.end());
  std::istringstream output(output_of(steps, settings));
  Answers answers;
  double seconds = 0;
  double waits = 0;
  for (std::string hash; output >> seconds >> waits >> hash;) {
    answers.seconds.push_back(seconds);
    answers.waits.push_back(waits);
    answers.hashes.push_back(hash);
  }
  return answers;
}

double after_the_first(const std::vector<double>& values) {
  return std::accumulate(values.begin() + 1, values.end(), 0.0);
}

BENCH(new_prompt_lengths) {
  const Strings steps{"20", "idle", "7", "33", "64", "128", "100", "3", "300", "17", "129", "50"};
  const Answers ours = answers_to(steps, {}, {"INGOT_COMPILE=background"});
  const Answers waiting = answers_to(steps, {}, {"INGOT_COMPILE=wait"});
  if (ours.hashes != waiting.hashes) throw std::runtime_error("the logits depend on the variant");
  const char* peer = "waiting for each variant";
  report({"ten new prompt lengths", peer, 1e3 * after_the_first(ours.seconds),
          1e3 * after_the_first(waiting.seconds), "ms", Row::Goal::at_most, 0.25});
  report({"ten new prompt lengths, stalls", peer, after_the_first(ours.waits),
          after_the_first(waiting.waits), "kernels", Row::Goal::at_most, 0.1});
}

/// As `INGOT_SHIP` spells it.
std::string own_target() {
  if (!on_gpu()) return __builtin_cpu_supports("x86-64-v4") ? "x86-64-v4" : "x86-64-v3";
  const std::string ptx = compile({}, [] {}).code(Stage::native);
  const std::size_t name = ptx.find("sm_", ptx.find(".target"));
  return ptx.substr(name, ptx.find_first_of("a,\n", name) - name);
}

BENCH(first_prompt_shipped) {
  const TemporaryFolder kernels;
  const std::string place = "INGOT_KERNELS=" + kernels.path();
  const Answers shipping = answers_to({"20"}, {}, {place, "INGOT_SHIP=" + own_target()});
  const Answers shipped = answers_to({"20"}, {}, {place, "INGOT_CACHE_SIZE=0"});
  const Answers cold = answers_to({"20"}, {}, {"INGOT_CACHE_SIZE=0"});
  if (shipped.hashes != shipping.hashes) throw std::runtime_error("shipping changed the logits");
  report({"first prompt, shipped kernels", "no cache", 1e3 * shipped.seconds.at(0),
          1e3 * cold.seconds.at(0), "ms", Row::Goal::at_most, 0.05});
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
