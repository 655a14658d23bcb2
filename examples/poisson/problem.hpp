#pragma once

// Poisson's equation, -u_xx - u_yy = f, on the unit square with u = 0 around it, by five-point
// differences. f is chosen so that u = g(x) g(y), with g(t) = exp(t) sin(pi t). That is no
// eigenvector of the matrix, so the solver has real work to do.

#include <numbers>

#include "conjugate_gradients.hpp"

namespace poisson {

using std::numbers::pi;

/// The unknowns are the `side` x `side` inner points, row by row.
struct Problem {
  int side;

  [[nodiscard]] double spacing() const { return 1.0 / (side + 1); }

  /// The differences, times the square of the spacing.
  [[nodiscard]] SparseMatrix matrix() const {
    const int unknowns = side * side;
    const auto counts = ingot::zeros<int>(unknowns + 1);
    ingot::parallel_for(unknowns, [=, *this](int row) {
      for_each_entry(row, [&](int /*column*/, double /*value*/) { ++counts[row]; });
    });
    const Index entries = sum(counts);
    const SparseMatrix a{exclusive_scan(counts, 0), Array<int>(entries), Array<double>(entries)};
    ingot::parallel_for(unknowns, [=, *this](int row) {
      int next = a.starts[row];
      for_each_entry(row, [&](int column, double value) {
        a.columns[next] = column;
        a.values[next++] = value;
      });
    });
    return a;
  }

  [[nodiscard]] Array<double> right_hand_side() const {
    const Array<double> t = points();
    const Array<double> g = exp(t) * sin(pi * t);
    const Array<double> g2 = (1 - pi * pi) * g + 2 * pi * exp(t) * cos(pi * t);
    const double scale = -spacing() * spacing();
    return eval(scale * (g2.expand_dims(1) * g + g.expand_dims(1) * g2)).reshape(side * side);
  }

  [[nodiscard]] Array<double> exact_solution() const {
    const Array<double> t = points();
    const Array<double> g = exp(t) * sin(pi * t);
    return eval(g.expand_dims(1) * g).reshape(side * side);
  }

  /// By the maximum principle, the differences are off by at most h^2 (|u_xxxx| + |u_yyyy|) / 96.
  /// Here |g| < 1.74, and its fourth derivative is at most e (1 + pi^2)^2.
  [[nodiscard]] double error_bound() const {
    const double fourth = std::numbers::e * (1 + pi * pi) * (1 + pi * pi);
    return spacing() * spacing() * 2 * 1.74 * fourth / 96;
  }

 private:
  [[nodiscard]] Array<double> points() const {
    return ingot::linspace(spacing(), 1 - spacing(), side);
  }

  template <class Visit>
  void for_each_entry(int row, Visit visit) const {
    const int y = row / side;
    const int x = row % side;
    if (y > 0) visit(row - side, -1);
    if (x > 0) visit(row - 1, -1);
    visit(row, 4);
    if (x < side - 1) visit(row + 1, -1);
    if (y < side - 1) visit(row + side, -1);
  }
};

}  // namespace poisson
