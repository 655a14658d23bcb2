#pragma once

// One pass of a reduction turns each chunk of a row into one partial result. A thread adds up a
// bounded number of small trees, and passes repeat until a row is one chunk, so rounding errors
// grow with the logarithm of the size. The order depends on the plan alone, never on timing.

#include <cstdint>

#include <ingot/detail/expression/grid.hpp>
#include <ingot/detail/expression/look_back.hpp>
#include <ingot/detail/expression/monoids.hpp>
#include <ingot/detail/expression/trees.hpp>
#include <ingot/detail/kernel/traits.hpp>
#include <ingot/kernel/barrier.hpp>

namespace ingot::fused {

/// Where a pass writes: states for the next pass, or results if it is the last.
template <class Monoid>
struct Sink {
  typename Monoid::State* partials;
  Finished<Monoid>* results;
  Specialized<bool> last;

  void put(const Monoid& monoid, Index index, const typename Monoid::State& state) const {
    if (last) {
      results[index] = monoid.finish(state);
    } else {
      partials[index] = state;
    }
  }
};

template <int N, class Source, class Monoid>
struct Pass {
  Grid<N> grid;
  Source source;
  Monoid monoid;
  Sink<Monoid> sink;
  Index steps;
  Index chunks;

  /// Tasks count through the chunks of rows that lie along `axes` axes. Most need no division.
  [[nodiscard]] Index row_of(Index task, int axes) const {
    if (axes == 0) return 0;
    return sink.last ? task : quotient(task, chunks);
  }
};

/// Reduces the fast axis. The threads along x are a team, which takes one chunk.
template <int N, class Source, class Monoid>
struct ReduceAlong {
  using State = typename Monoid::State;
  static constexpr int most = pack_width(Source::widest);

  Pass<N, Source, Monoid> pass;
  Specialized<std::uint32_t> lanes;

  void operator()(Place group) const {
    const Index task = task_in(group);
    if (threads_per_threadgroup().y > 1 && !exists(task)) return;
    State total = share_of(task);
    if constexpr (Monoid::commutes) total = combine_lanes(pass.monoid, total, lanes);
    if (thread_in_group().x == 0) pass.sink.put(pass.monoid, task, total);
  }

  static Index task_in(Place group) {
    return (group.x * threads_per_threadgroup().y) + thread_in_group().y;
  }
  [[nodiscard]] bool exists(Index task) const { return task < pass.grid.sizes.slow * pass.chunks; }

  /// The thread's own part of the chunk if the operator commutes, and otherwise all of it.
  [[nodiscard]] State share_of(Index task) const {
    const auto& [grid, source, monoid, sink, steps, chunks] = pass;
    const Index row = pass.row_of(task, grid.form->slow_axes);
    if (!detail::on_gpu() && grid.form->short_rows) return short_row(row);
    const Index span = Index{*lanes} * grid.form->width;
    const Index stride = span * along_loads;

    State total = Monoid::identity();
    Index step = sink.last ? 0 : (task - (row * chunks)) * steps;
    const Index end = step + steps;
    INGOT_ROLLED
    for (; step < end && (step + 1) * stride <= grid.sizes.fast; ++step) {
      total = monoid(total, whole_step(row, step * stride));
    }
    INGOT_ROLLED
    for (Index first = step * stride; step < end && first < grid.sizes.fast; first += span) {
      total = monoid(total, last_load(row, first));
    }
    return total;
  }

 private:
  /// The compiler picks the order, which lets it use vectors within the row.
  [[nodiscard]] State short_row(Index row) const {
    State total = Monoid::identity();
    for (Index column = 0; column < pass.grid.sizes.fast; ++column) {
      const State value = evaluate(pass.source, pass.grid.at(0, row, column));
      if constexpr (requires { Monoid::in_any_order(total, value); }) {
        total = Monoid::in_any_order(total, value);
      } else {
        total = pass.monoid(total, value);
      }
    }
    return total;
  }

  [[nodiscard]] State whole_step(Index row, Index first) const {
    const int width = pass.grid.form->width;
    const auto values = evaluate<along_loads * most>(pass.source, along_loads * width, [&](int k) {
      const Index pack = (Index{k / width} * lanes) + thread_in_group().x;
      return pass.grid.at(0, row, first + (pack * width) + (k % width));
    });
    Pack<State, along_loads> loads;
    INGOT_UNROLL
    for (int k = 0; k < along_loads; ++k) loads.at[k] = combine_load(values.at + (k * width));
    return combine_tree<along_loads>(pass.monoid, loads.at, along_loads);
  }

