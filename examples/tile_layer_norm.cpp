// Layer normalisation, and a backward pass whose blocks add up the parameters' gradients
// atomically.

#include "tile_layer_norm.hpp"

#include "tile_check.hpp"

using namespace examples;

namespace {

constexpr Index rows = 101;
constexpr Index columns = 500;

struct Expected {
  std::vector<double> y = std::vector<double>(rows * columns);
  std::vector<double> dx = y;
  std::vector<double> dweight = std::vector<double>(columns);
  std::vector<double> dbias = dweight;

  void add_row(Index row, const float* x, const float* dy, const float* weight, const float* bias) {
    double mean = 0;
    double variance = 0;
    for (Index j = 0; j < columns; ++j) mean += x[j] / double{columns};
    for (Index j = 0; j < columns; ++j) variance += (x[j] - mean) * (x[j] - mean) / columns;
    const double scale = 1 / sqrt(variance + epsilon);
    double slope = 0;
    double shift = 0;
    for (Index j = 0; j < columns; ++j) {
      slope += (x[j] - mean) * scale * dy[j] * weight[j] / columns;
      shift += double{dy[j]} * weight[j] / columns;
    }
    for (Index j = 0; j < columns; ++j) {
      const double normal = (x[j] - mean) * scale;
      y[(row * columns) + j] = (normal * weight[j]) + bias[j];
      dx[(row * columns) + j] = ((dy[j] * weight[j]) - (normal * slope) - shift) * scale;
      dweight[j] += dy[j] * normal;
      dbias[j] += dy[j];
    }
  }
};

}  // namespace

int main() {
  const auto x = rand<float>(rows, columns);
  const auto dy = randn<float>(rows, columns);
  const auto weight = randn<float>(columns);
  const auto bias = randn<float>(columns);
  const auto y = similar(x);
  const auto y_in_pieces = similar(x);
  const Array<float> mean(rows);
  const Array<float> scale(rows);
  const Moments moments{mean.view(), scale.view()};
  tile::launch<layer_norm_long_row<64>>(rows, y_in_pieces, moments, x, weight, bias);
  tile::launch<layer_norm_row<512>>(rows, y, moments, x, weight, bias);

  const auto dx = similar(x);
  const auto dweight = zeros<float>(columns);
  const auto dbias = zeros<float>(columns);
  const Gradients gradients{dx.view(), dweight.view(), dbias.view()};
  tile::launch<layer_norm_backward<8, 512>>(ceil_div(rows, 8), gradients, dy, moments, x, weight);

  const std::vector<float> xs = x.to_vector();
  const std::vector<float> dys = dy.to_vector();
  const std::vector<float> weights = weight.to_vector();
  const std::vector<float> biases = bias.to_vector();
  Expected expected;
  for (Index row = 0; row < rows; ++row) {
    expected.add_row(row, &xs[row * columns], &dys[row * columns], weights.data(), biases.data());
  }
  const bool right = agrees("y", y.to_vector(), expected.y, 1e-4) &&
                     agrees("y, a tile at a time", y_in_pieces.to_vector(), expected.y, 1e-4) &&
                     agrees("dx", dx.to_vector(), expected.dx, 1e-4) &&
                     agrees("dweight", dweight.to_vector(), expected.dweight, 1e-4) &&
                     agrees("dbias", dbias.to_vector(), expected.dbias, 1e-4);
  return right ? 0 : 1;
}
