#pragma once

// What the kernels of `matmul` take: stacks of matrices, and the way from a sum to an element.
// Sizes are plain integers, not a view's, so that their coincidences make no new variants.

#include <concepts>
#include <cstdint>

#include <ingot/detail/expression/grid.hpp>
#include <ingot/detail/matrix/plan.hpp>

namespace ingot::panels {

/// Where matrix `index` of a batch starts.
inline Index batch_offset(const Batch& extents, const Batch& strides, Index index) {
  Index offset = 0;
  for (int d = 0; d < batch_rank && index != 0; ++d) {
    const Index rest = index < extents.along[d] ? 0 : index / extents.along[d];
    offset += (index - (rest * extents.along[d])) * strides.along[d];
    index = rest;
  }
  return offset;
}

template <class T>
struct Stack {
  const T* data;
  Index rows;
  Index depth;
  Batch batch;
  Steps steps;
  Specialized<Direction> direction{steps.direction()};

  [[nodiscard]] Operand<T> operator[](Index index) const {
    return {data + batch_offset(batch, steps.batch, index), rows, depth,
            direction == Direction::rows ? 1 : steps.row,
            direction == Direction::depth ? 1 : steps.depth};
  }
  [[nodiscard]] bool along_depth() const { return direction != Direction::rows; }
  [[nodiscard]] Index lines() const { return along_depth() ? rows : depth; }
  [[nodiscard]] Index length() const { return along_depth() ? depth : rows; }
  [[nodiscard]] Index pitch() const { return along_depth() ? steps.row : steps.depth; }

  [[nodiscard]] bool is_aligned() const {
    Index bits = pitch();
    for (const Index stride : steps.batch.along) bits |= stride;
    return direction != Direction::neither &&
           (reinterpret_cast<std::uintptr_t>(data) | (bits * sizeof(T))) % 16 == 0;
  }
  /// Whether one matrix serves the whole batch.
  [[nodiscard]] bool is_shared() const {
    bool shared = true;
    for (const Index stride : steps.batch.along) shared &= stride == 0;
    return shared;
  }
  /// Whether its lines and matrices are evenly spaced, as the copy engine needs.
  [[nodiscard]] bool is_even() const {
    Index next = steps.batch.along[0];
    bool even = is_shared() || next > 0;
    for (int d = 0; d < batch_rank; next *= batch.along[d++]) {
      even &= batch.along[d] == 1 || steps.batch.along[d] == next;
    }
    return even && (lines() == 1 || pitch() > 0);
  }
};

/// The strides of a batch of matrices that lie `size` elements apart.
inline Batch dense_batch(const Batch& extents, Index size) {
  Batch strides{};
  for (int d = 0; d < batch_rank; size *= extents.along[d++]) strides.along[d] = size;
  return strides;
}

struct Unchanged {
  template <class Sum>
  Sum operator()(Sum value) const {
    return value;
  }
};

template <class F, class Sum>
concept Epilogue = std::invocable<const F&, Sum> || std::invocable<const F&, Sum, Index, Index> ||
                   std::invocable<const F&, Sum, Index, Index, Index>;

template <class Sum, class Out, class F>
struct Destination {
  static constexpr bool can_fail = !std::is_same_v<F, Unchanged>;

  Out* data;
  Index rows;
  Index columns;
  Batch batch;
  Steps steps;
  Sum alpha;
  Sum beta;
  F epilogue;
  Specialized<bool> swapped;
  Specialized<bool> reads{beta != 0};
  Specialized<bool> dense{steps.depth == 1};

  [[nodiscard]] Index start_of(Index index) const {
    return batch_offset(batch, steps.batch, index);
  }

  /// The matrix at `start`, from `row` and `column` on.
  [[nodiscard]] View<Out, 2> corner(Index start, Index row, Index column) const {
    const Index step = dense ? 1 : steps.depth;
    return {detail::Vouched{},
            data + start + (row * steps.row) + (column * step),
            {greater(rows - row, 0), greater(columns - column, 0)},
            Shape<2>{steps.row, step}};
  }

  [[nodiscard]] Out finish(Sum sum, Out old, Index index, Index row, Index column) const {
    const Sum value = reads ? multiply_add(alpha, sum, beta * static_cast<Sum>(old)) : alpha * sum;
    const Index i = swapped ? column : row;
    const Index j = swapped ? row : column;
    if constexpr (std::invocable<const F&, Sum>) {
      return static_cast<Out>(epilogue(value));
    } else if constexpr (std::invocable<const F&, Sum, Index, Index>) {
      return static_cast<Out>(epilogue(value, i, j));
    } else {
      return static_cast<Out>(epilogue(value, index, i, j));
    }
  }

  void write(Sum sum, Index index, Index row, Index column) const {
    Out& place = *corner(start_of(index), row, column).data();
    place = finish(sum, reads ? place : Out{}, index, row, column);
  }
};

}  // namespace ingot::panels
