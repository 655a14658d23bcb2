// <metal_matrix>. A matrix is an array of its columns.

namespace __ingot {

/// 0 to N - 1, to unroll by.
template <int N>
constexpr __metal::vec<int, N> counting() {
  __metal::vec<int, N> numbers;
  auto& [... p] = numbers;
  int next = 0;
  ((p = next++), ...);
  return numbers;
}

}  // namespace __ingot

namespace __metal {

template <class T, int Cols, int Rows = Cols>
struct matrix {
  using Column = vec<T, Rows>;
  using Row = vec<T, Cols>;

  Column columns[Cols];

  matrix() = default;

  template <__ingot::scalar S>
  constexpr matrix(S diagonal)
      : matrix(__by_column([&](int c) {
          Column column(0);
          if (c < Rows) column[c] = __ingot::cast<T>(diagonal);
          return column;
        })) {}

  template <class U>
  constexpr explicit matrix(matrix<U, Cols, Rows> from)
      : matrix(__by_column([&](int c) { return Column(from[c]); })) {}

  // Not templates, so that a column can be a list in braces.
  constexpr matrix(Column a, Column b)
    requires(Cols == 2)
      : columns{a, b} {}
  constexpr matrix(Column a, Column b, Column c)
    requires(Cols == 3)
      : columns{a, b, c} {}
  constexpr matrix(Column a, Column b, Column c, Column d)
    requires(Cols == 4)
      : columns{a, b, c, d} {}

  template <__ingot::scalar... S>
    requires(sizeof...(S) == Cols * Rows)
  constexpr matrix(S... values) : columns{} {
    int i = 0;
    ((columns[i / Rows][i % Rows] = __ingot::cast<T>(values), ++i), ...);
  }

  constexpr auto& operator[](this auto&& self, int c) { return self.columns[c]; }

  template <class F>
  static constexpr matrix __by_column(F column) {
    auto [... c] = __ingot::counting<Cols>();
    return matrix(column(c)...);
  }

  friend constexpr matrix operator+(matrix a, matrix b) {
    return __by_column([&](int c) { return a[c] + b[c]; });
  }
  friend constexpr matrix operator-(matrix a, matrix b) {
    return __by_column([&](int c) { return a[c] - b[c]; });
  }
  friend constexpr matrix operator-(matrix a) { return a * -1; }
  friend constexpr matrix operator*(matrix a, __ingot::scalar auto factor) {
    return __by_column([&](int c) { return a[c] * factor; });
  }
  friend constexpr matrix operator*(__ingot::scalar auto factor, matrix a) { return a * factor; }
  friend constexpr matrix operator/(matrix a, __ingot::scalar auto divisor) {
    return __by_column([&](int c) { return a[c] / divisor; });
  }

  template <bool packed>
  friend constexpr Column operator*(matrix a, vec<T, Cols, packed> v) {
    auto [... c] = __ingot::counting<Cols>();
    return (... + (a[c] * v[c]));
  }
  template <bool packed>
  friend constexpr Row operator*(vec<T, Rows, packed> v, matrix a) {
    auto [... c] = __ingot::counting<Cols>();
    return Row(metal::dot(v, a[c])...);
  }
  template <int N>
  friend constexpr matrix<T, N, Rows> operator*(matrix a, matrix<T, N, Cols> b) {
    return matrix<T, N, Rows>::__by_column([&](int c) { return a * b[c]; });
  }
  friend constexpr Row& operator*=(Row& v, matrix a) { return v = v * a; }

  constexpr auto& operator+=(this auto& self, matrix b) { return self = self + b; }
  constexpr auto& operator-=(this auto& self, matrix b) { return self = self - b; }
  constexpr auto& operator*=(this auto& self, auto b) { return self = self * b; }
  constexpr auto& operator/=(this auto& self, auto b) { return self = self / b; }
};

}  // namespace __metal

namespace metal {

using __metal::matrix;

#define __INGOT_MATRIX(T, C)        \
  using T##C##x2 = matrix<T, C, 2>; \
  using T##C##x3 = matrix<T, C, 3>; \
  using T##C##x4 = matrix<T, C, 4>;
#define __INGOT_MATRICES(T) __INGOT_MATRIX(T, 2) __INGOT_MATRIX(T, 3) __INGOT_MATRIX(T, 4)
__INGOT_MATRICES(half)
__INGOT_MATRICES(float)

template <class T, int Cols, int Rows>
constexpr matrix<T, Rows, Cols> transpose(matrix<T, Cols, Rows> m) {
  return matrix<T, Rows, Cols>::__by_column([&](int r) {
    auto [... c] = __ingot::counting<Cols>();
    return vec<T, Cols>(m[c][r]...);
  });
}

template <class T, int N>
constexpr T determinant(matrix<T, N, N> m) {
  // Of two neighbouring columns and two rows.
  const auto minor = [&](int c, int r, int s) {
    return m[c][r] * m[c + 1][s] - m[c][s] * m[c + 1][r];
  };
  if constexpr (N == 2) {
    return minor(0, 0, 1);
  } else if constexpr (N == 3) {
    return dot(m[0], cross(m[1], m[2]));
  } else {
    return minor(0, 0, 1) * minor(2, 2, 3) - minor(0, 0, 2) * minor(2, 1, 3) +
           minor(0, 0, 3) * minor(2, 1, 2) + minor(0, 1, 2) * minor(2, 0, 3) -
           minor(0, 1, 3) * minor(2, 0, 2) + minor(0, 2, 3) * minor(2, 0, 1);
  }
}

}  // namespace metal
