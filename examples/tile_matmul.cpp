// A matrix product on tensor cores: whole, and split along its inner dimension.

#include "tile_matmul.hpp"

#include "tile_check.hpp"

using namespace examples;

int main() {
  constexpr Index rows = 150;
  constexpr Index columns = 72;
  constexpr Index depth = 1000;
  const auto a = eval(cast<half>(rand<float>(rows, depth) - 0.5F));
  const auto b = eval(cast<half>(rand<float>(depth, columns) - 0.5F));

  const Array<half, 2> whole(rows, columns);
  tile::launch<multiply<128, 64, 64, 3, half>>(ceil_div(rows, 128) * ceil_div(columns, 64), whole,
                                               a, b);
  const auto split = zeros<float>(rows, columns);
  tile::launch<multiply_split<64, 64, 32, half>>({ceil_div(rows, 64), ceil_div(columns, 64), 5},
                                                 split, a, b);

  const std::vector<half> as = a.to_vector();
  const std::vector<half> bs = b.to_vector();
  std::vector<double> expected(rows * columns);
  for (Index i = 0; i < rows * columns; ++i) {
    for (Index k = 0; k < depth; ++k) {
      expected[i] += double{as[(i / columns * depth) + k]} * bs[(k * columns) + (i % columns)];
    }
  }
  const bool right = agrees("whole", whole.to_vector(), expected, 1e-2) &&
                     agrees("split five ways", split.to_vector(), expected, 1e-4);
  return right ? 0 : 1;
}
