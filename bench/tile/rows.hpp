#pragma once

// The softmax and layer norm problems, for both devices.

#include <cmath>

#include "harness/bench.hpp"
#include "tile_layer_norm.hpp"
#include "tile_softmax.hpp"

namespace ingot::bench {

struct Rows {
  Rows(Index elements, Index width)
      : rows(elements / width),
        columns(width),
        x(noise_array(elements, 1).reshape(rows, columns)),
        weight(noise_array(columns, 2)),
        bias(noise_array(columns, 3)) {}

  [[nodiscard]] Work work() const { return bytes(2 * x.size() * sizeof(float)); }
  [[nodiscard]] std::string name(const char* what) const {
    return what + (", rows of " + std::to_string(columns));
  }
  [[nodiscard]] examples::Moments moments() const { return {mean.view(), scale.view()}; }

  /// Checks every 61st row, and the last. `expected(row)` gives a function of the column.
  [[nodiscard]] bool check(const auto& expected) const {
    bool right = true;
    for (Index row = (rows - 1) % 61; row < rows && right; row += 61) {
      right = all_close(y.slice(row, row + 1).to_vector(), expected(row * columns), 1e-4);
    }
    return right;
  }

  [[nodiscard]] bool is_softmax() const {
    // The tolerance is absolute below 1, so the results are scaled up to that.
    y.assign(y * static_cast<float>(columns));
    return check([&](Index first) {
      double total = 0;
      for (Index j = 0; j < columns; ++j) total += std::exp(noise(first + j, 1));
      return [=, this](Index j) { return std::exp(noise(first + j, 1)) / total * columns; };
    });
  }

  [[nodiscard]] bool is_layer_norm() const {
    return check([&](Index first) {
      double sum = 0;
      double squares = 0;
      for (Index j = 0; j < columns; ++j) {
        sum += noise(first + j, 1);
        squares += std::pow(double{noise(first + j, 1)}, 2);
      }
      const double centre = sum / columns;
      const double deviation =
          std::sqrt((squares / columns) - (centre * centre) + examples::epsilon);
      return [=](Index j) {
        return ((noise(first + j, 1) - centre) / deviation * noise(j, 2)) + noise(j, 3);
      };
    });
  }

  Index rows;
  Index columns;
  Array<float, 2> x;
  Array<float> weight;
  Array<float> bias;
  Array<float, 2> y = similar(x);
  Array<float> mean = Array<float>(rows);
  Array<float> scale = Array<float>(rows);
};

}  // namespace ingot::bench
