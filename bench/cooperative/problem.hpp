#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "cooperative/kernels.hpp"
#include "harness/bench.hpp"

namespace ingot::bench {

/// A square of random numbers, and the cases that both devices run on it.
struct Problem {
  unsigned side;
  Index count = Index{side} * side;
  std::vector<float> host = random_floats(count, 0, 1, 11);
  Array<float> in = to_device(host);
  Array<float> out = similar(in);
  Array<float> sums = Array<float>(count / block_size);

  template <auto kernel>
  Case reduction(const char* name) const {
    const auto expected = [this](Index block) {
      const auto first = host.begin() + block * block_size;
      return std::accumulate(first, first + block_size, 0.0);
    };
    return {.name = name,
            .work = bytes(count * sizeof(float)),
            .launch = launcher<kernel>(count / block_size, block_size, sums, in),
            .reset = [this] { spoil(sums); },
            .check = [=, this] { return all_close(sums.to_vector(), expected, 1e-5); }};
  }

  template <auto kernel>
  Case scan() const {
    return mapping("block scan", launcher<kernel>(count / block_size, block_size, out, in), 1e-5,
                   [](std::vector<float>& values) {
                     for (auto at = values.begin(); at != values.end(); at += block_size) {
                       std::partial_sum(at, at + block_size, at);
                     }
                   });
  }

  [[nodiscard]] Case transpose() const {
    const auto run =
        launcher<tiled_transpose>({side / tile_side, side / tile_side}, {tile_side, tile_rows},
                                  out.reshape(side, side), in.reshape(side, side));
    return mapping("tiled transpose", run, 0, [this](std::vector<float>& values) {
#pragma omp parallel for
      for (Index i = 0; i < count; ++i) values[i] = host[i % side * side + i / side];
    });
  }

  [[nodiscard]] Case sort() const {
    return mapping("bitonic sort",
                   launcher<bitonic_sort>(count / sort_size, sort_size / 2, out, in), 0,
                   [this](std::vector<float>& values) {
#pragma omp parallel for
                     for (Index first = 0; first < count; first += sort_size) {
                       std::sort(values.begin() + first, values.begin() + first + sort_size);
                     }
                   });
  }

  template <auto kernel>
  static std::function<void(Launch)> launcher(Dim3 groups, Dim3 threads, auto... arrays) {
    return [=](Launch config) {
      config.groups = groups;
      config.threads = threads;
      launch<kernel>(config, arrays...);
    };
  }

  /// A case whose output is what `solve` makes of a copy of the input.
  Case mapping(const char* name, const std::function<void(Launch)>& run, double tolerance,
               auto solve) const {
    std::vector<float> expected = host;
    solve(expected);
    return {.name = name,
            .work = bytes(2 * count * sizeof(float)),
            .launch = run,
            .reset = [this] { spoil(out); },
            .check =
                [this, tolerance, expected = std::move(expected)] {
                  return all_close(
                      out.to_vector(), [&](Index i) { return expected[i]; }, tolerance);
                }};
  }
};

inline Case against(Case work, const Peer& peer) {
  work.peers.push_back(peer);
  return work;
}

}  // namespace ingot::bench
