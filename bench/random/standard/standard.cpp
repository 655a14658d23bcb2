#include "standard.hpp"

#include <algorithm>
#include <random>

namespace standard {
namespace {

template <class T>
void fill_normal(std::span<T> out) {
  std::mt19937_64 engine(42);
  std::normal_distribution<T> distribution;
  for (T& value : out) value = distribution(engine);
}

}  // namespace

void twister(std::span<std::uint32_t> out) {
  std::generate(out.begin(), out.end(), std::mt19937(42));
}

void normal(std::span<float> out) { fill_normal(out); }
void normal(std::span<double> out) { fill_normal(out); }

}  // namespace standard
