// What looking a kernel up at each launch costs.

#include <stdexcept>

#include "harness/bench.hpp"

namespace ingot::bench {
namespace {

void add(View<int> counts, int amount) { counts[thread_position_in_grid().x] += amount; }

BENCH(kernel_object) {
  constexpr int launches = 4000;
  constexpr int rounds = 31;
  const auto counts = zeros<int>(32);
  const auto kernel = compile<add>({}, counts, 1);
  const auto microseconds = [](auto step) {
    step();
    return [=] {
      return 1e6 / launches * seconds([&] {
               for (int i = 0; i < launches; ++i) step();
               synchronize();
             });
    };
  };
  const std::vector<double> times =
      medians({microseconds([&] { launch<add>({.threads = 32}, counts, 1); }),
               microseconds([&] { kernel({.threads = 32}, counts, 2); })},
              rounds);
  if (counts.to_vector() != std::vector<int>(32, 3 * (launches * rounds + 1))) {
    throw std::runtime_error("kernel object: wrong results");
  }
  report({"launch<f>", "a kernel object", times[0], times[1], "us", Row::Goal::at_most, 1.1});
}

}  // namespace
}  // namespace ingot::bench
