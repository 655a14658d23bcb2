#pragma once

#include <ingot/ingot.hpp>

namespace examples {

using namespace ingot;

constexpr Index vector_tile = 512;

/// The last tile is padded when it is loaded and clipped when it is stored, so any size will do.
inline void add_tiles(View<float> c, View<const float> a, View<const float> b) {
  const Index i = tile::block_index();
  tile::store(c, i, tile::load<vector_tile>(a, i) + tile::load<vector_tile>(b, i));
}

inline void vector_add(View<float> c, View<const float> a, View<const float> b) {
  tile::launch<add_tiles>(ceil_div(c.size(), vector_tile), c, a, b);
}

}  // namespace examples
