#pragma once

// `matmul` for warpgroups. One more SIMD-group has the copy engine fill a ring of panels, and runs
// ahead into the group's next block while the others still write out the last. The kernel
// sets itself up while the one before it ends.

#include <cstddef>
#include <cstdint>

#include <ingot/detail/matrix/copy_engine.hpp>

namespace ingot::panels {

template <class T, class Result>
struct StreamBlocks {
  Feed<T> left;
  Feed<T> right;
  Drain drain;
  Blocks<float, Result> blocks;
  Index depth;
  std::uint32_t splits;
  std::uint32_t count;  ///< Of all the teams' blocks.

  /// A place in the ring. Every thread keeps its own.
  struct Stage {
    Schedule schedule;
    std::byte* scratch;
    int index = 0;
    std::uint32_t parity = 0;

    [[nodiscard]] std::byte* panels() const { return scratch + (index * schedule.stage_bytes()); }
    [[nodiscard]] std::byte* staging() const {
      return scratch + (schedule.stages * schedule.stage_bytes());
    }
    [[nodiscard]] std::byte* filled() const {
      return staging() + schedule.staging_bytes() + (16 * index);
    }
    [[nodiscard]] std::byte* emptied() const { return filled() + 8; }
    void advance() {
      index = index + 1 == schedule.stages ? 0 : index + 1;
      parity ^= index == 0 ? 1 : 0;
    }
  };

  [[nodiscard]] Panel<T> left_panel(const Stage& stage) const {
    const Schedule& s = stage.schedule;
    return {stage.panels(), panel_shape<T>(s.unit, s.blocking.rows, s.depth, left.along_depth)};
  }
  [[nodiscard]] Panel<T> right_panel(const Stage& stage) const {
    const Schedule& s = stage.schedule;
    return {stage.panels() + left_panel(stage).shape.bytes(),
            panel_shape<T>(s.unit, s.blocking.columns, s.depth, right.along_depth)};
  }

  [[nodiscard]] std::uint32_t team() const {
    return static_cast<std::uint32_t>(blocks.schedule->team_size());
  }

  /// An epilogue's loads assume that nothing writes its arrays meanwhile, so it cannot start early.
  static void follow_launch() {
    if constexpr (!Result::can_fail) ingot_follow_launch();
  }

  /// Calls `work(i, first k, last k)` for each of this group's blocks.
  template <class Work>
  void each_block(Work work) const {
    for (std::uint32_t i = ingot_group_position(0) / team(); i < count;
         i += ingot_group_count(0) / team()) {
      const Index k = blocks.split ? block_at(i).split * blocks.split_depth : 0;
      work(i, static_cast<int>(k), static_cast<int>(lesser(k + blocks.split_depth, depth)));
    }
  }

  [[nodiscard]] Block block_at(std::uint32_t i) const {
    const Schedule schedule = *blocks.schedule;
    const std::uint32_t each = blocks.down * blocks.across;
    const std::uint32_t parts = blocks.split ? splits : 1;
    Block block = blocks.at(i % each, i / each % parts, i / each / parts);
    block.top += place_in_pair() * (schedule.team_rows() - schedule.blocking.rows);
    block.first += place_in_pair() * (schedule.team_columns() - schedule.blocking.columns);
    return block;
  }

  void feed(Stage stage) const {
    const Pair pair = stage.schedule.pair;
    each_block([&](std::uint32_t i, int k, int last) {
      const Block block = block_at(i);
      follow_launch();
      for (; k < last; k += stage.schedule.depth, stage.advance()) {
        ingot_signal_wait(stage.emptied(), stage.parity ^ 1U);
        ingot_signal_arrive(stage.filled(), stage.schedule.stage_bytes());
        left.fetch(left_panel(stage), block.matrix, block.top, k, stage.filled(),
                   pair == Pair::shares_left);
        right.fetch(right_panel(stage), block.matrix, block.first, k, stage.filled(),
                    pair == Pair::shares_right);
      }
    });
    // The other group's last signals must find this one still there.
    for (int i = 0; pair != Pair::none && i < stage.schedule.stages; ++i, stage.advance()) {
      ingot_signal_wait(stage.emptied(), stage.parity ^ 1U);
    }
  }

