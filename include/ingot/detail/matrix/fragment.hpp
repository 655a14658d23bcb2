#pragma once

// A block of sums that is spread over the registers of several SIMD-groups, and the products of
// panels that add to it. Keep the sums in an array of their own, apart from the sizes, so that the
// JIT can see that those are constants.

#include <ingot/detail/matrix/panel.hpp>
#include <ingot/kernel/shuffle.hpp>

namespace ingot::panels {

/// `rows` by `columns` sums, shared among `down` times `across` SIMD-groups. Those going down take
/// bands of 16 rows in turn, at most 8 each. Those going across take equal shares of the columns, a
/// multiple of 16 and at most 256 each. In every 16 by 8 sums, lane l has four: columns
/// 2 (l mod 4) and the next, of rows l / 4 and l / 4 + 8.
struct Blocking {
  int rows;
  int columns;
  int down;
  int across;
  /// Plain code reads faster if a lane has 4 neighbouring columns of every 16 instead, or 1 of
  /// every 4 where the right panel's lines run along the depth.
  int run = 2;

  [[nodiscard]] constexpr int threads() const { return down * across * 32; }
  [[nodiscard]] constexpr int bands() const { return rows / 16 / down; }
  [[nodiscard]] constexpr int band_step() const { return 16 * down; }
  [[nodiscard]] constexpr int share() const { return columns / across; }
  /// The sums that a thread holds.
  [[nodiscard]] constexpr int count() const { return bands() * share() / 2; }

  [[nodiscard]] constexpr unsigned first_row(unsigned thread) const {
    return thread / 32 % static_cast<unsigned>(down) * 16;
  }
  [[nodiscard]] constexpr unsigned first_column(unsigned thread) const {
    return thread / 32 / static_cast<unsigned>(down) * static_cast<unsigned>(share());
  }
  /// The lane whose place a thread takes. A GPU reads 16 bytes for each lane in half the time if
  /// the lanes that differ in bit 0, or in bit 1, read the same. So one gets rows, and one columns.
  [[nodiscard]] constexpr unsigned lane_of(unsigned thread) const {
    return run == 2 ? thread % 32 : (thread & 24U) | (thread % 2 * 4) | (thread / 2 % 4);
  }
  /// Where a thread's sum `i` belongs.
  [[nodiscard]] constexpr unsigned row_of(unsigned thread, int i) const {
    return first_row(thread) + (lane_of(thread) / 4) +
           static_cast<unsigned>((i / (share() / 2) * band_step()) + (i / 2 % 2 * 8));
  }
  [[nodiscard]] constexpr unsigned column_of(unsigned thread, int i) const {
    const int own = (i % (share() / 2) / 4 * 2) + (i % 2);
    return first_column(thread) + (lane_of(thread) % 4 * static_cast<unsigned>(run)) +
           static_cast<unsigned>((own / run * 4 * run) + (own % run));
  }
};

/// The unit for this product, of those up to `best`. Only a `relaxed` one may cut a `float` short.
constexpr MatrixUnit choose_unit(MatrixUnit best, MatrixElement element, const Blocking& blocking,
                                 bool relaxed) {
  if (best == MatrixUnit::none || (element == MatrixElement::float32 && !relaxed)) {
    return MatrixUnit::none;
  }
  // A share must not start inside one chunk of a swizzled line and end in another.
  const int share = blocking.share();
  const bool whole_chunks = blocking.across == 1 || share % 64 == 0 || 64 % share == 0;
  return bytes_of(element) == 2 && blocking.down % 4 == 0 && whole_chunks ? best
                                                                          : MatrixUnit::simdgroup;
}

template <class T>
MatrixUnit unit_for(const Blocking& blocking, bool relaxed) {
  return choose_unit(detail::matrix_unit(), element_of<T>(), blocking, relaxed);
}

/// The elements along the depth that plain code takes in one step.
template <class T>
inline constexpr int plain_depth = sizeof(T) == 8 ? 2 : 4;

/// `plain_depth` elements of each of `rows` neighbouring rows.
template <int rows, class T>
void read_rows(SumOf<T>* to, const Panel<T>& panel, unsigned row, unsigned k) {
  constexpr int depth = plain_depth<T>;
  if (panel.shape.lines_along_depth) {
    for (int r = 0; r < rows; ++r) {
      const auto run = Run<T, depth>::load(&panel(row + r, k));
      for (int d = 0; d < depth; ++d) to[(r * depth) + d] = run.at[d];
    }
  } else {
    for (int d = 0; d < depth; ++d) {
      const auto run = Run<T, rows>::load(&panel(row, k + d));
      for (int r = 0; r < rows; ++r) to[(r * depth) + d] = run.at[r];
    }
  }
}

/// Adds `depth` steps to a thread's two rows of a band. A GPU keeps an operand that repeats, and
/// reads the other two at once if one is in an even register and one in an odd. So the columns come
/// innermost, there along one row and back along the other, and turn where the parity is that of
/// `d`.
template <int depth, class Sum>
void add_to_band(Sum* band, const Sum* a, const Sum* b, int columns) {
  for (int d = 0; d < depth; ++d) {
    for (int r = 0; r < 2; ++r) {
      for (int step = 0; step < columns; ++step) {
        const int place = r == 0 ? step : columns - 1 - step;
        const int c = (place < columns - 2 ? place : place ^ 1) ^ (d % 2);
        Sum& sum = band[(c / 2 * 4) + (2 * r) + (c % 2)];
        sum = multiply_add(a[(r * depth) + d], b[(c * depth) + d], sum);
      }
    }
  }
}

/// `read_left(to, band, half, k)` gives `plain_depth` elements of one of this thread's rows.
template <class T, class ReadLeft>
void add_plainly(SumOf<T>* sums, const Blocking& blocking, ReadLeft read_left,
                 const Panel<T>& right) {
  constexpr int depth = plain_depth<T>;
  const unsigned thread = ingot_thread_index();
  const int own_columns = blocking.share() / 4;
  for (int k = 0; k < right.shape.depth; k += depth) {
    SumOf<T> a[16 * depth];
    for (int r = 0; r < 2 * blocking.bands(); ++r) read_left(a + (r * depth), r / 2, r % 2, k);
    for (int first = 0; first < own_columns; first += 16) {
      const int columns = lesser(own_columns - first, 16);
      SumOf<T> b[16 * depth];
      for (int c = 0; c < columns; c += blocking.run) {
        const unsigned column =
            blocking.column_of(thread, 0) + static_cast<unsigned>(4 * (first + c));
        if (blocking.run == 1) read_rows<1>(b + (c * depth), right, column, k);
        if (blocking.run == 2) read_rows<2>(b + (c * depth), right, column, k);
        if (blocking.run == 4) read_rows<4>(b + (c * depth), right, column, k);
      }
      for (int band = 0; band < blocking.bands(); ++band) {
        add_to_band<depth>(sums + (2 * ((band * own_columns) + first)), a + (2 * band * depth), b,
                           columns);
      }
    }
  }
}

template <class T>
void add_on_unit(SumOf<T>* sums, const Blocking& blocking, const void* left, int left_shape,
                 const Panel<T>& right) {
  const unsigned column = blocking.first_column(ingot_thread_index());
  ingot_matrix_multiply(sums, element_of<T>(), blocking.bands(), blocking.band_step(),
                        blocking.share(), left, left_shape,
                        right.at(right.shape.plain_offset_of(column, 0)), right.shape.code());
}

/// Starts to add `left` times `right` to `sums`. All of the blocking's threads call it.
template <class T>
void add_product(SumOf<T>* sums, const Blocking& blocking, MatrixUnit unit, const Panel<T>& left,
                 const Panel<T>& right) {
  const unsigned thread = ingot_thread_index();
  if (unit != MatrixUnit::none) {
    const unsigned together = unit == MatrixUnit::warpgroup ? 128 : 32;
    const unsigned row = blocking.first_row(thread - (thread % together));
    add_on_unit(sums, blocking, left.at(left.shape.plain_offset_of(row, 0)), left.shape.code(),
                right);
    return;
  }
  const auto read_left = [&](SumOf<T>* to, int band, int half, int k) {
    const unsigned row = blocking.row_of(thread, 0) +
                         static_cast<unsigned>((band * blocking.band_step()) + (8 * half));
    read_rows<1>(to, left, row, k);
  };
  add_plainly(sums, blocking, read_left, right);
}

/// The same for a `left` in registers, which is laid out like the sums of a block with
/// `right.shape.depth` columns and one SIMD-group across. A matrix unit needs 16-bit elements.
template <class T>
void add_product(SumOf<T>* sums, const Blocking& blocking, MatrixUnit unit, const T* left,
                 const Panel<T>& right) {
  if (is_float16<T> && unit != MatrixUnit::none) {
    add_on_unit(sums, blocking, left, 0, right);
    return;
  }
  const auto read_left = [&](SumOf<T>* to, int band, int half, int k) {
    const T* own = left + (band * right.shape.depth / 2) + (k / 8 * 4) + (2 * half);
    for (int d = 0; d < plain_depth<T>; ++d) {
      to[d] = detail::shuffle_index<detail::quad_width>(own[d % 2], ((k % 8) + d) / 2);
    }
  };
  add_plainly(sums, blocking, read_left, right);
}

/// A SIMD-group's share of two panels of `double`s at a few places along the depth, in registers.
struct Sliver {
  static constexpr int depth = 4;
  double left[16];
  double right[16];

