// The main of Ingot's build. It runs each case on the current device, and compares the result with
// GCC's, which it reads from <program>.expected.

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include <ingot/array/create.hpp>
#include <ingot/core/errors.hpp>
#include <ingot/runtime/queue.hpp>

#include "oracle/on_device.hpp"
#include "oracle/results.hpp"

namespace oracle {
namespace {

constexpr unsigned most_seconds = 300;

const Case* current = nullptr;
std::vector<std::pair<Contents, ingot::Array<u8>>> arrays;
std::string last_words;

Result run(const Case& which) {
  current = &which;
  arrays.clear();
  Result result;
  try {
    which.run();
    ingot::synchronize();
  } catch (const ingot::KernelException&) {
    result.failed = true;
  }
  for (const auto& [contents, array] : arrays)
    result.buffers.push_back({contents, array.to_vector()});
  return result;
}

std::string complaint(const Case& which, const std::string& problem) {
  return which.name + ": " + problem + "\n  For its source and values: scripts/oracle show " +
         which.name + "\n";
}

/// Says which case crashed or hung. Ingot passes on the signals that are not a kernel's.
void die(int signal) {
  [[maybe_unused]] const auto written = write(STDOUT_FILENO, last_words.data(), last_words.size());
  _exit(128 + signal);
}

bool agrees(const Case& which, const std::string& expected, bool lists) {
  last_words = complaint(which, "crashed or hung");
  alarm(most_seconds);
  std::string got;
  try {
    const Result result = run(which);
    got = result.summary();
    if (lists) std::printf("%s %s\n%s", which.name.c_str(), got.c_str(), result.listing().c_str());
  } catch (const ingot::Error& error) {
    got = error.what();
  }
  if (got == expected) return true;
  std::fputs(complaint(which, "the host gives " + expected + " and Ingot " + got).c_str(), stdout);
  std::fflush(stdout);
  return false;
}

}  // namespace

void* allocate(const Contents& contents) {
  const Buffer buffer = initial_buffer(current->seed, arrays.size(), contents);
  return arrays.emplace_back(contents, ingot::to_device(buffer.bytes)).second.data();
}

const ingot::Launch& configure(Options options, Index groups, Index threads) {
  static ingot::Launch launch;
  launch = {.groups = groups,
            .threads = threads,
            .options = {.name = current->name,
                        .opt_level = options.opt_level,
                        .bounds_checks = options.bounds_checks}};
  return launch;
}

}  // namespace oracle

int main(int argc, char** argv) {
  const std::string argument = argc > 1 ? argv[1] : "0/1";
  const bool lists = argument == "--list";
  unsigned shard = 0;
  unsigned shards = 1;
  const bool is_name = argument.starts_with("kernel-") || argument.starts_with("csmith-");
  char slash = 0;
  if (!lists && !is_name &&
      (!(std::istringstream(argument) >> shard >> slash >> shards) || slash != '/' ||
       shard >= shards)) {
    std::fprintf(stderr, "usage: %s [SHARD/SHARDS | CASE | --list], as in 0/4 or kernel-17\n",
                 argv[0]);
    return 2;
  }
  std::map<std::string, std::string> expected;
  std::ifstream file(std::filesystem::read_symlink("/proc/self/exe") += ".expected");
  for (std::string name, summary; file >> name >> summary;) expected[name] = summary;
  for (const int signal : {SIGSEGV, SIGABRT, SIGILL, SIGALRM}) std::signal(signal, oracle::die);

  int count = 0;
  int wrong = 0;
  for (const oracle::Case& which : oracle::cases()) {
    if (!expected.contains(which.name)) {
      std::fprintf(stderr, "%s.expected is missing, or lacks %s\n", argv[0], which.name.c_str());
      return 2;
    }
    const bool chosen = is_name ? which.name == argument : which.seed % shards == shard;
    if (!chosen || expected[which.name] == "endless") continue;
    ++count;
    if (!oracle::agrees(which, expected[which.name], lists)) ++wrong;
  }
  if (!lists) std::printf("%d of %d agree with the host\n", count - wrong, count);
  return wrong == 0 && (count > 0 || shards > 1) ? 0 : 1;
}
