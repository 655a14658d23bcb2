#pragma once

// A GPU scans in one pass, with a `LookBack`. A CPU, whose cores should not spin, finds the total
// of each chunk in one launch and scans the chunks in a second.

#include <bit>
#include <cstdint>

#include <ingot/expression/look_back.hpp>
#include <ingot/expression/monoids.hpp>
#include <ingot/kernel/simd_reduce.hpp>

namespace ingot::fused {

inline constexpr int scan_threads = scan_teams * detail::simd_width;

/// Writes the running totals of `source`, whose values are states.
template <int N, class Source, class Monoid>
struct Scan {
  using State = typename Monoid::State;

  Grid<N> grid;
  Source source;
  Monoid monoid;
  Finished<Monoid>* out;
  Index size;
  Specialized<bool> exclusive;

  [[nodiscard]] State weigh(Index index) const { return evaluate(source, grid.at(index)); }

  State advance(Index index, const State& before) const {
    const State after = monoid(before, weigh(index));
    out[index] = monoid.finish(exclusive ? before : after);
    return after;
  }
};

/// An element, and whether to keep it.
template <class T>
struct Candidate {
  T value;
  bool kept;
};

/// Writes the values of the `Candidate`s that are kept, and their number.
template <int N, class Source, class T>
struct Compaction {
  using State = Index;

  Grid<N> grid;
  Source source;
  Sum<Index> monoid;
  View<T> out;
  Index size;
  Index* count;

  [[nodiscard]] Index weigh(Index index) const {
    return evaluate(source, grid.at(index)).kept ? 1 : 0;
  }

  Index advance(Index index, Index before) const {
    const Candidate<T> candidate = evaluate(source, grid.at(index));
    if (candidate.kept) out[before] = candidate.value;
    const Index after = before + (candidate.kept ? 1 : 0);
    if (index == size - 1) *count = after;
    return after;
  }
};

/// Both launches of a `Scan` or a `Compaction` on a CPU. A group is one thread and takes one chunk.
template <class Job>
struct ScanChunks {
  Job job;
  typename Job::State* totals;
  Index length;
  Specialized<bool> writes;

  void operator()(Place group) const {
    const Index first = group.x * length;
    const Index last = first + length < job.size ? first + length : job.size;
    typename Job::State state = job.monoid.identity();
    if (writes) {
      for (Index chunk = 0; chunk < group.x; ++chunk) state = job.monoid(state, totals[chunk]);
      for (Index i = first; i < last; ++i) state = job.advance(i, state);
    } else {
      for (Index i = first; i < last; ++i) state = job.monoid(state, job.weigh(i));
      totals[group.x] = state;
    }
  }
};

/// In each round a SIMD-group takes `rows` runs of neighbouring elements, and a thread `width` of
/// each run. Speed depends on how much a core can hold while its groups look back, so one round
/// waits in threadgroup memory and the other in registers.
template <int N, class Source, class Monoid>
struct ScanTiles {
  using State = typename Monoid::State;
  static constexpr int thread_bytes = 128;
  static constexpr int width = pack_width(largest(Source::widest, sizeof(Finished<Monoid>)));
  static constexpr int rows = sizeof(State) * width > 16
                                  ? largest(thread_bytes / (sizeof(State) * width))
                                  : 8;
  static constexpr int each = rows * width;
  static constexpr int rounds = sizeof(State) * each > thread_bytes ? 1 : 2;
  static constexpr Index tile = Index{scan_threads} * each * rounds;

  Scan<N, Source, Monoid> job;
  LookBack<Monoid> look_back;

  void operator()(Place group) const {
    const auto parked =
        threadgroup_array<State, (rounds > 1 ? each : 1), (rounds > 1 ? scan_threads : 1)>();
    const std::uint32_t thread = thread_index_in_threadgroup();
    const bool whole = (group.x + 1) * tile <= job.size;
    const auto first = [&](int round) {
      const Index run = (simdgroup_index_in_threadgroup() * rounds) + round;
      return (group.x * tile) + (run * 32 * each) + (thread_index_in_simdgroup() * width);
    };

    Pack<State, each> values;
    State total = Monoid::identity();
    INGOT_ROLLED
    for (int round = 0; round < rounds; ++round) {
      values = read(first(round), whole);
      INGOT_UNROLL
      for (int row = 0; row < rows; ++row) total = scan_row(values.at + (row * width), total);
      if (round == rounds - 1) break;
      INGOT_UNROLL
      for (int k = 0; k < each; ++k) parked.unchecked(k, thread) = values.at[k];
    }

    const State prefix = look_back.before(job.monoid, group.x, total);
    INGOT_ROLLED
    for (int round = rounds - 1; round >= 0; --round) {
      write(first(round), whole, prefix, values);
      if (round == 0) break;
      INGOT_UNROLL
      for (int k = 0; k < each; ++k) values.at[k] = parked.unchecked(k, thread);
    }
  }

 private:
  static Index offset(int k) { return (k / width * 32 * width) + (k % width); }