  void load(const Blocking& blocking, const Panel<double>& a, const Panel<double>& b, int k) {
    const unsigned thread = ingot_thread_index();
    const auto own = [&](const Panel<double>& panel, unsigned first, int row) {
      const unsigned step =
          panel.shape.offset_of(static_cast<unsigned>(row), static_cast<unsigned>(k));
      const std::byte* start =
          panel.memory + panel.shape.offset_of(first + (thread % 32 / 4), thread % 4);
      return *reinterpret_cast<const double*>(start + step);
    };
    for (int i = 0; i < blocking.share() / 8; ++i) {
      right[i] = own(b, blocking.first_column(thread), 8 * i);
    }
    for (int i = 0; i < 2 * blocking.bands(); ++i) {
      left[i] = own(a, blocking.first_row(thread), (i / 2 * blocking.band_step()) + (i % 2 * 8));
    }
  }

  void add_to(double* sums, const Blocking& blocking) const {
    ingot_matrix_multiply(sums, MatrixElement::float64, blocking.bands(), 0, blocking.share(), left,
                          0, right, 0);
  }
};

/// Waits for all of this thread's products but the latest, so that their panels may be reused after
/// a barrier.
inline void await_earlier_products(MatrixUnit unit) {
  if (unit == MatrixUnit::warpgroup) ingot_matrix_wait(nullptr, 0, 1);
}

/// Waits for this thread's products, after which it may use `sums`.
template <class Sum>
void await_products(Sum* sums, const Blocking& blocking, MatrixUnit unit) {
  if (unit == MatrixUnit::warpgroup) ingot_matrix_wait(sums, blocking.count(), 0);
}

}  // namespace ingot::panels
