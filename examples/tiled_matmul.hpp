#pragma once

// A matrix product on tensor cores, in which each group of 8 SIMD-groups takes one tile.

#include <ingot/ingot.hpp>

namespace example {

using namespace ingot;

constexpr matmul2d_descriptor shape{.m = 128, .n = 256};
constexpr int simdgroups = 8;

inline void multiply_tile(Tensor<half> c, Tensor<const half> a, Tensor<const half> b) {
  const Index row = Index{threadgroup_position_in_grid().y} * shape.m;
  const Index column = Index{threadgroup_position_in_grid().x} * shape.n;
  const Index depth = a.extent(1);

  const Matmul2D<shape, simdgroups> multiply;
  multiply(a.tile({row, 0}, {shape.m, depth}), b.tile({0, column}, {depth, shape.n}),
           c.tile({row, column}, {shape.m, shape.n}));
}

inline void tiled_matmul(const Array<half, 2>& c, const Array<half, 2>& a,
                         const Array<half, 2>& b) {
  const Dim3 tiles{ceil_div(c.extent(1), shape.n), ceil_div(c.extent(0), shape.m)};
  launch<multiply_tile>({.groups = tiles, .threads = 32 * simdgroups}, c, a, b);
}

}  // namespace example
