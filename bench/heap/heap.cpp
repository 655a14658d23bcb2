// A small std::vector in each thread.

#include <vector>

#include "harness/bench.hpp"
#include "heap/peers.hpp"

namespace ingot::bench {
namespace {

void measure(Index count, const char* peer, double target, void (*theirs)(int*, Index, bool)) {
  const Array<int> out(count);
  for (const bool reserves : {true, false}) {
    const auto ours = [=] {
      parallel_for(count, [=](Index i) { out[i] = use_vector<std::vector<int>>(i, reserves); });
    };
    const auto expected = [=](Index i) { return use_vector<std::vector<int>>(i, reserves); };
    compare({.name = reserves ? "a small vector, reserved" : "a small vector that grows",
             .work = items(count),
             .run = ours,
             .peers = {{peer, target, [&] { theirs(out.data(), count, reserves); }}},
             .reset = [&] { out.fill(-1); },
             .check = [&] { return all_close(out.to_vector(), expected, 0); }});
  }
}

BENCH_CPU(vectors) {
  measure(1 << 20, "OpenMP with glibc", 0.9, [](int* out, Index indices, bool reserves) {
#pragma omp parallel for schedule(static)
    for (Index i = 0; i < indices; ++i) out[i] = use_vector<std::vector<int>>(i, reserves);
  });
}

// As many threads as a large GPU holds. With more, the peer takes seconds.
BENCH_GPU(vectors) { measure(1 << 18, "CUDA's malloc", 5, nvcc::use_vectors); }

}  // namespace
}  // namespace ingot::bench
