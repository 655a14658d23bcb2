// What Ingot adds to a user's build: the time to compile a file, and the size of a program.

#include <filesystem>

#include "harness/bench.hpp"
#include "harness/programs.hpp"

namespace ingot::bench {
namespace {

using test::sibling;
using test::Strings;
using test::TemporaryFolder;

constexpr int rounds = 5;
const std::string programs = INGOT_SOURCE_DIR "/bench/building/programs/";

void run(const Strings& command) { output_of(command, {"INGOT_DEVICE=cpu"}); }

bool can_build(const char* name) {
  if (std::filesystem::exists(INGOT_COMPILER) && std::filesystem::exists(programs)) return true;
  skip(name, "needs Clang and the sources");
  return false;
}

/// Times `compiler` on saxpy.cpp beside nvcc on saxpy.cu, for one architecture.
void compare_with_nvcc(const char* name, const Strings& compiler, const Strings& flags = {}) {
  if (!can_build(name)) return;
  if (!std::filesystem::exists(INGOT_NVCC)) {
    skip(name, "nvcc is not installed");
    return;
  }
  const TemporaryFolder folder;
  const auto time = [&](Strings command, const char* file) {
    command.insert(command.end(), flags.begin(), flags.end());
    command.insert(command.end(), {"-O2", "-c", programs + file, "-o", folder / "saxpy.o"});
    return [command] { return seconds([&] { run(command); }); };
  };
  const std::vector<double> times =
      medians({time(compiler, "saxpy.cpp"), time({INGOT_NVCC, "-arch=sm_90"}, "saxpy.cu")}, rounds);
  report({name, "nvcc", 1e3 * times[0], 1e3 * times[1], "ms", Row::Goal::at_most, 1});
}

BENCH_CPU(one_kernel) {
  compare_with_nvcc("compiling one kernel", {sibling("ingot-c++")});
  compare_with_nvcc("compiling one kernel, CMake's flags",
                    {INGOT_COMPILER, "-std=gnu++20", "-isystem", INGOT_SOURCE_DIR "/include",
                     INGOT_KERNEL_FLAGS});
  compare_with_nvcc("compiling one kernel and its main", {sibling("ingot-c++")},
                    {"-DWHOLE_PROGRAM"});
}

BENCH_CPU(program_size) {
  const char* name = "program of 200 lines of expressions";
  if (!can_build(name)) return;
  const TemporaryFolder folder;
  const std::string program = folder / "expressions";
  run({sibling("ingot-c++"), "-O2", programs + "expressions.cpp", "-o", program});
  run({program});
  const double megabytes = static_cast<double>(std::filesystem::file_size(program)) / 1e6;
  report({name, "a budget", megabytes, 1.5, "MB", Row::Goal::at_most, 1});
}

}  // namespace
}  // namespace ingot::bench
