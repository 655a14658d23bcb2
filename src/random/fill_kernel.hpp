#pragma once

// The kernels that fill arrays. fill_plan.hpp says which thread does what.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include <ingot/kernel/barrier.hpp>
#include <ingot/kernel/indexing.hpp>
#include <ingot/kernel/threadgroup.hpp>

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

/// Calls `visit(index, words, rows_after)` for each of this thread's rows. `index` counts the
/// fill's values.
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
    const Block words =
        form.word_skew == 0 ? block : window(block, after.next(left == 1), form.word_skew);
    visit(index, words, left - 1);
    index += Size::per_row;
  }
}

template <class Value, std::size_t count>
void store(Value* to, const std::array<Value, count>& values, bool aligned) {
  constexpr std::size_t alignment = std::min<std::size_t>(16, sizeof(values));
  if (aligned) to = static_cast<Value*>(__builtin_assume_aligned(to, alignment));
  for (std::size_t k = 0; k < count; ++k) to[k] = values[k];
}

/// Stores the values of `words`, and returns a bit for each that missed.
template <class Map>
std::uint32_t map_block(const Map& map, const Block& words, typename Map::Value* to, Form form) {
  using Size = Sizes<Map>;
  std::array<typename Map::Value, Size::per_block> values;
  std::uint32_t missed = 0;
#pragma unroll
  for (std::uint32_t k = 0; k < Size::per_block; ++k) {
    const auto draw = draw_at<typename Map::Draw>(words, k * Size::draw_words);
    values[k] = map(draw);
    if constexpr (Retrying<Map>) missed |= map.misses(draw) ? 1U << k : 0;
  }
  store(to, values, form.aligned);
  return missed;
}

template <Retrying Map>
void retry(const Map& map, const Stretch& stretch, typename Map::Value* out, std::uint64_t index,
           typename Map::Draw draw) {
  out[index] = map.retry(draw, (stretch.first_word / Sizes<Map>::draw_words) + index);
}

template <class Map>
void fill_band(const Map& map, const Plan& plan, Form form, typename Map::Value* out) {
  walk_band<Map>(plan, form, [&](std::uint64_t index, const Block& words, std::uint32_t /*after*/) {
    map_block(map, words, out + index, form);
  });
}

/// A retry takes some 500 instructions, during which the other lanes idle. So a thread holds one
/// miss back, and at intervals, and after the last row, all lanes retry theirs together.
template <Retrying Map>
void fill_band(const Map& map, const Plan& plan, Form form, typename Map::Value* out) {
  using Draw = typename Map::Draw;
  constexpr std::uint32_t rows_between_retries = 32;
  bool holding = false;
  std::uint64_t held_index = 0;
  Draw held_draw = 0;
  walk_band<Map>(plan, form, [&](std::uint64_t index, const Block& words, std::uint32_t after) {
    std::uint32_t missed = map_block(map, words, out + index, form);
    const bool due = after % rows_between_retries == 0;
    if (missed == 0 && !due) [[likely]]
      return;
    for (;; holding = false) {
      if (!holding && missed != 0) {
        const auto k = static_cast<std::uint32_t>(std::countr_zero(missed));
        held_index = index + k;
        held_draw = draw_at<Draw>(words, k * Sizes<Map>::draw_words);
        missed &= missed - 1;
        holding = true;
      }
      if (!holding || (missed == 0 && !due)) return;
      retry(map, plan.stretch, out, held_index, held_draw);
    }
  });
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
  } else {
    fill_band(map, plan, form, out);
  }
}

/// The ziggurat with its layers in threadgroup memory, which serves a GPU's random reads several
/// times faster than the cache does.
class StagedZiggurat {
 public:
  using Draw = ZigguratMap::Draw;
  using Value = ZigguratMap::Value;

  /// All threads of the group, whose number divides that of the layers, must get here.
  explicit StagedZiggurat(const ZigguratMap& map)
      : map_(map), table_(threadgroup_array<Layer, layer_count>().data()) {
#pragma unroll
    for (std::uint32_t first = 0; first < layer_count; first += group_threads()) {
      const std::uint32_t i = first + thread_index_in_threadgroup();
      table_[i] = {layers[i].width, layers[i].core};
    }
    threadgroup_barrier(mem_flags::threadgroup);
  }

  Value operator()(Draw draw) const { return ZigguratMap::value(draw, table_); }
  bool misses(Draw draw) const { return ZigguratMap::misses(draw, table_); }
  Value retry(Draw draw, std::uint64_t index) const { return map_.retry(draw, index, table_); }

 private:
  ZigguratMap map_;
  Layer* table_;
};

inline void ziggurat_kernel(const ZigguratMap& map, const Plan& plan, Form form, double* out) {
  fill_kernel(StagedZiggurat(map), plan, form, out);
}

}  // namespace ingot::detail::tandem