  [[nodiscard]] Pack<State, each> read(Index first, bool whole) const {
    if (whole) {
      return evaluate<each>(job.source, each,
                            [&](int k) { return job.grid.at(first + offset(k)); });
    }
    Pack<State, each> values;
    INGOT_UNROLL
    for (int k = 0; k < each; ++k) {
      values.at[k] =
          offset(k) < job.size - first ? job.weigh(first + offset(k)) : Monoid::identity();
    }
    return values;
  }

  void write(Index first, bool whole, const State& prefix, const Pack<State, each>& values) const {
    const auto put = [&](int k) {
      job.out[first + offset(k)] = job.monoid.finish(job.monoid(prefix, values.at[k]));
    };
    if (whole) {
      INGOT_UNROLL
      for (int k = 0; k < each; ++k) put(k);
    } else {
      INGOT_UNROLL
      for (int k = 0; k < each; ++k) {
        if (offset(k) < job.size - first) put(k);
      }
    }
  }

  /// Turns one run into running totals that start from `carry`, and returns the last.
  State scan_row(State* values, const State& carry) const {
    const Monoid& monoid = job.monoid;
    const State through = simd_prefix_inclusive(combine_tree<width>(monoid, values, width), monoid);
    const State below = simd_shuffle_up(through, 1);
    State running = thread_index_in_simdgroup() == 0 ? carry : monoid(carry, below);
    INGOT_UNROLL
    for (int k = 0; k < width; ++k) {
      const State before = running;
      running = monoid(running, values[k]);
      values[k] = job.exclusive ? before : running;
    }
    return simd_shuffle(running, 31);
  }
};

/// In each round a SIMD-group takes `rows` runs of 32 elements. Ballots rank those that are kept,
/// which gather in threadgroup memory, so neighbouring threads write neighbouring places. As in
/// `ScanTiles`, a second round waits in registers.
template <int N, class Source, class T>
struct CompactTiles {
  static constexpr int rows = sizeof(T) > 4 ? 128 / sizeof(T) : 32;
  static_assert(rows > 0, "copy_if: the elements are larger than the limit of 128 bytes");
  static constexpr Index tile = Index{scan_threads} * rows * 2;

  Compaction<N, Source, T> job;
  LookBack<Sum<Index>> look_back;

  void operator()(Place group) const {
    const std::uint32_t team = simdgroup_index_in_threadgroup();
    T* const kept = &threadgroup_array<T, scan_teams, 32 * rows>().unchecked(team, 0);
    const Index first = (group.x * tile) + (team * 32 * rows * 2) + thread_index_in_simdgroup();
    const bool whole = (group.x + 1) * tile <= job.size;

    const int early = gather(read(first, whole), kept);
    const Round second = read(first + (32 * rows), whole);
    const int total = early + simd_sum(std::popcount(second.kept));
    const Index prefix = look_back.before(job.monoid, group.x, total);
    if ((group.x + 1) * tile >= job.size && thread_index_in_threadgroup() == scan_threads - 1) {
      *job.count = prefix + total;
    }
    write(kept, early, prefix);
    simdgroup_barrier();
    const int late = gather(second, kept);
    simdgroup_barrier();
    write(kept, late, prefix + early);
  }

 private:
  /// A thread's share of a round.
  struct Round {
    Pack<T, rows> values;
    std::uint32_t kept = 0;  ///< A bit for each value.
  };

  [[nodiscard]] Round read(Index first, bool whole) const {
    Round round;
    const auto take = [&](int k, const Candidate<T>& candidate, bool inside) {
      round.values.at[k] = candidate.value;
      round.kept |= (candidate.kept && inside ? 1U : 0U) << static_cast<unsigned>(k);
    };
    if (whole) {
      const auto candidates =
          evaluate<rows>(job.source, rows, [&](int k) { return job.grid.at(first + (k * 32)); });
      INGOT_UNROLL
      for (int k = 0; k < rows; ++k) take(k, candidates.at[k], true);
    } else {
      INGOT_UNROLL
      for (int k = 0; k < rows; ++k) {
        const bool inside = k * 32 < job.size - first;
        take(k, evaluate(job.source, job.grid.at(inside ? first + (k * 32) : 0)), inside);
      }
    }
    return round;
  }

  /// Puts the SIMD-group's kept values in order, and returns their number.
  static int gather(const Round& round, T* kept) {
    const std::uint32_t lower_lanes = (1U << thread_index_in_simdgroup()) - 1;
    int total = 0;
    INGOT_UNROLL
    for (int k = 0; k < rows; ++k) {
      const bool keeps = ((round.kept >> static_cast<unsigned>(k)) & 1U) != 0;
      const auto votes = static_cast<std::uint32_t>(simd_ballot(keeps));
      if (keeps) kept[total + std::popcount(votes & lower_lanes)] = round.values.at[k];
      total += std::popcount(votes);
    }
    return total;
  }

  void write(const T* kept, int count, Index at) const {
    T* const out = job.out.data() + at;
    for (auto k = static_cast<int>(thread_index_in_simdgroup()); k < count; k += 32)
      out[k] = kept[k];
  }
};

}  // namespace ingot::fused
