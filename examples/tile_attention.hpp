#pragma once

#include <limits>
#include <numbers>
#include <tuple>

#include <ingot/ingot.hpp>

namespace examples {

using namespace ingot;

/// `softmax(q kᵀ / √depth) v`, for arrays of heads by positions by `depth`. A block takes `m`
/// queries of one head and passes over the keys `n` at a time, so the scores never reach memory. It
/// keeps each row's highest score so far, and rescales its sums when that grows (Dao et al.,
/// "FlashAttention", 2022).
template <Index m, Index n, Index depth, int stages, class T>
void attention(View<T, 3> out, View<const T, 3> q, View<const T, 3> k, View<const T, 3> v) {
  constexpr float lowest = -std::numeric_limits<float>::infinity();
  const float scale = std::numbers::log2e_v<float> / sqrt(float{depth});
  const Index band = tile::block_index(0);
  const Index head = tile::block_index(1);
  const auto queries = tile::prefetch(tile::each_tile<m, depth>(q)(head, band, 0));
  const auto ks = tile::each_tile<n, depth>(k);
  const auto vs = tile::each_tile<n, depth>(v);

  auto peak = tile::full<m, 1>(lowest);
  tile::Tile<float, m, 1> total;
  tile::Tile<float, m, depth> sums;
  tile::pipeline<stages>(
      0, ks.extent(1), [&](Index i) { return std::tuple(ks(head, i, 0), vs(head, i, 0)); },
      [&](Index i, const auto& keys, const auto& values) {
        auto scores = tile::mma(queries, tile::transpose(keys));
        if (const Index left = k.extent(1) - (i * n); left < n) {
          const auto columns = tile::arange<m, n>() % int{n};
          scores = tile::where(columns < static_cast<int>(left), scores, lowest);
        }
        const auto new_peak = tile::max(peak, tile::maximum<1>(scores) * scale);
        const auto weights = tile::flushed_exp2(tile::fma(scores, scale, -new_peak));
        const auto fade = tile::exp2(peak - new_peak);
        total = (total * fade) + tile::sum<1>(weights);
        sums = tile::mma(tile::cast<T>(weights), values, sums * fade);
        peak = new_peak;
      });
  tile::store(out, {head, band, 0}, sums * (1.0F / total));
}

}  // namespace examples
