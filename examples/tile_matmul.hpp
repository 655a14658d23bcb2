#pragma once

#include <algorithm>
#include <tuple>

#include <ingot/ingot.hpp>

namespace examples {

using namespace ingot;

/// Tile (`row`, `column`) of `a` times `b`, over the tiles `first` to `last` of the inner
/// dimension.
template <Index m, Index n, Index k, int stages, class T>
tile::Tile<float, m, n> product_tile(View<const T, 2> a, View<const T, 2> b, Index row,
                                     Index column, Index first, Index last) {
  const auto as = tile::each_tile<m, k>(a);
  const auto bs = tile::each_tile<k, n>(b);
  const auto factors = [&](Index i) { return std::tuple(as(row, i), bs(i, column)); };
  return tile::pipelined_mma<stages>(first, last, factors, tile::zeros<float, m, n>());
}

/// `c = a b`, with a block for each tile of `c`. Blocks go down bands of eight rows of tiles, so
/// that those which run together share their operands in the cache.
template <Index m, Index n, Index k, int stages, class T>
void multiply(View<T, 2> c, View<const T, 2> a, View<const T, 2> b) {
  constexpr Index band = 8;
  const auto cs = tile::each_tile<m, n>(c);
  const Index top = tile::block_index() / (band * cs.extent(1)) * band;
  const Index height = std::min(band, cs.extent(0) - top);
  const Index place = tile::block_index() - (top * cs.extent(1));
  const Index row = top + (place % height);
  const Index column = place / height;
  cs(row, column)
      .store(product_tile<m, n, k, stages>(a, b, row, column, 0, ceil_div(a.extent(1), k)));
}

/// `c += a b`. The grid's third axis splits the inner dimension, which gives a small `c` enough
/// blocks to fill the device.
template <Index m, Index n, Index k, class T>
void multiply_split(View<float, 2> c, View<const T, 2> a, View<const T, 2> b) {
  const Index row = tile::block_index(0);
  const Index column = tile::block_index(1);
  const Index steps = ceil_div(a.extent(1), k);
  const Index first = steps * tile::block_index(2) / tile::block_count(2);
  const Index last = steps * (tile::block_index(2) + 1) / tile::block_count(2);
  tile::atomic_store_add(c, {row, column},
                         product_tile<m, n, k, 3>(a, b, row, column, first, last));
}

}  // namespace examples
