// What it costs to launch, wait, allocate and transfer. Each row compares times.

#include <oneapi/tbb/parallel_for.h>
#include <algorithm>
#include <chrono>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "harness/bench.hpp"
#include "runtime/peers.hpp"

namespace ingot::bench {
namespace {

constexpr int rounds = 15;

using Sampler = std::function<double()>;

/// Microseconds for each of `count` calls of `step`, with one `finish` after them all.
Sampler microseconds(int count, auto step, void (*finish)() = [] {}) {
  return [=] {
    // Lets the other side's threads stop spinning.
    if (!on_gpu()) std::this_thread::sleep_for(std::chrono::milliseconds(3));
    step();
    finish();
    return 1e6 / count * seconds([&] {
             for (int i = 0; i < count; ++i) step();
             finish();
           });
  };
}

void race(const std::string& name, const Sampler& ours, const std::string& peer,
          const Sampler& theirs, double target, int round_count = rounds) {
  const std::vector<double> times = medians({ours, theirs}, round_count);
  report({name, peer, times[0], times[1], "us", Row::Goal::at_most, target});
}

void require(bool right, const std::string& name) {
  if (!right) throw std::runtime_error(name + ": wrong results");
}

void require_all(const std::vector<int>& counts, int expected) {
  require(std::all_of(counts.begin(), counts.end(), [=](int n) { return n == expected; }), "count");
}

void empty() {}
void increment(View<int> counts) { counts[thread_position_in_grid().x] += 1; }

BENCH_GPU(launch) {
  const int count = 2000;
  race("launch an empty kernel",
       microseconds(
           count, [] { launch<empty>({}); }, synchronize),
       "CUDA <<<>>>", microseconds(count, [] { nvcc::launch_empty(); }, nvcc::wait), 1.15);

  const auto ours = zeros<int>(32);
  const auto theirs = zeros<int>(32);
  synchronize();
  race("launch with an array",
       microseconds(
           count, [&] { launch<increment>({.threads = 32}, ours); }, synchronize),
       "CUDA <<<>>>",
       microseconds(count, [&] { nvcc::launch_increment(theirs.data(), 32); }, nvcc::wait), 1.15);
  require(ours.to_vector() == theirs.to_vector(), "launch");

  race("launch and wait", microseconds(count, [] { launch<empty>({}), synchronize(); }),
       "CUDA <<<>>>", microseconds(count, [] { nvcc::launch_empty(), nvcc::wait(); }), 1.15);
}

BENCH_GPU(replay) {
  const auto ours = zeros<int>(32);
  const auto theirs = zeros<int>(32);
  synchronize();
  CommandBuffer buffer;
  buffer.encode([&] {
    for (int i = 0; i < 1000; ++i) launch<increment>({.threads = 32}, ours);
  });
  const auto launch_all = [&] {
    for (int i = 0; i < 1000; ++i) nvcc::launch_increment(theirs.data(), 32);
  };
  race("replay 1,000 small kernels",
       microseconds(
           4, [&] { buffer.commit(); }, synchronize),
       "1,000 CUDA launches", microseconds(4, launch_all, nvcc::wait), 0.5);
  require(ours.to_vector() == theirs.to_vector(), "replay");
}

BENCH_GPU(allocate) {
  for (const int mebibytes : {1, 256}) {
    const std::size_t size = static_cast<std::size_t>(mebibytes) << 20U;
    race("allocate and free " + std::to_string(mebibytes) + " MiB",
         microseconds(
             5000, [=] { const Array<char> array(size); }, synchronize),
         "cudaMallocAsync",
         microseconds(5000, [=] { nvcc::allocate_and_free(size); }, nvcc::wait), 1);
  }
}

BENCH_GPU(transfer) {
  const std::size_t size = std::size_t{1} << 30U;
  std::vector<int> in(size / sizeof(int));
  std::vector<int> out(in.size());
  std::iota(in.begin(), in.end(), 0);
  const Array<int> ours(in.size());
  const Array<int> theirs(in.size());
  race("1 GiB from a vector",
       microseconds(
           1, [&] { copy(in, ours); }, synchronize),
       "cudaMemcpy", microseconds(1, [&] { nvcc::copy(theirs.data(), in.data(), size); }), 1, 3);
  copy(ours, out);
  require(out == in, "transfer");
  race("1 GiB to a vector", microseconds(1, [&] { copy(ours, out); }), "cudaMemcpy",
       microseconds(1, [&] { nvcc::copy(out.data(), theirs.data(), size); }), 1, 3);
  require(out == in, "transfer");
}

// The small kernel is one core's work. The larger one occupies them all, so it shows what sharing
// a kernel costs: that is the reason for Ingot's own threads in place of oneTBB's.
BENCH_CPU(launch) {
  const int count = 2000;
  for (const Index size : {Index{256}, 32'768 * device().limits().cores}) {
    const std::string name =
        size == 256 ? "launch a small kernel and wait" : "the same on all cores";
    const auto ours = zeros<int>(size);
    std::vector<int> theirs(static_cast<std::size_t>(size));
    int* counts = theirs.data();

    const Sampler ingot = microseconds(count, [&] {
      parallel_for(size, [](Index i, View<int> v) { v[i] += 1; }, ours);
      synchronize();
    });
    const Sampler openmp = microseconds(count, [=] {
#pragma omp parallel for schedule(static)
      for (Index i = 0; i < size; ++i) counts[i] += 1;
    });
    race(name, ingot, "an OpenMP parallel region", openmp, 2);

    const auto add = [=](const tbb::blocked_range<Index>& part) {
      for (Index i = part.begin(), end = part.end(); i < end; ++i) counts[i] += 1;
    };
    const Sampler onetbb = microseconds(count, [=] {
      tbb::parallel_for(tbb::blocked_range<Index>(0, size, 4096), add, tbb::static_partitioner());
    });
    if (size > 256) race(name, ingot, "oneTBB", onetbb, 1);
    require_all(ours.to_vector(), theirs.front());
    require_all(theirs, (size > 256 ? 2 : 1) * rounds * (count + 1));
  }
}

}  // namespace
}  // namespace ingot::bench
