#include "tile/peers.hpp"
#include "tile/rows.hpp"

namespace ingot::bench {
namespace {

constexpr Index elements = Index{1} << 24;
constexpr Index width = 64;

BENCH_CPU(rows) {
  for (const Index columns : {1024, 4096, 16384}) {
    const Rows p(elements, columns);
    compare({.name = p.name("softmax"),
             .work = p.work(),
             .run = [&] { tile::launch<examples::softmax_long_row<width>>(p.rows, p.y, p.x); },
             .peers = {{"OpenMP", 1,
                        [&] { openmp::softmax(p.y.data(), p.x.data(), p.rows, columns); }}},
             .reset = [&] { spoil(p.y); },
             .check = [&] { return p.is_softmax(); }});
    compare({.name = p.name("layer norm"),
             .work = p.work(),
             .run =
                 [&] {
                   tile::launch<examples::layer_norm_long_row<width>>(p.rows, p.y, p.moments(), p.x,
                                                                      p.weight, p.bias);
                 },
             .peers = {{"OpenMP", 1,
                        [&] {
                          openmp::layer_norm(p.y.data(), p.mean.data(), p.scale.data(), p.x.data(),
                                             p.weight.data(), p.bias.data(), p.rows, columns);
                        }}},
             .reset = [&] { spoil(p.y); },
             .check = [&] { return p.is_layer_norm(); }});
  }
}

}  // namespace
}  // namespace ingot::bench
