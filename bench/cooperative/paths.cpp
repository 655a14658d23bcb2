// The CPU's fast path beside its resumable one.

#include <string>

#include "harness/bench.hpp"
#include "harness/programs.hpp"

namespace ingot::bench {
namespace {

/// In GB/s.
double rate_with(const char* setting) {
  return std::stod(
      output_of({test::sibling("time_shuffle_reduction")}, {"INGOT_DEVICE=cpu", setting}));
}

BENCH_CPU(shuffle_reduction) {
  const std::vector<double> rates = medians({[] { return rate_with("INGOT_CPU_PATH"); },
                                             [] { return rate_with("INGOT_CPU_PATH=resumable"); }},
                                            3);
  report({"shuffle reduction", "Ingot, resumable path", rates[0], rates[1], "GB/s",
          Row::Goal::at_least, 10});
}

}  // namespace
}  // namespace ingot::bench
