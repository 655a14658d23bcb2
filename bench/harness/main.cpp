// bench_<topic> [--json] [--device cpu|cuda] [--] [part of a name]
// With --json each row is an object on a line of its own, and scripts/bench makes the list.

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "harness/bench.hpp"
#include "harness/session.hpp"

namespace ingot::bench {
namespace {

struct Benchmark {
  std::string name;
  detail::Where where;
  void (*body)();
};

std::vector<Benchmark>& benchmarks() {
  static std::vector<Benchmark> all;
  return all;
}

/// False if it failed.
bool run(const Benchmark& benchmark) {
  if (on_gpu() && ingot::detail::gpu_driver_is_broken()) {
    std::fprintf(stderr, "FAILED %s on cuda: %s\n", benchmark.name.c_str(), why_no_gpu().c_str());
    return false;
  }
  if (on_gpu() && !why_no_gpu().empty()) {
    skip(benchmark.name, "no NVIDIA GPU");
  } else if (benchmark.body == nullptr) {
    skip(benchmark.name, "its peer needs nvcc, which the build did not find");
  } else {
    try {
      set_device(find_device(session.device));
      benchmark.body();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "FAILED %s on %s: %s\n", benchmark.name.c_str(), session.device.c_str(),
                   error.what());
      return false;
    }
  }
  return true;
}

}  // namespace

bool on_gpu() { return session.device == "cuda"; }

bool detail::enrol(const char* name, Where where, void (*body)()) {
  benchmarks().push_back({name, where, body});
  return true;
}

}  // namespace ingot::bench

int main(int argc, char** argv) {
  using namespace ingot::bench;
  using Where = ingot::bench::detail::Where;
  std::vector<std::string> wanted{"cpu", "cuda"};
  std::string_view filter;
  for (int i = 1; i < argc; ++i) {
    const std::string_view argument = argv[i];
    if (argument == "--json") {
      session.json = true;
    } else if (argument == "--device" && i + 1 < argc) {
      std::erase_if(wanted, [name = argv[++i]](const std::string& kind) { return kind != name; });
    } else if (argument != "--") {
      filter = argument;
    }
  }
  if (wanted.empty() || filter.starts_with('-')) {
    std::fprintf(stderr, "usage: %s [--json] [--device cpu|cuda] [part of a name]\n", argv[0]);
    return 2;
  }
  // By default OpenMP's idle threads spin for 200 ms, on cores that Ingot's turn needs.
  setenv("KMP_BLOCKTIME", "1", 0);

  bool passed = true;
  for (const std::string& kind : wanted) {
    session.device = kind;
    const auto other = on_gpu() ? Where::cpu : Where::gpu;
    for (const Benchmark& benchmark : benchmarks()) {
      if (benchmark.where != other && benchmark.name.find(filter) != std::string::npos) {
        passed &= run(benchmark);
      }
    }
  }
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