  /// Each SIMD-group stages 8 rows at a time by itself, so that none waits for another.
  void write(const Block& block, const float* sums, const Stage& stage) const {
    const Blocking& blocking = stage.schedule.blocking;
    const unsigned thread = ingot_thread_index();
    const int columns = stage.schedule.staged_columns();
    float* staged =
        reinterpret_cast<float*>(stage.staging()) + (thread / 32 * 8 * sum_pitch(columns));
    float* own = staged + (thread % 32 / 4 * sum_pitch(columns)) + (thread % 4 * 2);
    for (int start = 0; start < blocking.count(); start += columns / 2) {
      for (int first = start; first < start + 4; first += 2) {
        for (int i = 0; i < columns / 2; i += 4) {
          Run<float, 2>{{sums[first + i], sums[first + i + 1]}}.store(own + (2 * i));
        }
        ingot_simd_barrier(detail::all_lanes);
        blocks.write(block, {staged, 8, columns, {thread % 32, 32}},
                     blocking.row_of(thread / 32 * 32, first),
                     blocking.column_of(thread / 32 * 32, first));
        ingot_simd_barrier(detail::all_lanes);
      }
    }
  }

  void multiply(Stage stage) const {
    const Blocking blocking = stage.schedule.blocking;
    const unsigned lane = ingot_thread_index() % 32;
    const auto release = [&](void* signal) {
      if (lane >= team()) return;
      team() == 1 ? ingot_signal_arrive(signal, 0) : ingot_signal_arrive_in(signal, lane);
    };
    unsigned turn = 0;
    each_block([&](std::uint32_t i, int k, int last) {
      float sums[128];
      for (int j = 0; j < blocking.count(); ++j) sums[j] = 0;
      std::byte* before = nullptr;
      for (const int first = k; k < last; k += stage.schedule.depth, stage.advance()) {
        ingot_signal_wait(stage.filled(), stage.parity);
        add_product(sums, blocking, MatrixUnit::warpgroup, left_panel(stage), right_panel(stage));
        await_earlier_products(MatrixUnit::warpgroup);
        if (k != first) release(before);
        before = stage.emptied();
      }
      const Block block = block_at(i);  // While the last products are under way.
      await_products(sums, blocking, MatrixUnit::warpgroup);
      release(before);
      if constexpr (!Result::can_fail) {
        if (drain.used) {
          drain.store(blocks.result, stage.schedule, block, sums, stage.staging(), turn);
          return;
        }
      }
      write(block, sums, stage);
    });
    if (drain.used && lane == 0) ingot_store_wait(0);
  }

  void operator()() const {
    const Schedule schedule = *blocks.schedule;
    const auto multipliers = static_cast<unsigned>(schedule.blocking.threads());
    const Stage start{schedule, take_scratch(schedule.stream_bytes())};
    const unsigned thread = ingot_thread_index();
    if (thread == multipliers) {
      ingot_source_prefetch(&left.source);
      ingot_source_prefetch(&right.source);
      if (drain.used) ingot_source_prefetch(&drain.source);
    } else if (thread == 0) {
      for (Stage stage = start; stage.index < schedule.stages; ++stage.index) {
        ingot_signal_reset(stage.filled(), 1);
        ingot_signal_reset(stage.emptied(), team() * multipliers / 32);
      }
      ingot_matrix_publish();
    }
    team() == 1 ? ingot_barrier() : ingot_pair_barrier();
    if (thread < multipliers) {
      follow_launch();
      multiply(start);
    } else if (thread == multipliers) {
      feed(start);
    }
  }
};

}  // namespace ingot::panels
