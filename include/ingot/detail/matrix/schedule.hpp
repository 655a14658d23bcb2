#pragma once

// How a threadgroup works through one block of a matrix product.

#include <cstddef>

#include <ingot/detail/kernel/traits.hpp>
#include <ingot/detail/matrix/fragment.hpp>
#include <ingot/detail/matrix/staged_sums.hpp>

namespace ingot::panels {

/// With the copy engine, two groups can take neighbouring blocks, and each fetch half of the
/// operand that both need.
// NOLINTNEXTLINE(performance-enum-size): no padding.
enum class Pair : int { none, shares_left, shares_right };

struct Schedule {
  Blocking blocking;
  MatrixUnit unit;
  int element_bytes;
  int depth;   ///< Of a panel.
  int stages;  ///< Pairs of panels; at least 3.
  Pair pair = Pair::none;

  /// A team is a group or a pair.
  [[nodiscard]] constexpr int team_size() const { return pair == Pair::none ? 1 : 2; }
  [[nodiscard]] constexpr int team_rows() const {
    return blocking.rows * (pair == Pair::shares_right ? 2 : 1);
  }
  [[nodiscard]] constexpr int team_columns() const {
    return blocking.columns * (pair == Pair::shares_left ? 2 : 1);
  }

  [[nodiscard]] constexpr int stage_bytes() const {
    const bool swizzled = unit == MatrixUnit::warpgroup;
    return PanelShape{element_bytes, blocking.rows, depth, true, swizzled}.bytes() +
           PanelShape{element_bytes, blocking.columns, depth, true, swizzled}.bytes();
  }
  [[nodiscard]] constexpr int sum_bytes() const {
    return blocking.rows * sum_pitch(blocking.columns) * greater(element_bytes, 4);
  }
  [[nodiscard]] constexpr int scratch_bytes() const {
    return greater(stages * stage_bytes(), sum_bytes());
  }

  // With the copy engine, sums are staged beside the panels, and signals follow. A SIMD-group
  // stages 8 rows of sums, or else two chunks of the result that the engine stores.
  static constexpr int chunk_bytes = 16 * 128;
  [[nodiscard]] constexpr PanelShape result_chunk(int bytes) const {
    return {bytes, 16, lesser(blocking.share(), 128 / bytes), true, true};
  }
  [[nodiscard]] constexpr int staged_columns() const { return lesser(blocking.share(), 128); }
  [[nodiscard]] constexpr int staging_bytes() const {
    return blocking.threads() / 32 * greater(8 * sum_pitch(staged_columns()) * 4, 2 * chunk_bytes);
  }
  [[nodiscard]] constexpr int stream_bytes() const {
    return (stages * (stage_bytes() + 16)) + staging_bytes();
  }
};

inline std::byte* take_scratch(int bytes) {
  return static_cast<std::byte*>(ingot_threadgroup_scratch(static_cast<std::size_t>(bytes)));
}

/// A product that some SIMD-groups are to share. A schedule may take it in several blocks.
struct Wish {
  MatrixElement element;
  int rows;
  int columns;
  int depth;  ///< -1 if it is not known.
  int simdgroups;
  bool relaxed;
  bool crowded = false;  ///< The group has other SIMD-groups too, which take registers.
};

/// The first power of two from 16 to `most` that reaches `wanted`.
constexpr int covering(int wanted, int most) {
  int size = 16;
  while (size < wanted && size < most) size *= 2;
  return size;
}

/// A warpgroup wants long rows, a SIMD-group alone a square, and plain code 8 columns to a lane.
constexpr void spread(Blocking& blocking, int simdgroups, MatrixUnit unit) {
  for (int used = 2; used <= simdgroups; used *= 2) {
    const bool tall = unit == MatrixUnit::none ? blocking.share() <= 32
                                               : blocking.bands() * 16 >= blocking.share();
    if (blocking.bands() > 1 && (unit == MatrixUnit::warpgroup || tall || blocking.share() == 16)) {
      blocking.down *= 2;
    } else if (blocking.share() > 16) {
      blocking.across *= 2;
    }
  }
}

/// The smallest schedule for blocks of this size.
constexpr Schedule least_schedule(const Wish& wish, MatrixUnit best, int rows, int columns,
                                  int team) {
  const int bytes = bytes_of(wish.element);
  Blocking blocking{rows, columns, 1, 1};
  const Blocking widest{rows, columns, lesser(team, rows / 16), 1};
  spread(blocking, team, choose_unit(best, wish.element, widest, wish.relaxed));
  const MatrixUnit unit = choose_unit(best, wish.element, blocking, wish.relaxed);
  if (unit == MatrixUnit::none && bytes < 8) blocking.run = 4;
  return {blocking, unit, bytes, bytes == 2 ? 16 : 8, 3};
}

/// For a GPU with the unit `best`, and `limit` bytes of threadgroup memory, of which it leaves
/// some.
constexpr Schedule schedule_for(const Wish& wish, MatrixUnit best, int limit) {
  const int bytes = bytes_of(wish.element);
  const int budget = limit / 8 * 7;
  int team = 1;
  while (2 * team <= wish.simdgroups) team *= 2;
  // Sums may take half of a thread's registers, and the largest groups have only 64 of those.
  const int each = lesser(wish.crowded ? 32 : 128, wish.simdgroups > 8 ? 512 / team : 128);
  int rows = covering(wish.rows, lesser(128 * team, 256));
  int columns = covering(wish.columns, 256);
  while (rows * columns * greater(bytes, 4) > 4 * each * 32 * team ||
         least_schedule(wish, best, rows, columns, team).scratch_bytes() > budget) {
    (rows >= columns ? rows : columns) /= 2;
  }

  Schedule schedule = least_schedule(wish, best, rows, columns, team);
  schedule.depth = covering(wish.depth > 0 ? wish.depth : 64, 128 / bytes);
  while (schedule.scratch_bytes() > budget) schedule.depth /= 2;
  const bool deep = wish.depth < 0 || wish.depth > 3 * schedule.depth;
  if (deep && 4 * schedule.stage_bytes() <= budget) schedule.stages = 4;
  return schedule;
}

}  // namespace ingot::panels
