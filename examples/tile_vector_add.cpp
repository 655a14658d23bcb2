// Adds two vectors, a tile to a block.

#include "tile_vector_add.hpp"

#include "tile_check.hpp"

using namespace examples;

int main() {
  const auto a = rand<float>(100'003);
  const auto b = rand<float>(a.size());
  const auto c = similar(a);
  vector_add(c.view(), a.view(), b.view());

  const std::vector<float> as = a.to_vector();
  const std::vector<float> bs = b.to_vector();
  std::vector<double> expected(as.size());
  for (std::size_t i = 0; i < as.size(); ++i) expected[i] = as[i] + bs[i];
  return agrees("sum", c.to_vector(), expected, 0) ? 0 : 1;
}
