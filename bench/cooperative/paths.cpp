// The CPU's fast path beside its resumable one.

#include <stdexcept>
#include <string>

#include "harness/bench.hpp"
#include "support/process.hpp"

namespace ingot::bench {
namespace {

/// In GB/s.
double rate_with(const char* setting) {
  const test::Outcome outcome =
      test::run({test::sibling("time_shuffle_reduction")}, {"INGOT_DEVICE=cpu", setting});
  if (outcome.status != 0) throw std::runtime_error("shuffle reduction: " + outcome.output);
  return std::stod(outcome.output);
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
