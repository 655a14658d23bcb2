// Prints the median rate of the shuffle reduction in GB/s, or fails if its sums are wrong.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include "cooperative/kernels.hpp"

int main() {
  using namespace ingot;
  constexpr Index count = 1 << 24;
  std::vector<float> host(count);
  std::vector<float> expected(count / block_size);
  for (Index i = 0; i < count; ++i) {
    host[i] = static_cast<float>(i * i % 1009);
    expected[i / block_size] += host[i];
  }
  const Array<float> in = to_device(host);
  const Array<float> sums = zeros<float>(expected.size());

  std::vector<double> seconds(7);
  for (double& sample : seconds) {
    const auto start = std::chrono::steady_clock::now();
    launch<bench::shuffle_reduction>({.groups = sums.size(), .threads = block_size}, sums, in);
    synchronize();
    sample = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  if (sums.to_vector() != expected) {
    std::puts("wrong sums");
    return 1;
  }
  std::sort(seconds.begin(), seconds.end());
  std::printf("%g\n", count * sizeof(float) / seconds[seconds.size() / 2] / 1e9);
}
