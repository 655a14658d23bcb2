#pragma once

// The kernels that fill arrays. fill_plan.hpp says which thread does what.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include <ingot/kernel/atomic.hpp>
#include <ingot/kernel/barrier.hpp>
#include <ingot/kernel/indexing.hpp>
#include <ingot/kernel/threadgroup.hpp>
#include <ingot/launch/launch.hpp>

#include "random/fill_plan.hpp"
#include "random/maps.hpp"

namespace ingot::detail::tandem {

/// Yields one lane's block of row after row.
class Walker {
 public:
  /// A `slot` past the last lane lies in the next row.
  Walker(const Stream& stream, std::uint64_t row, std::uint32_t slot, bool crosses_chunks)
      : stream_(stream),
        block_((row * row_blocks) + slot),
        crosses_chunks_(crosses_chunks),
        state_(stream.walk(stream.chunk_of(block_),
                           stream.step_of(crosses_chunks ? block_ : row * row_blocks))) {}

  Block next(bool is_last) {
    state_ = step(state_);
    const Block block = state_.exposed;
    block_ += row_blocks;
    if (crosses_chunks_ && !is_last && stream_.step_of(block_) == 0) {
      state_ = stream_.walk(stream_.chunk_of(block_), 0);
    }
    return block;
  }

 private:
  Stream stream_;
  std::uint64_t block_;
  bool crosses_chunks_;
  State<std::uint32_t> state_;
};

/// The four words from word 1, 2 or 3 on.
inline Block window(const Block& own, const Block& next, std::uint32_t skew) {
  if (skew == 1) return {own[1], own[2], own[3], next[0]};
  if (skew == 2) return {own[2], own[3], next[0], next[1]};
  return {own[3], next[0], next[1], next[2]};
}

/// Calls `visit(index, words)` for each of this thread's rows. `index` counts the fill's values.
template <class Map, class Visit>
void walk_band(const Plan& plan, Form form, Visit visit) {
  using Size = Sizes<Map>;
  const uint3 thread = thread_position_in_threadgroup();
  const std::uint64_t group = threadgroup_position_in_grid().x - 1;
  const std::uint64_t band = plan.first_band() + (group * threads_per_threadgroup().y) + thread.y;
  const std::uint64_t from = std::max(band << plan.band_bits, plan.first_row);
  const std::uint64_t to = std::min((band + 1) << plan.band_bits, plan.first_row + plan.rows);
  if (from >= to) return;

  // Walking the next block too is cheaper than fetching its words from a neighbour.
  const std::uint32_t slot = thread.x + (form.crosses_chunks ? plan.block_skew : 0);
  Walker own(plan.stretch.stream, from, slot, form.crosses_chunks);
  Walker after = form.word_skew == 0 ? own : Walker(plan.stretch.stream, from, slot + 1, true);
  std::uint64_t index = plan.head + ((from - plan.first_row) * Size::per_row) +
                        (std::uint64_t{thread.x} * Size::per_block);
  for (auto left = static_cast<std::uint32_t>(to - from); left > 0; --left) {
    const Block block = own.next(left == 1);
    visit(index,
          form.word_skew == 0 ? block : window(block, after.next(left == 1), form.word_skew));
    index += Size::per_row;
  }
}

template <class Value, std::size_t count>
void store(Value* to, const std::array<Value, count>& values, bool aligned) {
  constexpr std::size_t alignment = std::min<std::size_t>(16, sizeof(values));
  if (aligned) to = static_cast<Value*>(__builtin_assume_aligned(to, alignment));
  for (std::size_t k = 0; k < count; ++k) to[k] = values[k];
}

/// Stores the values of `words` from `out[index]` on, and calls `on_miss(index, draw)` for each
/// that is yet to be put right.
template <class Map, class OnMiss>
void map_block(const Map& map, const Block& words, typename Map::Value* out, std::uint64_t index,
               Form form, OnMiss on_miss) {
  using Size = Sizes<Map>;
  const auto draw = [&](std::uint32_t k) {
    return draw_at<typename Map::Draw>(words, k * Size::draw_words);
  };
  std::array<typename Map::Value, Size::per_block> values;
  std::uint32_t missed = 0;
#pragma unroll
  for (std::uint32_t k = 0; k < Size::per_block; ++k) {
    values[k] = map(draw(k));
    if constexpr (Retrying<Map>) missed |= map.misses(draw(k)) ? 1U << k : 0;
  }
  store(out + index, values, form.aligned);
  for (; missed != 0; missed &= missed - 1) {
    const auto k = static_cast<std::uint32_t>(std::countr_zero(missed));
    on_miss(index + k, draw(k));
  }
}

template <class Map>
void retry(const Map& map, const Stretch& stretch, typename Map::Value* out, std::uint64_t index,
           typename Map::Draw draw) {
  if constexpr (Retrying<Map>) {
    out[index] = map.retry(draw, (stretch.first_word / Sizes<Map>::draw_words) + index);
  }
}

/// The draw that begins at any word.
template <class Draw>
Draw seek_draw(const Stream& stream, std::uint64_t first_word) {
  Draw draw = 0;
#pragma nounroll
  for (std::uint32_t k = 0; k < sizeof(Draw) / 4; ++k) {
    const std::uint64_t word = first_word + k;
    const Block block = stream.block_at(word / block_words);
    draw |= Draw{draw_at<std::uint32_t>(block, word % block_words)} << (32 * k);
  }
  return draw;
}

template <class Map>
void fill_edges(const Map& map, const Plan& plan, typename Map::Value* out) {
  using Size = Sizes<Map>;
  const Stretch& stretch = plan.stretch;
  const std::uint64_t body = plan.rows * Size::per_row;
  const auto edges = static_cast<std::uint32_t>(stretch.values - body) + stretch.half_pair;
  for (std::uint32_t edge = thread_index_in_threadgroup(); edge < edges; edge += group_threads()) {
    const std::uint64_t index = edge < plan.head ? edge : edge + body;
    const auto draw = seek_draw<typename Map::Draw>(
        stretch.stream, stretch.first_word + (index * Size::draw_words));
    const auto value = map(draw);
    if constexpr (std::is_same_v<Map, PairMap>) {
      out[index][0] = value[0];
      if (index < stretch.values) out[index][1] = value[1];
    } else {
      out[index] = value;
    }
    if constexpr (Retrying<Map>) {
      if (map.misses(draw)) retry(map, stretch, out, index, draw);
    }
  }
}

template <class Map>
void fill_kernel(const Map& map, const Plan& plan, Form form, typename Map::Value* out) {
  if (threadgroup_position_in_grid().x == 0) {
    fill_edges(map, plan, out);
    return;
  }
  walk_band<Map>(plan, form, [&](std::uint64_t first, const Block& words) {
    map_block(map, words, out, first, form,
              [&](std::uint64_t index, auto draw) { retry(map, plan.stretch, out, index, draw); });
  });
}

/// For GPUs. A retry takes some 600 instructions, during which the other lanes of its SIMD-group
/// would idle, so a group lists its misses and then retries them side by side. The layers are read
/// at random, which threadgroup memory serves faster than the cache does.
inline void ziggurat_kernel(const ZigguratMap& map, const Plan& plan, Form form, double* out) {
  struct alignas(16) Miss {
    std::uint64_t index;
    std::uint64_t draw;
  };
  constexpr std::uint32_t room = 256;

  if (threadgroup_position_in_grid().x == 0) {
    fill_edges(map, plan, out);
    return;
  }
  const View<Layer> table = threadgroup_array<Layer, layer_count>();
  const View<Miss> misses = threadgroup_array<Miss, room>();
  std::uint32_t* count = threadgroup_array<std::uint32_t, 1>().data();
  const std::uint32_t self = thread_index_in_threadgroup();
  for (std::uint32_t i = self; i < layer_count; i += group_threads()) table[i] = layers[i];
  if (self == 0) *count = 0;
  threadgroup_barrier(mem_flags::threadgroup);

  const auto list = [&](std::uint64_t index, std::uint64_t draw) {
    const std::uint32_t place = atomic_fetch_add_explicit(count, 1U);
    if (place < room) [[likely]] {
      misses[place] = {index, draw};
    } else {
      retry(map, plan.stretch, out, index, draw);
    }
  };
  walk_band<ZigguratMap>(plan, form, [&](std::uint64_t first, const Block& words) {
    map_block(ZigguratCore{table.data()}, words, out, first, form, list);
  });
  threadgroup_barrier(mem_flags::threadgroup | mem_flags::device);

  for (std::uint32_t i = self; i < std::min(*count, room); i += group_threads()) {
    retry(map, plan.stretch, out, misses[i].index, misses[i].draw);
  }
}

/// Queues a fill. Either layout runs on any device; `for_gpu` picks the one that suits GPUs.
template <class Map>
void launch_fill(const Map& map, const Stretch& stretch, void* out, const Queue& queue,
                 bool for_gpu) {
  const Plan plan = plan_fill<Map>(stretch, out, for_gpu);
  // On the CPU one band is one vector, whose stores are one row.
  const Index bands_per_group = for_gpu ? 32 : 1;
  const Launch config{.groups = 1 + ceil_div(plan.bands(), bands_per_group),
                      .threads = {row_blocks, bands_per_group},
                      .queue = queue,
                      .options = {.name = "tandem_fill", .bounds_checks = false}};
  auto* values = static_cast<typename Map::Value*>(out);
  if constexpr (std::is_same_v<Map, ZigguratMap>) {
    if (for_gpu) return launch<ziggurat_kernel>(config, map, plan, specialize(plan.form), values);
  }
  launch<fill_kernel<Map>>(config, map, plan, specialize(plan.form), values);
}

}  // namespace ingot::detail::tandem
