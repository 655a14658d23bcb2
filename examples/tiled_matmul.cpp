// Runs the kernel of tiled_matmul.hpp on a shape whose tiles overhang, and checks it on the host.

#include "tiled_matmul.hpp"

#include <cstdio>

using namespace ingot;

int main() {
  constexpr Index m = 200;
  constexpr Index n = 300;
  constexpr Index k = 72;
  const auto a = eval(cast<half>(rand<float>(m, k)));
  const auto b = eval(cast<half>(rand<float>(k, n)));
  const Array<half, 2> c(m, n);
  example::tiled_matmul(c, a, b);

  const auto left = a.to_vector();
  const auto right = b.to_vector();
  const auto found = c.to_vector();
  Index wrong = 0;
  for (Index i = 0; i < m * n; ++i) {
    double sum = 0;
    for (Index d = 0; d < k; ++d) sum += double{left[(i / n * k) + d]} * right[(d * n) + (i % n)];
    wrong += abs(found[i] - sum) <= 0x1p-10 * sum ? 0 : 1;
  }
  std::printf("%ld of %ld elements are wrong on %s\n", wrong, m * n, device().name().c_str());
  return wrong == 0 ? 0 : 1;
}
