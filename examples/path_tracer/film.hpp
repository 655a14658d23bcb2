#pragma once

#include <ingot/ingot.hpp>

#include "scene/scene.hpp"

/// The light that has reached each pixel, added up.
using Film = ingot::Array<scene::Vector, 2>;

/// Queues `count` more paths for each pixel. The scene's balls must lie in an `Array`.
inline void expose(const Film& film, const scene::Scene& scene, int first, int count) {
  // A patch of pixels, whose paths stay together better than those of a long row.
  constexpr ingot::Dim3 patch{16, 4};
  const ingot::Dim3 patches{ingot::ceil_div(film.extent(1), patch.x),
                            ingot::ceil_div(film.extent(0), patch.y)};
  ingot::launch({.groups = patches, .threads = patch}, [=] {
    const auto column = static_cast<int>(ingot::thread_position_in_grid().x);
    const auto row = static_cast<int>(ingot::thread_position_in_grid().y);
    if (row >= film.extent(0) || column >= film.extent(1)) return;
    film(row, column) = film(row, column) + scene::trace_pixel(scene, row, column, first, count);
  });
}
