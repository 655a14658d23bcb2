#pragma once

// Random matrices, and their products by a plain loop in double.

#include <cmath>
#include <limits>
#include <random>

#include "support/expect.hpp"

namespace ingot::test {

inline std::mt19937& dice() {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the tests must repeat.
  static std::mt19937 engine(8);
  return engine;
}

inline Index pick(std::initializer_list<Index> choices) {
  return choices.begin()[dice()() % choices.size()];
}

template <class T, int N>
Array<T, N> random_array(const Shape<N>& shape, Layout layout = Layout::row_major) {
  const Array<T, N> array(shape, layout);
  copy(tabulate(array.size(), [](Index) { return T(static_cast<double>(dice()()) / 0x1p31 - 1); }),
       array);
  return array;
}

template <class T>
Array<T, 2> random_matrix(Index rows, Index columns, Layout layout = Layout::row_major) {
  return random_array<T, 2>({rows, columns}, layout);
}

/// A row-major copy on the host.
struct Matrix {
  Index rows;
  Index columns;
  std::vector<double> values;

  template <class T>
  Matrix(const Array<T, 2>& array) : rows(array.extent(0)), columns(array.extent(1)) {
    const auto elements = array.to_vector();
    values.assign(elements.begin(), elements.end());
  }
  double operator()(Index row, Index column) const { return values[(row * columns) + column]; }
};

template <class T>
constexpr double rounding = std::numeric_limits<T>::epsilon() / 2.0;

/// The manual's bound: `cut` is what relaxed precision may lose of each product.
struct Bound {
  double sum;
  double result;
  double cut = 0;
};
template <class T, class Out = T>
constexpr Bound bound{rounding<panels::SumOf<T>>, rounding<Out>};

/// Whether `c` is `alpha` times `a` times `b`, plus `beta` times `old`.
inline testing::AssertionResult is_product(const Matrix& c, const Matrix& a, const Matrix& b,
                                           Bound bound, double alpha = 1, double beta = 0,
                                           const Matrix* old = nullptr) {
  if (c.rows != a.rows || c.columns != b.columns) return testing::AssertionFailure() << "shape";
  const double* left = a.values.data();
  const double* right = b.values.data();
  for (Index i = 0; i < c.rows; ++i) {
    for (Index j = 0; j < c.columns; ++j) {
      double sum = beta == 0 ? 0 : beta * (*old)(i, j);
      double size = std::fabs(sum);
      for (Index k = 0; k < a.columns; ++k) {
        const double term = alpha * left[(i * a.columns) + k] * right[(k * b.columns) + j];
        sum += term;
        size += term < 0 ? -term : term;
      }
      const double steps = 2 * static_cast<double>(a.columns + 2);
      constexpr double underflow = 0x1p-25;
      const double allowed = (((steps * bound.sum) + bound.cut) * size) +
                             (bound.result * std::fabs(sum)) +
                             (bound.result > 1e-4 ? underflow : 0);
      if (!(std::fabs(c(i, j) - sum) <= allowed)) {
        return testing::AssertionFailure()
               << "(" << i << ", " << j << ") of " << a.rows << " x " << a.columns << " x "
               << b.columns << " is " << c(i, j) << ", not " << sum;
      }
    }
  }
  return testing::AssertionSuccess();
}

/// So that an element which is left unwritten fails.
template <class T>
Array<T, 2> spoilt(Index rows, Index columns, Layout layout = Layout::row_major) {
  const Array<T, 2> array(rows, columns, layout);
  array.fill(T(NAN));
  return array;
}

}  // namespace ingot::test
