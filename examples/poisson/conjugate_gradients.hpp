#pragma once

#include <ingot/ingot.hpp>

namespace poisson {

using ingot::Array;
using ingot::Index;

/// Compressed sparse rows: row `i` is the entries from `starts[i]` up to `starts[i + 1]`.
struct SparseMatrix {
  Array<int> starts;
  Array<int> columns;
  Array<double> values;
};

inline Array<double> operator*(const SparseMatrix& a, const Array<double>& x) {
  const Array<double> y(a.starts.size() - 1);
  ingot::parallel_for(y.size(), [=](Index row) {
    double total = 0;
    for (int k = a.starts[row]; k < a.starts[row + 1]; ++k) total += a.values[k] * x[a.columns[k]];
    y[row] = total;
  });
  return y;
}

/// Solves `a * x = b` for a symmetric, positive definite `a`. Its scalars are arrays of rank 0,
/// which stay on the device, so a step never waits.
class ConjugateGradients {
 public:
  ConjugateGradients(SparseMatrix a, const Array<double>& b)
      : a_(std::move(a)),
        x_(ingot::zeros<double>(b.size())),
        residual_(eval(b)),
        direction_(eval(b)),
        square_(dot(b, b, 0)) {}

  void step() {
    const Array<double> image = a_ * direction_;
    const Scalar length = ratio(square_, dot(direction_, image, 0));
    x_ += length * direction_;
    residual_ -= length * image;
    const Scalar before = std::exchange(square_, dot(residual_, residual_, 0));
    direction_.assign(residual_ + ratio(square_, before) * direction_);
  }

  /// Waits.
  [[nodiscard]] double residual_norm() const { return std::sqrt(square_.to_vector()[0]); }
  [[nodiscard]] const Array<double>& solution() const { return x_; }

 private:
  using Scalar = Array<double, 0>;

  /// Once the residual is exactly zero, further steps change nothing.
  static Scalar ratio(const Scalar& a, const Scalar& b) { return where(b == 0, 0.0, a / b); }

  SparseMatrix a_;
  Array<double> x_;
  Array<double> residual_;
  Array<double> direction_;
  Scalar square_;  ///< Of the residual's norm.
};

}  // namespace poisson
