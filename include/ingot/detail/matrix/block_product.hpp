#pragma once

// One block of a matrix product, by a whole threadgroup: its threads keep a pipeline of panels
// filled while they multiply.

#include <concepts>
#include <cstddef>

#include <ingot/detail/matrix/fragment.hpp>
#include <ingot/detail/matrix/schedule.hpp>
#include <ingot/detail/matrix/staged_sums.hpp>

namespace ingot::panels {

/// The stages of a block's panels, which are filled and read in turn.
template <class T>
struct Ring {
  Schedule schedule;
  std::byte* scratch;
  PanelShape left_shape;
  PanelShape right_shape;
  Crew crew;
  int ahead;  ///< The stages that are filled before they are read.
  // In bytes from `scratch`.
  int filling = 0;
  int reading = 0;
  Index k = 0;  ///< Of the stage that is read.

  [[nodiscard]] Panel<T> left(int stage) const { return {scratch + stage, left_shape}; }
  [[nodiscard]] Panel<T> right(int stage) const {
    return {scratch + stage + left_shape.bytes(), right_shape};
  }
  [[nodiscard]] Index filling_k() const { return k + (Index{ahead} * schedule.depth); }
  [[nodiscard]] int after(int stage) const {
    const int bytes = schedule.stage_bytes();
    return stage == (schedule.stages - 1) * bytes ? 0 : stage + bytes;
  }

  void await() const { await_fetches(schedule.unit, ahead - 1); }
  void end_filling() {
    commit_fetches();
    filling = after(filling);
  }
  void end_reading() {
    k += schedule.depth;
    reading = after(reading);
  }
};

/// Takes a large block of `double`s a sliver at a time, for as long as panels of full depth remain
/// to be fetched. It copies a little with each, since a burst of copies would hold up the loads.
/// The products lag by one sliver, which keeps the unit busy after a barrier.
template <std::same_as<double> T>
void multiply_slivers(T* sums, Ring<T>& ring, const Operand<T>& a, const Operand<T>& b,
                      bool whole) {
  const Blocking blocking = ring.schedule.blocking;
  const int parts = ring.schedule.depth / Sliver::depth;
  Sliver behind{};
  for (; ring.filling_k() + ring.schedule.depth <= a.depth; ring.end_reading()) {
    ring.await();
    for (int part = 0; part < parts; ++part) {
      const Sliver loaded = behind;
      behind.load(blocking, ring.left(ring.reading), ring.right(ring.reading),
                  part * Sliver::depth);
      fetch_part(ring.left(ring.filling), a.from(0, ring.filling_k()), whole, ring.crew, part,
                 parts);
      fetch_part(ring.right(ring.filling), b.from(0, ring.filling_k()), whole, ring.crew, part,
                 parts);
      loaded.add_to(sums, blocking);
    }
    ring.end_filling();
  }
  behind.add_to(sums, blocking);
}

/// Writes this thread's sums to their places in `block`.
template <class Sum>
void stage_sums(Sum* block, const Sum* sums, const Blocking& blocking, MatrixUnit unit) {
  const unsigned thread = ingot_thread_index();
  const auto pitch = static_cast<unsigned>(sum_pitch(blocking.columns));
  Sum* own = block + (blocking.row_of(thread, 0) * pitch) + blocking.column_of(thread, 0);
  for (int i = 0; i < blocking.count(); i += 2) {
    Sum* place = own + (blocking.row_of(0, i) * pitch) + blocking.column_of(0, i);
    if (unit != MatrixUnit::none) {
      Run<Sum, 2>{{sums[i], sums[i + 1]}}.store(place);
    } else {
      // Stored as a pair, they would have to be neighbouring registers all through the loop.
      *static_cast<volatile Sum*>(place) = sums[i];
      *static_cast<volatile Sum*>(place + blocking.column_of(0, 1)) = sums[i + 1];
    }
  }
}

/// Leaves the block's sums in `scratch`. Every thread of the group
/// calls it once `scratch` is free; those beyond the blocking's only keep the barriers.
template <class T, class A, class B>
StagedSums<SumOf<T>> multiply_block(const Schedule& schedule, std::byte* scratch,
                                    const Operand<A>& a, const Operand<B>& b, bool a_aligned,
                                    bool b_aligned) {
  using Sum = SumOf<T>;
  Blocking blocking = schedule.blocking;
  if (blocking.run == 4 && b.runs_along_depth()) blocking.run = 1;
  const MatrixUnit unit = schedule.unit;
  const Crew crew{ingot_thread_index(), static_cast<unsigned>(blocking.threads())};
  const bool works = crew.thread < crew.count;
  // A warpgroup's product is still reading one stage while the next starts.
  const bool overlaps = unit == MatrixUnit::warpgroup && schedule.stages > 3;
  Ring<T> ring{schedule,
               scratch,
               panel_shape<T>(unit, blocking.rows, schedule.depth, a.runs_along_depth()),
               panel_shape<T>(unit, blocking.columns, schedule.depth, b.runs_along_depth()),
               crew,
               schedule.stages - (overlaps ? 2 : 1)};
  const auto fill = [&](Index k) {
    if (works && k < a.depth) {
      fetch(ring.left(ring.filling), a.from(0, k), a_aligned, crew);
      fetch(ring.right(ring.filling), b.from(0, k), b_aligned, crew);
    }
    ring.end_filling();
  };

  for (int stage = 0; stage < ring.ahead; ++stage) fill(Index{stage} * schedule.depth);
  Sum sums[128 * sizeof(float) / sizeof(Sum)];
  for (int i = 0; i < blocking.count(); ++i) sums[i] = 0;
  if constexpr (std::is_same_v<A, double> && std::is_same_v<B, double>) {
    if (lesser(blocking.rows, blocking.columns) >= 64 && crew.count == detail::group_threads() &&
        can_fetch_async(a.data, a_aligned) && can_fetch_async(b.data, b_aligned)) {
      // Two loops, so that neither has a branch.
      const bool whole = a.rows >= blocking.rows && b.rows >= blocking.columns;
      whole ? multiply_slivers(sums, ring, a, b, true) : multiply_slivers(sums, ring, a, b, false);
    }
  }
  // In a slow product the SIMD-groups drift apart, so one's copies then overlap another's sums.
  const bool fills_last = unit == MatrixUnit::none || sizeof(T) == 8;
  for (; ring.k < a.depth; ring.end_reading()) {
    ring.await();
    if (!fills_last) fill(ring.filling_k());
    if (works) {
      add_product(sums, blocking, unit, ring.left(ring.reading), ring.right(ring.reading));
      overlaps ? await_earlier_products(unit) : await_products(sums, blocking, unit);
    }
    if (fills_last) fill(ring.filling_k());
  }
  if (works) await_products(sums, blocking, unit);
  ingot_barrier();

  auto* block = reinterpret_cast<Sum*>(scratch);
  if (works) stage_sums(block, sums, blocking, unit);
  ingot_barrier();
  return {block, blocking.rows, blocking.columns, crew};
}

}  // namespace ingot::panels
