// How the time of a kernel's first launch grows with its length.

#include "harness/bench.hpp"
#include "harness/programs.hpp"

namespace ingot::bench {
namespace {

constexpr int rounds = 3;

std::function<double()> first_launch(const std::string& kernel, const std::string& length) {
  return [=] {
    return std::stod(output_of({test::sibling("long_kernel"), kernel, length},
                               {on_gpu() ? "INGOT_DEVICE=cuda" : "INGOT_DEVICE=cpu",
                                "INGOT_CACHE_SIZE=0", "CUDA_CACHE_DISABLE=1"}));
  };
}

void within_a_second(const std::string& name, double seconds) {
  report({name, "a budget", seconds, 1, "s", Row::Goal::at_most, 1});
}

/// Returns the seconds of the longer kernel.
double compare_lengths(const std::string& kernel, const std::string& name) {
  const std::vector<double> times =
      medians({first_launch(kernel, "long"), first_launch(kernel, "short")}, rounds);
  report({"compiling " + name, "a tenth as many", times[0], times[1], "s", Row::Goal::at_most, 12});
  return times[0];
}

BENCH(compile_subscripts) {
  for (const std::string kind :
       {"neighbouring", "strided", "looped", "indirect", "stored", "two-dimensional"}) {
    const std::string name = "800 " + kind + " subscripts";
    within_a_second("compiling " + name, compare_lengths(kind, name));
  }
}

BENCH(compile_control_flow) {
  compare_lengths("branches", "400 branches");
  compare_lengths("loops", "200 loops");
  compare_lengths("barriers", "200 barriers");
}

BENCH(compile_private_arrays) { compare_lengths("arrays", "200 private arrays"); }

BENCH(compile_struct_copy) {
  within_a_second("compiling a copy of 63 chars",
                  medians({first_launch("copy", "long")}, rounds).front());
}

}  // namespace
}  // namespace ingot::bench
