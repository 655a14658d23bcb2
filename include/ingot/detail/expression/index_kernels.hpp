#pragma once

// The kernels of `parallel_reduce`. Its function may be long and may write, so unlike an
// expression it is called from few places, and only once for each index. The order in which values
// are combined depends on the range and the kind of device, never on the cores or on timing.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <ingot/detail/expression/look_back.hpp>
#include <ingot/detail/expression/monoids.hpp>
#include <ingot/detail/expression/trees.hpp>
#include <ingot/detail/launch/ranges.hpp>

namespace ingot::fused {

/// How `parallel_reduce` cuts its indices into chunks, each of which one team of threads takes.
struct IndexPlan {
  Queue queue;
  bool gpu;      ///< A team is a SIMD-group, and otherwise one thread.
  Index length;  ///< Of a chunk. It is at most 2^30, except on a GPU.
  Index groups;
  int width;  ///< Indices that a GPU's thread takes in one step.
};

/// For `count` indices, on the queue that a launch with `config` would take.
INGOT_API IndexPlan plan_indices(Index count, const Launch& config);
/// Queues a kernel with the options and resources of `config`.
INGOT_API void launch_planned(const detail::Call& call, const Launch& config, const Queue& queue,
                              Index groups, Index threads);

/// A `Custom` monoid for values that are known to be present.
template <class Monoid>
struct Bare {
  using State = decltype(Monoid::State::value);
  static constexpr bool commutes = false;

  const Monoid& monoid;

  State operator()(const State& a, const State& b) const {
    return monoid({a, true}, {b, true}).value;
  }
};

/// The values of a function over a range, and what combines them.
template <class Element, class Space, class Held, class Monoid>
struct IndexValues {
  using F = detail::Unlent<Held>;
  using State = typename Monoid::State;
  using Offsets = typename Space::Offsets;
  static constexpr int last = Space::rank - 1;

  Space indices;
  Held held;
  Monoid monoid;

  [[nodiscard]] Element at(const Offsets& offsets) const {
    return call_reduced_function(offsets, std::make_index_sequence<Space::rank>{});
  }

  [[nodiscard]] Offsets place_of(Index number) const {
    Offsets offsets;
    indices.spread(number, offsets);
    return offsets;
  }

  /// The indices from `offsets` to the end of its row.
  [[nodiscard]] Index room_at(const Offsets& offsets) const {
    return indices.extents.along[last] - offsets.along[last];
  }

  /// A place further along the same row.
  static Offsets moved(Offsets offsets, Index distance) {
    offsets.along[last] += distance;
    return offsets;
  }

  /// Combines the elements at `place(0)` up to `place(count - 1)`, of which there are at most 2^30.
  template <class Where>
  [[nodiscard]] State fold(Index count, const Where& place) const {
    if constexpr (detail::Whole<Element> && sizeof(Element) <= 4 && NeverWraps<Monoid>) {
      // This cannot overflow, and unlike an exact sum it can be vectorised.
      std::conditional_t<std::is_same_v<Element, bool>, int, Index> sum = 0;
      for (Index k = 0; k < count; ++k) sum += at(place(k));
      return Monoid::lift(sum);
    } else {
      State total = Monoid::identity();
      for (Index k = 0; k < count; ++k) total = monoid(total, Monoid::lift(at(place(k))));
      return total;
    }
  }

 private:
  /// The compiler knows this by name.
  template <std::size_t... D>
  Element call_reduced_function(const Offsets& offsets, std::index_sequence<D...> /*dims*/) const {
    const F& f = detail::unlent(held);
    if constexpr (detail::accepts<const F, Space::rank>()) {
      return f(indices.template index<D>(offsets)...);
    } else {
      F own = f;
      return own(indices.template index<D>(offsets)...);
    }
  }
};

/// On a CPU, each thread takes one chunk, row by row, and leaves its total in `partials`.
template <class Source, class Monoid>
struct FoldChunks {
  using State = typename Monoid::State;
  using Offsets = typename Source::Offsets;
  static constexpr bool has_rows = Source::last > 0;

  Source values;
  Index length;
  State* partials;

  void operator()() const {
    const Index chunk = threadgroup_position_in_grid().x;
    if constexpr (Monoid::commutes && Inexact<Monoid>) {
      partials[chunk] = in_stripes(chunk);
    } else {
      State total = Monoid::identity();
      for_each_row(chunk, [&](const Offsets& row, Index count) {
        if constexpr (Monoid::commutes) {
          total = values.monoid(total, in_order(row, count));
        } else {
          total = values.monoid(total, in_parts(row, count));
        }
      });
      partials[chunk] = total;
    }
  }

 private:
  /// Calls `visit(first, count)` for each part of the chunk that lies in one row.
  template <class Visit>
  void for_each_row(Index chunk, const Visit& visit) const {
    Index first = chunk * length;
    const Index size = values.indices.size();
    const Index end = first + length < size ? first + length : size;
    do {
      const Offsets row = values.place_of(first);
      const Index room = values.room_at(row);
      const Index count = has_rows && room < end - first ? room : end - first;
      visit(row, count);
      first += count;
    } while (has_rows && first < end);
  }

