#pragma once

// A `float` or `double` matrix times one vector on a GPU. Each element is used once, so it goes
// straight from memory to a register, with neighbouring lanes on neighbouring addresses.

#include <utility>

#include <ingot/array/array.hpp>
#include <ingot/detail/matrix/partial_sums.hpp>
#include <ingot/kernel/simd_reduce.hpp>

namespace ingot::panels {

template <class T, class Result>
struct MultiplyVector {
  static constexpr Index threads = 256;
  static constexpr int widest = 16 / sizeof(T);
  static constexpr int loads_in_flight = 4;

  Stack<T> matrix;
  Stack<T> vector;
  Result result;
  Specialized<bool> transposed;
  Specialized<bool> in_runs{fits_runs()};
  Specialized<bool> split{false};
  Index split_depth = matrix.depth;
  PartialSums<T> partials{};

  [[nodiscard]] bool fits_runs() const {
    const bool vector_fits =
        !matrix.along_depth() || (vector.direction == Direction::depth && vector.is_aligned());
    return matrix.is_aligned() && matrix.length() % widest == 0 && vector_fits;
  }
  [[nodiscard]] Index rows_per_group() const {
    return matrix.along_depth() ? threads / detail::simd_width : threads * (in_runs ? widest : 1);
  }

  void operator()(fused::Place group) const {
    in_runs ? multiply<widest>(group) : multiply<1>(group);
  }

 private:
  template <int width>
  void multiply(fused::Place group) const {
    const Index first = group.y * split_depth;
    const Operand<T> a = matrix[group.z].from(group.x * rows_per_group(), first);
    const Operand<T> x = vector[group.z].from(0, first);
    const Index depth = lesser(a.depth, split_depth);
    const Index thread = fused::thread_in_group().x;
    using Piece = Run<T, width>;
    Piece sums{};
    if (matrix.along_depth()) {
      // A SIMD-group to a row.
      const Index row = thread / detail::simd_width;
      const Index lane = thread % detail::simd_width;
      if (row >= a.rows) return;
      accumulate(sums, lane * width, depth, detail::simd_width * width, [&](Index k) {
        return std::pair{Piece::load(&a(row, k)), Piece::load(&x(0, k))};
      });
      T own = 0;
      for (const T part : sums.at) own += part;
      const T sum = simd_sum(own);
      if (lane == 0) write(sum, group, row);
    } else {
      // A thread to a run of rows.
      const Index row = thread * width;
      if (row >= a.rows) return;
      accumulate(sums, 0, depth, 1, [&](Index k) {
        Piece factors;
        for (T& factor : factors.at) factor = x(0, k);
        return std::pair{Piece::load(&a(row, k)), factors};
      });
      for (int i = 0; i < width; ++i) write(sums.at[i], group, row + i);
    }
  }

  /// Adds the products of the pairs that `fetch` gives for every `step`th place from `k` on.
  template <int width, class Fetch>
  static void accumulate(Run<T, width>& sums, Index k, Index end, Index step, Fetch fetch) {
    const auto add = [&](const auto& pair) {
      for (int i = 0; i < width; ++i) {
        sums.at[i] = multiply_add(pair.first.at[i], pair.second.at[i], sums.at[i]);
      }
    };
    for (; k + ((loads_in_flight - 1) * step) < end; k += loads_in_flight * step) {
      decltype(fetch(k)) fetched[loads_in_flight];
      for (int i = 0; i < loads_in_flight; ++i) fetched[i] = fetch(k + (i * step));
      for (const auto& pair : fetched) add(pair);
    }
    INGOT_ROLLED
    for (; k < end; k += step) add(fetch(k));
  }

  void write(T sum, fused::Place group, Index row_in_group) const {
    const Index place = (group.x * rows_per_group()) + row_in_group;
    const Index row = transposed ? 0 : place;
    const Index column = transposed ? place : 0;
    if (split) {
      *partials.at(group.y, group.z, row, column) = sum;
    } else {
      result.write(sum, group.z, row, column);
    }
  }
};

/// Whether one side is a vector, and the other has lines that are long enough to fill the lanes.
inline bool suits_vector_product(const Problem& problem) {
  const bool transposed = problem.columns > problem.rows;
  const bool along_rows =
      (transposed ? problem.right : problem.left).direction() == Direction::rows;
  const Index length = along_rows ? greater(problem.rows, problem.columns) : problem.depth;
  return lesser(problem.rows, problem.columns) == 1 && length >= 128 && problem.depth > 0 &&
         !problem.left_overlaps && !problem.right_overlaps;
}

template <class T, class Result>
void multiply_vector(const Problem& problem, const Stack<T>& left, const Stack<T>& right,
                     const Result& result, Device device) {
  using Kernel = MultiplyVector<T, Result>;
  const bool transposed = problem.columns > problem.rows;
  Kernel kernel{transposed ? right : left, transposed ? left : right, result, {transposed}};

  // The depth is split until the groups fill the device, as long as each part is worth its sum.
  constexpr Index groups_per_core = 8;
  constexpr Index most_splits = 512;
  const Index step = kernel.matrix.along_depth() ? 4096 : 32;
  const Index groups = ceil_div(kernel.matrix.rows, kernel.rows_per_group());
  const Index wanted = groups_per_core * device.limits().cores / (groups * problem.batches);
  kernel.split_depth =
      step * ceil_div(problem.depth, step * lesser(greater(wanted, 1), most_splits));
  const Index splits = ceil_div(problem.depth, kernel.split_depth);
  Array<T> store;
  kernel.partials = make_partial_sums(problem, splits, 1, store, device);
  kernel.split = {splits > 1};
  fused::launch_groups("matmul", device, {groups, splits, problem.batches}, Kernel::threads,
                       kernel);
  if (splits > 1) add_partial_sums(kernel.partials, splits, result, device);
}

}  // namespace ingot::panels
