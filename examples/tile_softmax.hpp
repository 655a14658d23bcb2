#pragma once

#include <limits>
#include <numbers>

#include <ingot/ingot.hpp>

namespace examples {

using namespace ingot;

/// Faster than `tile::exp`, and as good for the weights that matter.
auto exponential(const auto& x) { return tile::flushed_exp2(x * std::numbers::log2e_v<float>); }

/// A block takes one row, of up to `width` elements. It stays in registers, so memory is read once.
template <Index width>
void softmax_row(View<float, 2> y, View<const float, 2> x) {
  const Index row = tile::block_index();
  const auto values = tile::load<width>(x, {row, 0}, -std::numeric_limits<float>::infinity());
  const auto weights = exponential(values - tile::maximum(values));
  tile::store(y, {row, 0}, weights * (1 / tile::sum(weights)));
}

/// The same for rows of any length, a tile at a time. Small tiles suit the CPU's registers.
template <Index width>
void softmax_long_row(View<float, 2> y, View<const float, 2> x) {
  constexpr float lowest = -std::numeric_limits<float>::infinity();
  const Index row = tile::block_index();
  const auto xs = tile::each_tile<width>(x);
  const auto ys = tile::each_tile<width>(y);

  auto peaks = tile::full<width>(lowest);
  for (Index i = 0; i < xs.extent(1); ++i) peaks = tile::max(peaks, xs(row, i).load(lowest));
  const float peak = tile::maximum(peaks);

  tile::Tile<float, width> totals;
  for (Index i = 0; i < xs.extent(1); ++i) {
    const auto weights = exponential(xs(row, i).load(lowest) - peak);
    ys(row, i).store(weights);
    totals += weights;
  }
  const float scale = 1 / tile::sum(totals);
  for (Index i = 0; i < xs.extent(1); ++i) ys(row, i).store(ys(row, i).load() * scale);
}

}  // namespace examples