  /// Each use of a caller's operator waits for the last, so a long row is cut into a few parts that
  /// advance side by side. They hold bare values, which stay in registers.
  [[nodiscard]] State in_parts(const Offsets& row, Index count) const {
    constexpr int parts = sizeof(State) <= 32 ? 4 : 1;
    const Monoid& monoid = values.monoid;
    const Index each = count / parts;
    State total = Monoid::identity();
    if (each > 0) {
      const auto at = [&](int part, Index k) {
        return Monoid::lift(values.at(values.moved(row, (part * each) + k))).value;
      };
      const Bare<Monoid> bare{monoid};
      Pack<decltype(total.value), parts> own;
      for (int part = 0; part < parts; ++part) own.at[part] = at(part, 0);
      for (Index k = 1; k < each; ++k) {
        for (int part = 0; part < parts; ++part) own.at[part] = bare(own.at[part], at(part, k));
      }
      for (int part = 0; part < parts; ++part) total = monoid(total, {own.at[part], true});
    }
    return monoid(total, in_order(values.moved(row, parts * each), count % parts));
  }

  [[nodiscard]] State in_order(const Offsets& row, Index count) const {
    return values.fold(count, [&](Index k) { return values.moved(row, k); });
  }

  /// The compiler may not regroup a sum that rounds. So it is kept in stripes, which can be
  /// vectors. Half of them walk each half of a row, since memory serves two streams faster than
  /// one.
  [[nodiscard]] State in_stripes(Index chunk) const {
    constexpr int stripes = 128 / sizeof(State);
    const Monoid& monoid = values.monoid;
    Pack<State, stripes> sums;
    for (State& sum : sums.at) sum = Monoid::identity();
    for_each_row(chunk, [&](const Offsets& row, Index count) {
      constexpr int per_half = stripes / 2;
      const auto add = [&](int stripe, Index first, Index some) {
        for (Index k = 0; k < some; ++k)
          sums.at[stripe + k] =
              monoid(sums.at[stripe + k], Monoid::lift(values.at(values.moved(row, first + k))));
      };
      const Index each = (count & -stripes) / 2;
      for (Index done = 0; done < each; done += per_half) {
        for (int part = 0; part < 2; ++part) add(part * per_half, (part * each) + done, per_half);
      }
      add(0, 2 * each, count - (2 * each));
    });
    return halved<stripes>(monoid, sums.at);
  }

  template <int count>
  static State halved(const Monoid& monoid, State* sums) {
    if constexpr (count == 1) {
      return sums[0];
    } else {
      for (int k = 0; k < count / 2; ++k) sums[k] = monoid(sums[k], sums[k + (count / 2)]);
      return halved<count / 2>(monoid, sums);
    }
  }
};

/// One thread combines what `FoldChunks` left, in order, as a balanced tree.
template <class Monoid>
struct FoldPartials {
  Monoid monoid;
  typename Monoid::State* partials;
  Index count;
  Finished<Monoid>* result;

  void operator()() const {
    for (Index left = count; left > 1; left = (left + 1) / 2) {
      INGOT_ROLLED
      for (Index k = 0; k < left / 2; ++k)
        partials[k] = monoid(partials[2 * k], partials[(2 * k) + 1]);
      if (left % 2 == 1) partials[left / 2] = partials[left - 1];
    }
    *result = monoid.finish(partials[0]);
  }
};

/// On a GPU, each SIMD-group takes one chunk, and the groups combine their totals among themselves.
template <class Source, class Monoid>
struct FoldWhole {
  using State = typename Monoid::State;
  static constexpr Index lanes = detail::simd_width;

  Source values;
  Index steps;  ///< In a chunk.
  Specialized<int> width;
  LookBack<Monoid> look_back;
  Finished<Monoid>* result;

  void operator()() const {
    const Monoid& monoid = values.monoid;
    const Index group = threadgroup_position_in_grid().x;
    const Index size = values.indices.size();
    const Index span = lanes * width;
    Index step = ((group * scan_teams) + simdgroup_index_in_threadgroup()) * steps;
    const Index end = step + steps;
    State total = Monoid::identity();
    INGOT_ROLLED
    for (; step < end && (step + 1) * span <= size; ++step) {
      State share = whole_share(step * span);
      if constexpr (!Monoid::commutes)
        share = {combine_lanes(Bare<Monoid>{monoid}, share.value, lanes), true};
      total = monoid(total, share);
    }
    if (step < end && step * span < size) {
      const Index first = (step * span) + own_offset();
      const Index left = first < size ? quotient(size - first - 1, gap) + 1 : 0;
      const State share = share_of(first, left < width ? left : *width);
      total = monoid(total, Monoid::commutes ? share : combine_lanes(monoid, share, lanes));
    }
    if constexpr (Monoid::commutes) total = combine_lanes(monoid, total, lanes);
    look_back.gather(monoid, group, total, [&](const State& all) { *result = monoid.finish(all); });
  }

 private:
  /// Between a thread's indices. If their order matters, they must be neighbours.
  static constexpr Index gap = Monoid::commutes ? lanes : 1;

  /// Of the thread's first index in a step.
  [[nodiscard]] Index own_offset() const {
    return thread_index_in_simdgroup() * Index{Monoid::commutes ? 1 : *width};
  }

  /// A step that stays in one row needs only one division.
  [[nodiscard]] State whole_share(Index start) const {
    if constexpr (Source::last > 0) {
      const auto row = values.place_of(start);
      if (width > 1 && values.room_at(row) >= lanes * width) {
        return values.fold(width,
                           [&](Index k) { return values.moved(row, own_offset() + (k * gap)); });
      }
    }
    return share_of(start + own_offset(), width);
  }

  [[nodiscard]] State share_of(Index first, Index count) const {
    return values.fold(count, [&](Index k) { return values.place_of(first + (k * gap)); });
  }
};

}  // namespace ingot::fused
