// The softmax of each row of a matrix, in two ways.

#include "tile_softmax.hpp"

#include "tile_check.hpp"

using namespace examples;

int main() {
  constexpr Index rows = 37;
  constexpr Index columns = 1000;
  const auto x = randn<float>(rows, columns);
  const auto whole = similar(x);
  const auto in_pieces = similar(x);
  tile::launch<softmax_row<1024>>(rows, whole, x);
  tile::launch<softmax_long_row<64>>(rows, in_pieces, x);

  const std::vector<float> xs = x.to_vector();
  std::vector<double> expected(xs.size());
  for (Index first = 0; first < x.size(); first += columns) {
    double total = 0;
    for (Index i = first; i < first + columns; ++i) total += exp(double{xs[i]});
    for (Index i = first; i < first + columns; ++i) expected[i] = exp(double{xs[i]}) / total;
  }
  const bool right = agrees("a row at once", whole.to_vector(), expected, 1e-7) &&
                     agrees("a tile at a time", in_pieces.to_vector(), expected, 1e-7);
  return right ? 0 : 1;
}
