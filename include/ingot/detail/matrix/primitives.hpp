#pragma once

// What a target with a matrix unit implements. The headers beside this one call these only where
// `matrix_unit()` allows it, and have plain C++ for every other target.

#include <cstdint>

#include <ingot/detail/core/api.hpp>

namespace ingot::detail {

/// What a matrix unit multiplies. `float32` is cut to 10 bits of fraction. Sums are `float`, but
/// `double` for `float64`.
enum class MatrixElement : std::uint8_t { half, bfloat16, float32, float64 };

constexpr int bytes_of(MatrixElement element) {
  if (element == MatrixElement::float64) return 8;
  return element == MatrixElement::float32 ? 4 : 2;
}

/// Where an operand's elements lie in threadgroup memory. Both operands of a product have `rows`,
/// which are the result's rows or columns, and the `depth` that it sums over. One of the two runs
/// along each *line*. Lines are padded, or cut into chunks and swizzled, so that reading down them
/// meets no bank conflict.
struct PanelShape {
  int element_bytes;
  int rows;
  int depth;
  bool lines_along_depth;
  bool swizzled;

  [[nodiscard]] constexpr int lines() const { return lines_along_depth ? rows : depth; }
  [[nodiscard]] constexpr int line_length() const { return lines_along_depth ? depth : rows; }
  /// As many bytes as a matrix unit reads from a line at once: 4 `double`s, or 8 `float`s of lines
  /// too long to be the depth of `matmul`. It must stay the same when a tile's panel is turned.
  [[nodiscard]] constexpr int padding(int length) const {
    return element_bytes == 8 || (element_bytes == 4 && length > 32) ? 32 : 16;
  }
  /// The bytes from one line to the next.
  [[nodiscard]] constexpr int pitch() const {
    const int line = line_length() * element_bytes;
    if (!swizzled) return line + padding(line_length());
    const int lowest_bit = line & -line;
    return lowest_bit < 128 ? lowest_bit : 128;
  }
  /// Enough for either direction of the lines, and a multiple of 1,024 if swizzled.
  [[nodiscard]] constexpr int bytes() const {
    const int dense = rows * depth * element_bytes;
    if (swizzled) return (dense + 1023) / 1024 * 1024;
    const int along = rows * padding(depth);
    const int across = depth * padding(rows);
    return dense + (along > across ? along : across);
  }

  /// Of element `place` of `line`, before the swizzle.
  [[nodiscard]] constexpr unsigned plain_offset(unsigned line, unsigned place) const {
    const auto step = static_cast<unsigned>(pitch());
    const unsigned byte = place * static_cast<unsigned>(element_bytes);
    if (!swizzled) return (line * step) + byte;
    return (byte / step * step * static_cast<unsigned>(lines())) + (line * step) + (byte % step);
  }
  [[nodiscard]] constexpr unsigned offset_in_line(unsigned line, unsigned place) const {
    const unsigned plain = plain_offset(line, place);
    return swizzled ? plain ^ ((plain >> 3U) & static_cast<unsigned>(pitch() - 16)) : plain;
  }
  [[nodiscard]] constexpr unsigned plain_offset_of(unsigned row, unsigned k) const {
    return lines_along_depth ? plain_offset(row, k) : plain_offset(k, row);
  }
  [[nodiscard]] constexpr unsigned offset_of(unsigned row, unsigned k) const {
    return lines_along_depth ? offset_in_line(row, k) : offset_in_line(k, row);
  }

  /// As one argument of a primitive; never 0.
  [[nodiscard]] constexpr int code() const {
    return (((rows * 4096) + depth) * 4) + (lines_along_depth ? 2 : 0) + (swizzled ? 1 : 0);
  }
  static constexpr PanelShape from_code(int element_bytes, int code) {
    return {element_bytes, code / 4 / 4096, code / 4 % 4096, code / 2 % 2 == 1, code % 2 == 1};
  }
};

/// Tells a GPU's copy engine about a stack of operands and their panels. Only the target reads it.
struct alignas(64) PanelSource {
  std::uint64_t words[16];
};

}  // namespace ingot::detail

