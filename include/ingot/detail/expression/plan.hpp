#pragma once

// How a kernel walks its operands. The library orders and merges the axes and picks the geometry,
// so none of that is compiled into the caller's file.

#include <cstddef>
#include <cstdint>

#include <ingot/core/index.hpp>
#include <ingot/detail/core/api.hpp>
#include <ingot/detail/expression/nodes.hpp>
#include <ingot/runtime/device.hpp>

namespace ingot::fused {

/// Axes and the operands that lie along them. Planning rewrites the extents and every stride.
struct Space {
  Device device;
  int rank;
  Index* extents;
  Operand* operands;
  int count;
  int widest_pack;  ///< The most neighbouring elements that a thread may take.
};

/// What is compiled into a kernel. The last axis is the fast one, which threads run along. One
/// index counts through the `slow_axes` before it, and another through the `batch_axes` before
/// those.
struct Form {
  bool gpu;
  int batch_axes;
  int slow_axes;
  int width;        ///< Elements that a thread takes along the fast axis.
  int multiple;     ///< As in `Position`.
  bool packed;      ///< Whether those elements are neighbours, or lie a group's width apart.
  bool short_rows;  ///< Whether a CPU reduces each row in one plain loop.
};

/// The number of values that each of a kernel's three indices takes.
struct Sizes {
  Index batch = 1;
  Index slow = 1;
  Index fast = 1;
};

enum class Method : std::uint8_t {
  elements,  ///< Each thread assigns a few elements.
  tiles,     ///< A group transposes a tile.
  along,     ///< Teams of threads reduce chunks of the fast axis.
  across,    ///< Each thread reduces a chunk of the slow axes.
};

struct Plan {
  Method method = Method::elements;
  Form form{};
  Sizes sizes{};
  Dim3 groups{};
  Dim3 threads{};
  Index steps = 1;   ///< Of a reduction's loop, in one chunk.
  Index chunks = 1;  ///< In a reduction's row.
  /// A reduction's results, row-major. Until the middle extent is 1, that axis is still to reduce.
  Shape<3> partials{};
};

/// Loads that a thread combines as a tree in one step of each kind of reduction.
inline constexpr int along_loads = 4;
inline constexpr int across_loads = 8;

/// The side of a tile for elements of this size, or 0 if they are too large to gain by one.
constexpr int tile_side(std::size_t element_bytes) {
  if (element_bytes > 16) return 0;
  return element_bytes > 4 ? 32 : 64;
}

/// For a space that is not empty, whose first operand is the output.
INGOT_API Plan plan_assignment(const Space& space);
/// Of the axes that `reduced` marks. Unless the operator `commutes`, their order is kept.
INGOT_API Plan plan_reduction(const Space& space, const Index* reduced, bool commutes);
/// Of a scan along the one axis that `scanned` marks, for a space whose first operand is the
/// output.
INGOT_API Plan plan_lines(const Space& space, const Index* scanned);
/// A walk in row-major order.
INGOT_API Plan plan_sequence(const Space& space);

/// Whether writing the first operand could change another before it is read. Throws if the first
/// names an element twice.
INGOT_API bool has_hazard(const Space& space);

}  // namespace ingot::fused
