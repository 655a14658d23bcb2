#pragma once

#include <ingot/ingot.hpp>

namespace examples {

using namespace ingot;

constexpr float epsilon = 1e-5F;

/// What the forward pass leaves for the backward one, by row.
struct Moments {
  View<float> mean;
  View<float> scale;  ///< One over the standard deviation.
};

/// A block takes one row, of up to `width` elements.
template <Index width>
void layer_norm_row(View<float, 2> y, Moments moments, View<const float, 2> x,
                    View<const float> weight, View<const float> bias) {
  const Index row = tile::block_index();
  const auto count = static_cast<float>(x.extent(1));
  const auto values = tile::load<width>(x, {row, 0});
  const float mean = tile::sum(values) / count;
  auto centred = values - mean;
  if (x.extent(1) < width)
    centred = tile::where(tile::arange<width>() < x.extent(1), centred, 0.0F);
  const float scale = 1 / sqrt((tile::sum(centred * centred) / count) + epsilon);
  tile::store(y, {row, 0},
              (centred * scale * tile::load<width>(weight, 0)) + tile::load<width>(bias, 0));
  tile::store(moments.mean, row, mean);
  tile::store(moments.scale, row, scale);
}

/// The same for rows of any length, a tile at a time. Small tiles suit the CPU's registers.
template <Index width>
void layer_norm_long_row(View<float, 2> y, Moments moments, View<const float, 2> x,
                         View<const float> weight, View<const float> bias) {
  const Index row = tile::block_index();
  const auto count = static_cast<float>(x.extent(1));
  const auto xs = tile::each_tile<width>(x);

  tile::Tile<float, width> totals;
  for (Index i = 0; i < xs.extent(1); ++i) totals += xs(row, i).load();
  const float mean = tile::sum(totals) / count;

  tile::Tile<float, width> squares;
  for (Index i = 0; i < xs.extent(1); ++i) {
    const auto centred = xs(row, i).load(mean) - mean;
    squares = tile::fma(centred, centred, squares);
  }
  const float scale = 1 / sqrt((tile::sum(squares) / count) + epsilon);

  for (Index i = 0; i < xs.extent(1); ++i) {
    const auto normal = (xs(row, i).load() - mean) * scale;
    tile::store(y, {row, i},
                tile::fma(normal, tile::load<width>(weight, i), tile::load<width>(bias, i)));
  }
  tile::store(moments.mean, row, mean);
  tile::store(moments.scale, row, scale);
}

struct Gradients {
  View<float, 2> x;
  View<float> weight;  ///< Added to, as `bias` is.
  View<float> bias;
};

/// A block takes `rows` rows, and adds its share of the parameters' gradients atomically.
template <Index rows, Index width>
void layer_norm_backward(Gradients gradients, View<const float, 2> dy, Moments moments,
                         View<const float, 2> x, View<const float> weight) {
  const Index band = tile::block_index();
  const auto count = static_cast<float>(x.extent(1));
  const auto mean = tile::reshape<rows, 1>(tile::load<rows>(moments.mean, band));
  const auto scale = tile::reshape<rows, 1>(tile::load<rows>(moments.scale, band));
  const auto normal = (tile::load<rows, width>(x, {band, 0}) - mean) * scale;
  // This is 0 past the array's edge, which keeps the padding out of every sum.
  const auto upstream = tile::load<rows, width>(dy, {band, 0});
  const auto weighted = upstream * tile::load<width>(weight, 0);

  const auto drift = (normal * tile::sum<1>(normal * weighted)) + tile::sum<1>(weighted);
  tile::store(gradients.x, {band, 0}, (weighted - (drift / count)) * scale);
  tile::atomic_store_add(gradients.weight, 0, tile::sum<0>(upstream * normal));
  tile::atomic_store_add(gradients.bias, 0, tile::sum<0>(upstream));
}

}  // namespace examples
