// The main of GCC's build. It prints each case's name and summary, or with --list all its values.

#include <cstdio>
#include <string_view>

#include "oracle/on_host.hpp"
#include "oracle/results.hpp"

namespace oracle {
namespace {

constexpr int most_steps = 20000;

struct Run {
  u64 seed = 0;
  bool backwards = false;
  Index thread = 0;
  int steps = 0;
  bool gave_up = false;
  Result result{};
} current;

Run run(const Case& which, bool backwards) {
  current = {.seed = which.seed, .backwards = backwards};
  which.run();
  return current;
}

}  // namespace

void* allocate(const Contents& contents) {
  std::vector<Buffer>& buffers = current.result.buffers;
  buffers.push_back(initial_buffer(current.seed, buffers.size(), contents));
  return buffers.back().bytes.data();
}

Index position() { return current.thread; }

void count_step() {
  current.gave_up |= ++current.steps > most_steps;
  assert(!current.gave_up);
}

void run_threads(Index count, const void* state, void (*thread)(const void*, Index)) {
  for (Index k = 0; k < count; ++k) {
    current.thread = current.backwards ? count - 1 - k : k;
    current.steps = 0;
    try {
      thread(state, current.thread);
    } catch (...) {
      current.result.failed = true;
    }
  }
}

}  // namespace oracle

int main(int argc, char** argv) {
  const bool lists = argc > 1 && std::string_view(argv[1]) == "--list";
  for (const oracle::Case& which : oracle::cases()) {
    const oracle::Run forwards = oracle::run(which, false);
    const std::string summary = forwards.gave_up ? "endless" : forwards.result.summary();
    if (!forwards.gave_up && oracle::run(which, true).result.summary() != summary) {
      std::fprintf(stderr, "%s depends on the order of its threads\n", which.name.c_str());
      return 1;
    }
    std::printf("%s %s\n", which.name.c_str(), summary.c_str());
    if (lists) std::fputs(forwards.result.listing().c_str(), stdout);
  }
  return 0;
}