  /// One load, which may reach past the end of the row.
  [[nodiscard]] State last_load(Index row, Index first) const {
    const int width = pass.grid.form->width;
    Pack<State, most> values;
    INGOT_UNROLL
    for (int k = 0; k < width; ++k) {
      const Index column = first + (thread_in_group().x * width) + k;
      values.at[k] = column < pass.grid.sizes.fast
                         ? evaluate(pass.source, pass.grid.at(0, row, column))
                         : Monoid::identity();
    }
    return combine_load(values.at);
  }

  /// The thread's own elements if the operator commutes, and otherwise the team's.
  [[nodiscard]] State combine_load(const State* values) const {
    const State own = combine_tree<most>(pass.monoid, values, pass.grid.form->width);
    if constexpr (Monoid::commutes) return own;
    return combine_lanes(pass.monoid, own, lanes);
  }
};

/// Reduces everything in one launch on a GPU, where the groups combine their totals among
/// themselves.
template <int N, class Source, class Monoid>
struct ReduceWhole {
  using State = typename Monoid::State;

  ReduceAlong<N, Source, Monoid> along;
  LookBack<Monoid> look_back;

  void operator()(Place group) const {
    const Monoid& monoid = along.pass.monoid;
    const Index task = along.task_in(group);
    State share = along.exists(task) ? along.share_of(task) : Monoid::identity();
    if (!Monoid::commutes && thread_in_group().x > 0) share = Monoid::identity();
    look_back.gather(monoid, group.x, combine_lanes(monoid, share, detail::simd_width),
                     [&](const State& total) { *along.pass.sink.results = monoid.finish(total); });
  }
};

/// Reduces the slow axes. Each thread takes one chunk of a few neighbouring columns.
template <int N, class Source, class Monoid>
struct ReduceAcross {
  using State = typename Monoid::State;
  static constexpr int most = pack_width(Source::widest);

  Pass<N, Source, Monoid> pass;
  /// Keeps a group in step, so that a CPU sweeps along rows, not down columns.
  Specialized<bool> in_step;

  void operator()(Place group) const {
    const Grid<N>& grid = pass.grid;
    const uint3 threads = threads_per_threadgroup();
    const Place thread = thread_in_group();
    const int width = grid.form->width;
    const Index column = ((group.x * threads.x) + thread.x) * width;
    const Index task = (group.y * threads.y) + thread.y;
    if (threads.y > 1 && task >= grid.sizes.batch * pass.chunks) return;
    const Index batch = pass.row_of(task, grid.form->batch_axes);
    const bool inside = column < grid.sizes.fast;

    Pack<State, most> totals;
    INGOT_UNROLL
    for (int k = 0; k < width; ++k) totals.at[k] = Monoid::identity();
    const Index length = pass.steps * across_loads;
    Index row = (task - (batch * pass.chunks)) * length;
    const Index end = row + length < grid.sizes.slow ? row + length : grid.sizes.slow;
    INGOT_ROLLED
    for (; row + across_loads <= end; row += across_loads) {
      if (inside) add_rows<across_loads>(totals, batch, row, column);
      if (in_step) threadgroup_barrier();
    }
    if (!inside) return;
    INGOT_ROLLED
    for (; row < end; ++row) add_rows<1>(totals, batch, row, column);
    // The width divides the extent: the mask only shows the compiler that the stores can merge.
    const Index first = (task * (grid.sizes.fast & -width)) + column;
    INGOT_UNROLL
    for (int k = 0; k < width; ++k) pass.sink.put(pass.monoid, first + k, totals.at[k]);
  }

 private:
  template <int rows>
  void add_rows(Pack<State, most>& totals, Index batch, Index row, Index column) const {
    const int width = pass.grid.form->width;
    const auto values = evaluate<rows * most>(pass.source, rows * width, [&](int k) {
      return pass.grid.at(batch, row + (k / width), column + (k % width));
    });
    INGOT_UNROLL
    for (int k = 0; k < width; ++k) {
      totals.at[k] =
          pass.monoid(totals.at[k], combine_tree<rows>(pass.monoid, values.at + k, rows, width));
    }
  }
};

}  // namespace ingot::fused
