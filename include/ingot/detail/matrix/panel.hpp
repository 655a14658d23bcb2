#pragma once

// Operands of a matrix product, and their way into threadgroup memory. Sizes here are plain
// integers, which must be constants by the time that the JIT knows the launch.

#include <cstddef>
#include <cstdint>

#include <ingot/array/view.hpp>
#include <ingot/detail/kernel/traits.hpp>
#include <ingot/detail/matrix/element.hpp>

namespace ingot::panels {

using detail::MatrixUnit;
using detail::PanelShape;

/// One side of a product, in any memory. The right side is seen transposed, so that both have
/// `rows` by `depth` elements. Either may be 0 or less.
template <class T>
struct Operand {
  const T* data;
  Index rows;
  Index depth;
  Index row_stride;
  Index depth_stride;

  static Operand left(const View<const T, 2>& a) {
    return {a.data(), a.extent(0), a.extent(1), a.stride(0), a.stride(1)};
  }
  static Operand right(const View<const T, 2>& b) {
    return {b.data(), b.extent(1), b.extent(0), b.stride(1), b.stride(0)};
  }

  [[nodiscard]] const T& operator()(Index row, Index k) const {
    return data[(row * row_stride) + (k * depth_stride)];
  }
  /// What lies from `row` and `k` on.
  [[nodiscard]] Operand from(Index row, Index k) const {
    return {data + (row * row_stride) + (k * depth_stride), rows - row, depth - k, row_stride,
            depth_stride};
  }
  /// The direction for a panel's lines.
  [[nodiscard]] bool runs_along_depth() const {
    return ingot_known(depth_stride == 1) || !ingot_known(row_stride == 1);
  }
  /// Whether every line starts on 16 bytes, and has no gaps.
  [[nodiscard]] bool is_aligned() const {
    const bool along = runs_along_depth();
    const auto pitch = static_cast<std::uintptr_t>(along ? row_stride : depth_stride) * sizeof(T);
    return (along ? depth_stride : row_stride) == 1 &&
           (reinterpret_cast<std::uintptr_t>(data) | pitch) % 16 == 0;
  }
};

/// An operand's block in threadgroup memory. `memory` is aligned to 1,024 bytes if the shape is
/// swizzled, and else to 16. Rows and depth are multiples of 16, or 8 for the depth of a `float` or
/// `double`.
template <class T>
struct Panel {
  std::byte* memory;
  PanelShape shape;

  [[nodiscard]] T* at(unsigned offset) const { return reinterpret_cast<T*>(memory + offset); }
  [[nodiscard]] T& operator()(unsigned row, unsigned k) const {
    return *at(shape.offset_of(row, k));
  }
};

template <class T>
constexpr PanelShape panel_shape(MatrixUnit unit, int rows, int depth, bool along_depth = true) {
  return {sizeof(T), rows, depth, along_depth, unit == MatrixUnit::warpgroup};
}

/// The first `count` threads of a group, and this thread's index.
struct Crew {
  unsigned thread;
  unsigned count;
};

/// An operand as a panel's lines see it, cut to the panel.
template <class T>
struct Lines {
  const T* data;
  int count;
  int length;
  Index pitch;
  Index step;

