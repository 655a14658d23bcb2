#pragma once

// The blocks that a GPU cuts a product into: their order, and where their sums go.

#include <cstdint>

#include <ingot/detail/matrix/partial_sums.hpp>
#include <ingot/detail/matrix/staged_sums.hpp>

namespace ingot::panels {

struct Block {
  Index top;
  Index first;  ///< Column.
  Index split;
  Index matrix;
  Index start;  ///< Of that matrix in the result.
};

template <class Sum, class Result>
struct Blocks {
  Specialized<Schedule> schedule;
  Result result;
  Index split_depth;
  PartialSums<Sum> partials;
  Specialized<bool> split{partials.data != nullptr};
  Specialized<bool> in_runs{fits_runs()};
  std::uint32_t down = static_cast<std::uint32_t>(ceil_div(result.rows, schedule->team_rows()));
  std::uint32_t across =
      static_cast<std::uint32_t>(ceil_div(result.columns, schedule->team_columns()));

  [[nodiscard]] bool fits_runs() const {
    if (split) return true;
    Index counts = result.columns | result.steps.row;
    for (const Index stride : result.steps.batch.along) counts |= stride;
    return result.dense && StagedSums<Sum>::fits_runs(result.data, counts);
  }

  /// Blocks go down a few rows before they go across, so that those that run together share their
  /// operands in the cache.
  [[nodiscard]] Block at(std::uint32_t index, Index part, Index matrix) const {
    constexpr std::uint32_t band = 16;
    const std::uint32_t top = index / (band * across) * band;
    const std::uint32_t inside = index - (top * across);
    const std::uint32_t height = lesser(down - top, band);
    return {Index{top + (inside % height)} * schedule->team_rows(),
            Index{inside / height} * schedule->team_columns(), split ? part : 0, matrix,
            result.start_of(matrix)};
  }

  /// `sums` start at this row and column of the block.
  void write(const Block& block, const StagedSums<Sum>& sums, Index row, Index column) const {
    const Index top = block.top + row;
    const Index first = block.first + column;
    if (split) {
      const View<Sum, 2> out(detail::Vouched{}, partials.at(block.split, block.matrix, top, first),
                             {greater(result.rows - top, 0), greater(partials.columns - first, 0)},
                             Shape<2>{partials.columns, 1});
      sums.write(out, in_runs, false, [](Sum sum, auto... /*rest*/) { return sum; });
      return;
    }
    sums.write(result.corner(block.start, top, first), in_runs, result.reads,
               [&](Sum sum, auto old, Index i, Index j) {
                 return result.finish(sum, old, block.matrix, top + i, first + j);
               });
  }
};

}  // namespace ingot::panels
