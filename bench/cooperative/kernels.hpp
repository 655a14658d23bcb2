#pragma once

// Textbook kernels. peers.cu and pocl.cpp hold the same ones in CUDA and OpenCL.

#include <ingot/ingot.hpp>

#include "cooperative/peers.hpp"

namespace ingot::bench {

inline void meet() { threadgroup_barrier(mem_flags::threadgroup); }

inline float sum_into_lane_zero(float value) {
  for (unsigned delta = 16; delta > 0; delta /= 2) value += simd_shuffle_down(value, delta);
  return value;
}

inline void shuffle_reduction(View<float> sums, View<const float> in) {
  const auto partial = threadgroup_array<float, block_size / 32>();
  const unsigned t = thread_position_in_threadgroup().x;
  const float sum = sum_into_lane_zero(in[thread_position_in_grid().x]);
  if (t % 32 == 0) partial[t / 32] = sum;
  meet();
  if (t >= 32) return;
  const float total = sum_into_lane_zero(t < block_size / 32 ? partial[t] : 0);
  if (t == 0) sums[threadgroup_position_in_grid().x] = total;
}

inline void tree_reduction(View<float> sums, View<const float> in) {
  const auto partial = threadgroup_array<float, block_size>();
  const unsigned t = thread_position_in_threadgroup().x;
  partial[t] = in[thread_position_in_grid().x];
  meet();
  for (unsigned step = block_size / 2; step > 0; step /= 2) {
    if (t < step) partial[t] += partial[t + step];
    meet();
  }
  if (t == 0) sums[threadgroup_position_in_grid().x] = partial[0];
}

inline void tiled_transpose(View<float, 2> out, View<const float, 2> in) {
  const auto tile = threadgroup_array<float, tile_side, tile_side + 1>();
  const uint3 t = thread_position_in_threadgroup();
  const unsigned left = threadgroup_position_in_grid().x * tile_side;
  const unsigned top = threadgroup_position_in_grid().y * tile_side;
  for (unsigned j = 0; j < tile_side; j += tile_rows)
    tile(t.y + j, t.x) = in(top + t.y + j, left + t.x);
  meet();
  for (unsigned j = 0; j < tile_side; j += tile_rows)
    out(left + t.y + j, top + t.x) = tile(t.x, t.y + j);
}

inline void tiled_product(View<float, 2> c, View<const float, 2> a, View<const float, 2> b) {
  const auto a_tile = threadgroup_array<float, product_side, product_side>();
  const auto b_tile = threadgroup_array<float, product_side, product_side>();
  const uint3 t = thread_position_in_threadgroup();
  const uint3 at = thread_position_in_grid();
  float sum = 0;
  for (unsigned first = 0; first < a.extent(1); first += product_side) {
    a_tile(t.y, t.x) = a(at.y, first + t.x);
    b_tile(t.y, t.x) = b(first + t.y, at.x);
    meet();
    for (unsigned k = 0; k < product_side; ++k) sum += a_tile(t.y, k) * b_tile(k, t.x);
    meet();
  }
  c(at.y, at.x) = sum;
}

/// Hillis and Steele's scan of each block.
inline void barrier_scan(View<float> out, View<const float> in) {
  const auto sums = threadgroup_array<float, block_size>();
  const unsigned t = thread_position_in_threadgroup().x;
  float sum = in[thread_position_in_grid().x];
  for (unsigned step = 1; step < block_size; step *= 2) {
    sums[t] = sum;
    meet();
    if (t >= step) sum += sums[t - step];
    meet();
  }
  out[thread_position_in_grid().x] = sum;
}

inline void shuffle_scan(View<float> out, View<const float> in) {
  const auto totals = threadgroup_array<float, block_size / 32>();
  const unsigned t = thread_position_in_threadgroup().x;
  float sum = simd_prefix_inclusive_sum(in[thread_position_in_grid().x]);
  if (t % 32 == 31) totals[t / 32] = sum;
  meet();
  if (t < 32) {
    const float total = simd_prefix_inclusive_sum(t < block_size / 32 ? totals[t] : 0);
    if (t < block_size / 32) totals[t] = total;
  }
  meet();
  if (t >= 32) sum += totals[t / 32 - 1];
  out[thread_position_in_grid().x] = sum;
}

/// Sorts each run of `sort_size` keys, with a thread for every two.
inline void bitonic_sort(View<float> out, View<const float> in) {
  const auto keys = threadgroup_array<float, sort_size>();
  const unsigned t = thread_position_in_threadgroup().x;
  const unsigned first = threadgroup_position_in_grid().x * sort_size;
  keys[t] = in[first + t];
  keys[t + sort_size / 2] = in[first + t + sort_size / 2];
  for (unsigned size = 2; size <= sort_size; size *= 2) {
    const bool descending = (t & (size / 2)) != 0;
    for (unsigned step = size / 2; step > 0; step /= 2) {
      meet();
      const unsigned low = 2 * t - (t & (step - 1));
      const float a = keys[low];
      const float b = keys[low + step];
      if ((a > b) != descending) {
        keys[low] = b;
        keys[low + step] = a;
      }
    }
  }
  meet();
  out[first + t] = keys[t];
  out[first + t + sort_size / 2] = keys[t + sort_size / 2];
}

}  // namespace ingot::bench