  Lines(const Operand<T>& source, const PanelShape& shape) : data(source.data) {
    const auto rows = static_cast<int>(lesser(greater(source.rows, 0), shape.rows));
    const auto depth = static_cast<int>(lesser(greater(source.depth, 0), shape.depth));
    const bool along = shape.lines_along_depth;
    count = along ? rows : depth;
    length = along ? depth : rows;
    pitch = along ? source.row_stride : source.depth_stride;
    step = along ? source.depth_stride : source.row_stride;
  }
};

template <class T>
void fetch_async(const Panel<T>& panel, const Lines<T>& source, bool whole, Crew crew) {
  constexpr unsigned piece = 16 / sizeof(T);
  const PanelShape& shape = panel.shape;
  const auto lines = static_cast<unsigned>(shape.lines());
  const unsigned pieces = static_cast<unsigned>(shape.line_length()) / piece;
  const auto start = [&](unsigned offset, const T* from, unsigned line, unsigned place) {
    const int wanted = lesser(greater(source.length - static_cast<int>(place), 0), piece);
    const auto bytes = static_cast<std::uint32_t>(wanted * sizeof(T));
    const std::uint32_t inside = static_cast<int>(line) < source.count ? bytes : 0;
    ingot_copy_async(panel.at(offset), from, whole ? 16 : inside);
  };
  // The swizzle repeats every 8 lines, so each thread's addresses step evenly if it stays in step.
  const unsigned step = crew.count / pieces;
  if (crew.count % pieces == 0 && (!shape.swizzled || step % 8 == 0) && lines % step == 0) {
    const unsigned line = crew.thread / pieces;
    const unsigned place = crew.thread % pieces * piece;
    const unsigned offset = shape.offset_in_line(line, place);
    const T* from = source.data + (line * source.pitch) + place;
    for (unsigned more = 0; more < lines; more += step) {
      start(offset + shape.plain_offset(more, 0), from + (more * source.pitch), line + more, place);
    }
    return;
  }
  for (unsigned done = 0; done < lines * pieces; done += crew.count) {
    const unsigned line = (done + crew.thread) / pieces;
    const unsigned place = (done + crew.thread) % pieces * piece;
    if (line >= lines) break;
    start(shape.offset_in_line(line, place), source.data + (line * source.pitch) + place, line,
          place);
  }
}

template <class T, class Source>
void fetch_elements(const Panel<T>& panel, const Lines<Source>& source, Crew crew) {
  const auto length = static_cast<unsigned>(panel.shape.line_length());
  const unsigned count = static_cast<unsigned>(panel.shape.lines()) * length;
  for (unsigned i = crew.thread; i < count; i += crew.count) {
    const unsigned line = i / length;
    const unsigned place = i % length;
    T value = 0;
    if (static_cast<int>(line) < source.count && static_cast<int>(place) < source.length) {
      value = static_cast<T>(source.data[(line * source.pitch) + (place * source.step)]);
    }
    *panel.at(panel.shape.offset_in_line(line, place)) = value;
  }
}

inline bool can_fetch_async(const void* data, bool aligned) {
  return detail::matrix_unit() != MatrixUnit::none && ingot_in_device_memory(data) && aligned;
}

/// Starts to fill `panel` from `source`, with zeros past its edges. `aligned` is `is_aligned()` of
/// the source, whose direction the panel's lines must then have.
template <class T, class Source>
void fetch(const Panel<T>& panel, const Operand<Source>& source, bool aligned, Crew crew) {
  const Lines<Source> lines(source, panel.shape);
  if constexpr (std::is_same_v<T, Source>) {
    if (can_fetch_async(source.data, aligned)) {
      // A copy of a size that varies takes several more instructions.
      if (source.rows >= panel.shape.rows && source.depth >= panel.shape.depth) {
        fetch_async(panel, lines, true, crew);
      } else {
        fetch_async(panel, lines, false, crew);
      }
      return;
    }
  }
  fetch_elements(panel, lines, crew);
}

/// Starts to fetch one of `parts` equal parts of a padded panel's lines, asynchronously, from a
/// source that covers its depth, and its rows too if it is `whole`.
template <class T>
void fetch_part(const Panel<T>& panel, const Operand<T>& source, bool whole, Crew crew, int part,
                int parts) {
  PanelShape shape = panel.shape;
  (shape.lines_along_depth ? shape.rows : shape.depth) /= parts;
  const int first = part * shape.lines();
  Operand<T> rest = shape.lines_along_depth ? source.from(first, 0) : source.from(0, first);
  rest.depth = shape.depth;
  fetch_async(Panel<T>{panel.memory + (first * shape.pitch()), shape}, Lines<T>(rest, shape), whole,
              crew);
}

/// Closes a batch of fetches, which may be empty.
inline void commit_fetches() {
  if (detail::matrix_unit() != MatrixUnit::none) ingot_copy_commit();
}

/// A barrier, after which `unit` can read what was stored in panels, and all but the latest
/// `pending` batches of fetches.
inline void await_fetches(MatrixUnit unit, int pending) {
  if (detail::matrix_unit() != MatrixUnit::none) ingot_copy_wait(pending);
  if (unit == MatrixUnit::warpgroup) ingot_matrix_publish();
  ingot_barrier();
}

}  // namespace ingot::panels
