#pragma once

// What the library works out for `matmul`: the shapes, and how a device is to take them.

#include <ingot/array/storage.hpp>
#include <ingot/detail/matrix/schedule.hpp>
#include <ingot/runtime/device.hpp>

namespace ingot::panels {

using detail::PanelSource;

inline constexpr int batch_rank = 4;

/// One number for each dimension in front of the matrices. The first varies fastest.
struct Batch {
  Index along[batch_rank];
};

/// Which of an operand's strides is 1.
enum class Direction : int { depth, rows, neither };  // NOLINT(performance-enum-size): no padding.

/// Strides in elements. For the result, `depth` is that of its columns.
struct Steps {
  Index row;
  Index depth;
  Batch batch;

  [[nodiscard]] Direction direction() const {
    if (depth == 1) return Direction::depth;
    return row == 1 ? Direction::rows : Direction::neither;
  }
};

struct Problem {
  Index rows;
  Index columns;
  Index depth;
  Index batches;
  Batch batch;
  Steps left;
  Steps right;
  Steps result;
  /// The operands have changed places, since the result's transpose suits the device better.
  bool swapped;
  bool left_overlaps;
  bool right_overlaps;
};

/// Writes the extents of `a` times `b`. Throws an `Error` that shows both shapes.
INGOT_API void product_shape(const detail::Elements& a, const detail::Elements& b, Index* extents);
/// Throws an `Error` if `c` cannot take the product.
INGOT_API Problem describe_product(const detail::Elements& a, const detail::Elements& b,
                                   const detail::Elements& c, Device device);

struct GpuPlan {
  Schedule schedule;
  Index splits;  ///< Of the depth. Each gives partial sums, which a second kernel adds in order.
  Index split_depth;
  bool streams;  ///< Through the copy engine, for which both operands must be aligned.
};
INGOT_API GpuPlan plan_for_gpu(Problem problem, MatrixElement element, bool relaxed, Device device);

/// For `matrices` of an aligned operand, whose lines and matrices are these numbers of elements
/// apart.
INGOT_API PanelSource describe_source(const void* data, Index length, Index lines, Index pitch,
                                      Index matrices, Index matrix_pitch, const PanelShape& panel,
                                      Device device);

/// A group takes a block, in steps of `height` by `width` sums that fill the vector registers.
struct CpuPlan {
  static constexpr int block_bytes = 1024;  ///< Of a block's row.
  static constexpr int most_rows = 216;
  static constexpr Index block_depth = 256;

  int height;
  int width;
  Index block_rows;
};
INGOT_API CpuPlan plan_for_cpu(const Problem& problem, int sum_bytes);

}  // namespace ingot::panels