extern "C" {

/// `ingot_fail`, on every target, with two shapes for the `{}`s of the literal. Each is
/// `~(rows << 32 | columns)`.
[[noreturn]] INGOT_API void ingot_fail_shapes(const char* literal, std::int64_t a, std::int64_t b);

/// The bytes of the kernel's static threadgroup arrays, on every target. A constant, in time for
/// `ingot_threadgroup_scratch`.
[[gnu::const]] INGOT_API int ingot_threadgroup_taken();

/// Whether `ingot_copy_async` can read there. A constant, after validation.
[[gnu::const]] INGOT_API bool ingot_in_device_memory(const void* pointer);
/// Starts to copy `bytes`, and then zeros, to 16 bytes of threadgroup memory. Both are aligned.
INGOT_API void ingot_copy_async(void* to, const void* from, std::uint32_t bytes);
/// Closes a batch of this thread's copies.
INGOT_API void ingot_copy_commit();
/// Waits for all but the latest `pending` batches, a constant.
INGOT_API void ingot_copy_wait(int pending);

// Only with a warpgroup unit. A signal is 8 bytes of threadgroup memory. Its round ends when
// `count` threads have arrived, and the bytes that they announced have been copied.

/// Followed by `ingot_matrix_publish` and a barrier.
INGOT_API void ingot_signal_reset(void* signal, std::uint32_t count);
/// `bytes` is a constant.
INGOT_API void ingot_signal_arrive(void* signal, std::uint32_t bytes);
/// Waits until the current round's number does not have this parity.
INGOT_API void ingot_signal_wait(void* signal, std::uint32_t parity);
/// Starts to copy one chunk of every line of a swizzled panel, with zeros past the operand's edges.
/// `source` lies in the kernel's arguments and describes `data`. With `to_pair`, a constant, both
/// groups of the pair get the chunk and the signal.
INGOT_API void ingot_copy_chunk(void* to, const void* data,
                                const ingot::detail::PanelSource* source, int place, int line,
                                int matrix, void* signal, bool to_pair);
/// Starts to copy a published chunk the other way, except for what lies past the edges.
INGOT_API void ingot_store_chunk(void* data, const void* from,
                                 const ingot::detail::PanelSource* source, int place, int line,
                                 int matrix);
/// Waits until all but this thread's latest `pending` stores, a constant, have read their chunks.
INGOT_API void ingot_store_wait(int pending);
/// A hint that `source` will be used soon.
INGOT_API void ingot_source_prefetch(const ingot::detail::PanelSource* source);

/// A barrier for the threads of groups 2 i and 2 i + 1. A kernel that has one runs in such pairs,
/// so it needs an even number of groups. Neither may end while the other can still signal it.
INGOT_API void ingot_pair_barrier();
/// Arrives at the signal that lies at this place in `group` 0 or 1 of the pair.
INGOT_API void ingot_signal_arrive_in(void* signal, std::uint32_t group);

/// Waits for the queue's earlier work. A kernel that has this call may start before that work has
/// ended, so every thread makes it before it touches device memory.
INGOT_API void ingot_follow_launch();

/// Comes between a thread's writes to a swizzled panel and the barrier before its product.
INGOT_API void ingot_matrix_publish();

/// Adds `left` times `right` to the SIMD-group's `sums`: `bands` of 16 rows, `band_step` rows apart
/// in `left`, by `columns`. The pointers are to the first row used, before the swizzle, and the
/// shapes are `PanelShape::code()`. With a `left_shape` of 0, `left` is private and laid out like
/// `sums`. All numbers are constants. With swizzled panels, four SIMD-groups work together on bands
/// of 64 rows, and the product is under way until `ingot_matrix_wait`. For `double`s both shapes
/// may be 0. The depth is then 4, and for every 8 rows of each operand, lane l holds row l / 4 at
/// place l mod 4.
INGOT_API void ingot_matrix_multiply(void* sums, ingot::detail::MatrixElement element, int bands,
                                     int band_step, int columns, const void* left, int left_shape,
                                     const void* right, int right_shape);
/// Waits for all but the latest `pending` products. `count` sums may then be used.
INGOT_API void ingot_matrix_wait(void* sums, int count, int pending);

/// `left` times `right` plus `sums`, for 8 by 8 matrices of which each lane holds two neighbours:
/// 16-bit elements in the operands, and `float`s in `sums` and the result.
INGOT_API std::uint64_t ingot_matrix_8x8(ingot::detail::MatrixElement element, std::uint32_t left,
                                         std::uint32_t right, std::uint64_t sums);
/// The same on an Apple GPU, in that GPU's order of lanes, and with `float`s throughout.
INGOT_API std::uint64_t ingot_matrix_8x8_float(std::uint64_t left, std::uint64_t right,
                                               std::uint64_t sums);
}
