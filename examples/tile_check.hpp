#pragma once

#include <cmath>
#include <cstdio>
#include <vector>

namespace examples {

/// Prints how far `found` is from what a plain loop gives, and returns whether that is near enough.
template <class T>
bool agrees(const char* name, const std::vector<T>& found, const std::vector<double>& expected,
            double tolerance) {
  double worst = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double error = std::abs(static_cast<double>(found.at(i)) - expected[i]);
    if (std::isnan(error) || error > worst) worst = error;
  }
  std::printf("%s: the largest error in %zu elements is %.2g\n", name, expected.size(), worst);
  return worst <= tolerance;
}

}  // namespace examples
