#pragma once

// One block of a matrix product, by a whole threadgroup: a pipeline of panels, and then the sums'
// way out through threadgroup memory, which makes whole lines of them.

#include <cstddef>
#include <cstdint>

#include <ingot/matrix/fragment.hpp>
#include <ingot/matrix/schedule.hpp>

namespace ingot::panels {

/// Leaves the block's sums in `scratch`, with rows `sum_pitch()` apart. Every thread of the group
/// calls it once `scratch` is free; those beyond the blocking's only keep the barriers.
template <class T, class A, class B>
const SumOf<T>* multiply_block(const Schedule& schedule, std::byte* scratch, const Operand<A>& a,
                               const Operand<B>& b) {
  using Sum = SumOf<T>;
  const Blocking blocking = schedule.blocking;
  const MatrixUnit unit = schedule.unit;
  const Crew crew{ingot_thread_index(), static_cast<unsigned>(blocking.threads())};
  const bool works = crew.thread < crew.count;
  const auto left = panel_shape<T>(unit, blocking.rows, schedule.depth, a.runs_along_depth());
  const auto right = panel_shape<T>(unit, blocking.columns, schedule.depth, b.runs_along_depth());
  const bool a_aligned = a.is_aligned();
  const bool b_aligned = b.is_aligned();

  const int stage_bytes = schedule.stage_bytes();
  const auto after = [&](int stage) {
    return stage == (schedule.stages - 1) * stage_bytes ? 0 : stage + stage_bytes;
  };
  int filling = 0;
  const auto fill = [&](Index k) {
    if (works && k < a.depth) {
      fetch(Panel<T>{scratch + filling, left}, a.from(0, k), a_aligned, crew);
      fetch(Panel<T>{scratch + filling + left.bytes(), right}, b.from(0, k), b_aligned, crew);
    }
    commit_fetches();
    filling = after(filling);
  };

  // A warpgroup's product is still reading one stage while the next starts.
  const bool overlaps = unit == MatrixUnit::warpgroup;
  const int order = schedule.order % 4;
  const int ahead = schedule.stages - (overlaps && order != 2 ? 2 : 1);
  for (int stage = 0; stage < ahead; ++stage) fill(Index{stage} * schedule.depth);
  Sum sums[128 * sizeof(float) / sizeof(Sum)];
  for (int i = 0; i < blocking.count(); ++i) sums[i] = 0;
  int reading = 0;
  for (Index k = 0; k < a.depth; k += schedule.depth, reading = after(reading)) {
    await_fetches(schedule.order >= 4 ? MatrixUnit::none : unit, ahead - 1);
    if (order == 1) fill(k + (Index{ahead} * schedule.depth));
    if (works) {
      add_product(sums, blocking, unit, Panel<T>{scratch + reading, left},
                  Panel<T>{scratch + reading + left.bytes(), right});
    }
    if (order == 0) fill(k + (Index{ahead} * schedule.depth));
    if (works) await_earlier_products(unit);
    if (order == 2) {
      if (overlaps) ingot_barrier();
      fill(k + (Index{ahead} * schedule.depth));
    }
  }
  if (works) await_products(sums, blocking, unit);
  ingot_barrier();

  auto* block = reinterpret_cast<Sum*>(scratch);
  if (works) {
    const auto pitch = static_cast<unsigned>(schedule.sum_pitch());
    Sum* own =
        block + (blocking.row_of(crew.thread, 0) * pitch) + blocking.column_of(crew.thread, 0);
    for (int i = 0; i < blocking.count(); i += 2) {
      Sum* place = own + (blocking.row_of(0, i) * pitch) + blocking.column_of(0, i);
      if (unit != MatrixUnit::none) {
        Run<Sum, 2>{{sums[i], sums[i + 1]}}.store(place);
      } else {
        // Stored as a pair, they would have to be neighbouring registers all through the loop.
        *static_cast<volatile Sum*>(place) = sums[i];
        *static_cast<volatile Sum*>(place + 1) = sums[i + 1];
      }
    }
  }
  ingot_barrier();
  return block;
}

template <int width, class Sum, class Out, class Finish>
void write_runs(const Schedule& schedule, const Sum* block, const View<Out, 2>& out, bool reads,
                Finish finish) {
  const auto threads = static_cast<unsigned>(schedule.blocking.threads());
  const auto rows = static_cast<unsigned>(lesser(out.extent(0), schedule.blocking.rows));
  const auto columns = static_cast<unsigned>(lesser(out.extent(1), schedule.blocking.columns));
  const unsigned across = lesser(threads, schedule.blocking.columns / width);
  const unsigned thread = ingot_thread_index();
  if (thread >= threads) return;
  for (unsigned column = thread % across * width; column < columns; column += across * width) {
    for (unsigned row = thread / across; row < rows; row += threads / across) {
      const auto sums = Run<Sum, width>::load(block + (row * schedule.sum_pitch()) + column);
      Out* place = &out.unchecked(row, column);
      auto values = reads ? Run<Out, width>::load(place) : Run<Out, width>{};
      for (int j = 0; j < width; ++j) {
        values.at[j] = finish(sums.at[j], values.at[j], row, column + j);
      }
      values.store(place);
    }
  }
}

/// Sets the block's corner of `out` to `finish(sum, old, row, column)`. `old` is 0 unless `reads`.
template <class Sum, class Out, class Finish>
void write_block(const Schedule& schedule, const Sum* block, const View<Out, 2>& out, bool reads,
                 Finish finish) {
  constexpr int width = 16 / greater(sizeof(Sum), sizeof(Out));
  const Index columns = lesser(out.extent(1), schedule.blocking.columns);
  const auto bytes = static_cast<std::uintptr_t>(out.stride(0) | columns) * sizeof(Out);
  const auto address = reinterpret_cast<std::uintptr_t>(out.data());
  if (out.stride(1) == 1 && (address | bytes) % sizeof(Run<Out, width>) == 0) {
    write_runs<width>(schedule, block, out, reads, finish);
  } else {
    write_runs<1>(schedule, block, out, reads, finish);
  }
}

}  // namespace ingot::panels
