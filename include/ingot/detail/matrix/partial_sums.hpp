#pragma once

// Where groups split the depth of a product, each leaves its sums here, and a second kernel adds
// them in order.

#include <ingot/array/array.hpp>
#include <ingot/detail/matrix/stack.hpp>

namespace ingot::panels {

/// Row-major, by split, matrix, row and column.
template <class Sum>
struct PartialSums {
  Sum* data;  ///< Null if the depth is whole.
  Index matrices;
  Index rows;
  Index columns;  ///< With any padding.

  [[nodiscard]] Sum* at(Index split, Index matrix, Index row, Index column) const {
    return data + (((((split * matrices) + matrix) * rows) + row) * columns) + column;
  }
};

/// Rows are padded to a multiple of `run` sums.
template <class Sum>
PartialSums<Sum> make_partial_sums(const Problem& problem, Index splits, Index run,
                                   Array<Sum>& store, Device device) {
  const Index columns = ceil_div(problem.columns, run) * run;
  if (splits > 1) store = Array<Sum>(splits * problem.batches * problem.rows * columns, device);
  return {store.data(), problem.batches, problem.rows, columns};
}

template <class Sum, class Result>
void add_partial_sums(const PartialSums<Sum>& partials, Index splits, const Result& result,
                      Device device) {
  // Groups of one size, since a range would have a variant for each class of its extents.
  constexpr Index threads = 256;
  const auto add = [=](fused::Place group) {
    const Index place = (group.x * threads) + fused::thread_in_group().x;
    const Index row = place / result.columns;
    const Index column = place - (row * result.columns);
    if (row >= result.rows) return;
    Sum sum = 0;
    for (Index split = 0; split < splits; ++split) sum += *partials.at(split, group.y, row, column);
    result.write(sum, group.y, row, column);
  };
  fused::launch_groups("matmul_add", device,
                       {ceil_div(result.rows * result.columns, threads), partials.matrices},
                       threads, add);
}

}  // namespace ingot::panels
