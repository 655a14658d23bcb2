#pragma once

// Combines states as balanced trees, whose order depends on nothing but their number.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <ingot/detail/expression/grid.hpp>
#include <ingot/kernel/simd.hpp>

namespace ingot::fused {

/// The `count` states that lie `gap` apart, combined in order as a balanced tree.
template <int most, class Monoid, class State>
State combine_tree(const Monoid& monoid, const State* values, int count, int gap = 1) {
  if constexpr (most == 1) {
    return values[0];
  } else {
    constexpr int half_way = most / 2;
    const State left = combine_tree<half_way>(monoid, values, count, gap);
    if (count <= half_way) return left;
    return monoid(left, combine_tree<half_way>(monoid, values + (half_way * gap), half_way, gap));
  }
}

/// `which ? a : b`. A struct is chosen word by word, or both would have to lie in memory.
template <class State>
State chosen(bool which, const State& a, State b) {
  if constexpr (std::is_class_v<State>) {
    constexpr std::size_t words = detail::word_count<State>;
    std::uint32_t from[words] = {};
    std::uint32_t to[words] = {};
    __builtin_memcpy(from, &a, sizeof(State));
    __builtin_memcpy(to, &b, sizeof(State));
    INGOT_UNROLL
    for (std::size_t w = 0; w < words; ++w) to[w] = which ? +from[w] : +to[w];
    __builtin_memcpy(static_cast<void*>(&b), to, sizeof(State));
    return b;
  } else {
    return which ? a : b;
  }
}

/// The states of each aligned run of `lanes` threads, combined in order. On the way it calls
/// `meet(level, other)` with the total of the caller's sibling at each level of the tree.
template <class Monoid, class State, class Meet>
State combine_lanes(const Monoid& monoid, State value, std::uint32_t lanes, const Meet& meet) {
  INGOT_UNROLL
  for (int level = 0; level < std::countr_zero(lanes); ++level) {
    const std::uint32_t distance = 1U << level;
    const State other = simd_shuffle_xor(value, distance);
    meet(level, other);
    if constexpr (Monoid::commutes) {
      value = monoid(value, other);
    } else {
      const bool upper = (thread_index_in_simdgroup() & distance) != 0;
      value = monoid(fused::chosen(upper, other, value), fused::chosen(upper, value, other));
    }
  }
  return value;
}

template <class Monoid, class State>
State combine_lanes(const Monoid& monoid, const State& value, std::uint32_t lanes) {
  return combine_lanes(monoid, value, lanes, [](int /*level*/, const State& /*other*/) {});
}

}  // namespace ingot::fused
