#pragma once

// How a threadgroup works through one block of a matrix product.

#include <ingot/matrix/fragment.hpp>
#include <ingot/matrix/staged_sums.hpp>

namespace ingot::panels {

struct Schedule {
  Blocking blocking;
  MatrixUnit unit;
  int element_bytes;
  int depth;   ///< Of a panel.
  int stages;  ///< Pairs of panels; at least 3.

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

  // With the copy engine, sums are staged beside the panels, and signals follow.
  [[nodiscard]] constexpr int staged_columns() const { return lesser(blocking.share(), 128); }
  [[nodiscard]] constexpr int staging_bytes() const {
    return blocking.threads() / 32 * 8 * sum_pitch(staged_columns()) * 4;
  }
  [[nodiscard]] constexpr int stream_bytes() const {
    return (stages * (stage_bytes() + 16)) + staging_bytes();
  }
};

/// A product that some SIMD-groups are to share. A schedule may take it in several blocks.
struct Wish {
  MatrixElement element;
  int rows;
  int columns;
  int depth;  ///< -1 if it is not known.
  int simdgroups;
  bool relaxed;
};

/// The first power of two from 16 to `most` that reaches `wanted`.
constexpr int covering(int wanted, int most) {
  int size = 16;
  while (size < wanted && size < most) size *= 2;
  return size;
}

/// A warpgroup wants long rows, and a SIMD-group alone a square.
constexpr void spread(Blocking& blocking, int simdgroups, MatrixUnit unit) {
  for (int used = 2; used <= simdgroups; used *= 2) {
    const bool tall = blocking.bands() * 16 >= blocking.share();
    if (blocking.bands() > 1 && (unit == MatrixUnit::warpgroup || tall || blocking.share() == 16)) {
      blocking.down *= 2;
    } else if (blocking.share() > 16) {
      blocking.across *= 2;
    }
  }
}

/// For a GPU with the unit `best`, and `limit` bytes of threadgroup memory, of which it leaves
/// some.
constexpr Schedule schedule_for(const Wish& wish, MatrixUnit best, int limit) {
  const int bytes = bytes_of(wish.element);
  const int budget = limit / 8 * 7;
  Schedule schedule{{covering(wish.rows, 256), covering(wish.columns, 256), 1, 1},
                    MatrixUnit::none,
                    bytes,
                    covering(wish.depth > 0 ? wish.depth : 64, 128 / bytes),
                    3};
  Blocking& blocking = schedule.blocking;
  // Sums may take half of a thread's registers, and the largest groups have only 64 of those.
  int team = 1;
  while (2 * team <= wish.simdgroups) team *= 2;
  const int registers = wish.simdgroups > 8 ? 16'384 : 128 * 32 * team;
  while (blocking.rows * blocking.columns * greater(bytes, 4) > 4 * registers ||
         schedule.sum_bytes() > budget) {
    (blocking.rows >= blocking.columns ? blocking.rows : blocking.columns) /= 2;
  }
  const Blocking widest{blocking.rows, blocking.columns, lesser(team, blocking.rows / 16), 1};
  spread(blocking, team, choose_unit(best, wish.element, widest, wish.relaxed));
  schedule.unit = choose_unit(best, wish.element, blocking, wish.relaxed);
  if (schedule.unit == MatrixUnit::none && bytes < 8) blocking.run = 4;

  while (schedule.scratch_bytes() > budget) schedule.depth /= 2;
  const bool deep = wish.depth < 0 || wish.depth > 3 * schedule.depth;
  if (deep && 4 * schedule.stage_bytes() <= budget) schedule.stages = 4;
  return schedule;
}

}  // namespace ingot::panels
