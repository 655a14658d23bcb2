// The mean of each inner cell of a grid and its four neighbours.

#include "compute/peers.hpp"
#include "harness/bench.hpp"

namespace ingot::bench {
namespace {

float mean_around(View<const float, 2> in, Index row, Index column) {
  return 0.2f * (in(row, column) + in(row, column - 1) + in(row, column + 1) + in(row - 1, column) +
                 in(row + 1, column));
}

void stencil(View<float, 2> out, View<const float, 2> in) {
  const Index column = thread_position_in_grid().x;
  const Index row = thread_position_in_grid().y;
  if (row < 1 || row >= in.extent(0) - 1 || column < 1 || column >= in.extent(1) - 1) return;
  out(row, column) = mean_around(in, row, column);
}

void stencil_loop(Index row, Index column, View<float, 2> out, View<const float, 2> in) {
  out(row + 1, column + 1) = mean_around(in, row + 1, column + 1);
}

struct Grid {
  int side = on_gpu() ? 1 << 14 : 1 << 13;
  Array<float, 2> in = noise_array(Index{side} * side, 3).reshape(side, side);
  Array<float, 2> out = similar(in);

  /// The edge keeps the input's values.
  [[nodiscard]] float expected(Index i) const {
    const auto cell = [](Index at) { return noise(at, 3); };
    const Index row = i / side;
    const Index column = i % side;
    if (row == 0 || row == side - 1 || column == 0 || column == side - 1) return cell(i);
    return 0.2f * (cell(i) + cell(i - 1) + cell(i + 1) + cell(i - side) + cell(i + side));
  }

  void measure(const char* name, const std::function<void(Launch)>& run, const Peer& peer) const {
    const auto right = [&](Index i) { return expected(i); };
    compare({.name = name,
             .work = bytes(2 * in.size() * sizeof(float)),
             .launch = run,
             .peers = {peer},
             .reset = [&] { copy(in, out); },
             .check = [&] { return all_close(out.reshape(out.size()), right, 1e-6f); }});
  }

  void measure(const Peer& peer) const {
    const auto in_groups = [&](Launch config) {
      config.groups = {side / stencil_threads_x, side / stencil_threads_y};
      config.threads = {stencil_threads_x, stencil_threads_y};
      launch<stencil>(config, out, in);
    };
    const auto as_loop = [&](const Launch& config) {
      parallel_for(config, {side - 2, side - 2}, stencil_loop, out, in);
    };
    measure("2-D stencil", in_groups, peer);
    measure("2-D stencil, parallel_for", as_loop, peer);
  }
};

void stencil_openmp(float* __restrict out, const float* __restrict in, Index side) {
#pragma omp parallel for schedule(static) firstprivate(out, in, side)
  for (Index row = 1; row < side - 1; ++row) {
#pragma omp simd
    for (Index i = row * side + 1; i < row * side + side - 1; ++i) {
      out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - side] + in[i + side]);
    }
  }
}

BENCH_CPU(stencil) {
  const Grid g;
  g.measure({"OpenMP", 0.95, [&] { stencil_openmp(g.out.data(), g.in.data(), g.side); }});
}

BENCH_GPU(stencil) {
  const Grid g;
  g.measure({"nvcc", 0.95, [&] { nvcc::stencil(g.out.data(), g.in.data(), g.side, g.side); }});
}

}  // namespace
}  // namespace ingot::bench
