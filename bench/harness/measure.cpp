#include <algorithm>
#include <chrono>
#include <random>
#include <stdexcept>
#include <thread>

#ifdef INGOT_BENCH_NVCC
#include <cuda_runtime_api.h>
#endif

#include "harness/bench.hpp"

namespace ingot::bench {
namespace {

constexpr int rounds_per_case = 15;
/// Long enough that waking the threads, or one wait for the GPU, is lost in a sample.
constexpr double sample_seconds = 0.02;
constexpr double unchecked_target = 0.95;

void wait_for_peer() {
#ifdef INGOT_BENCH_NVCC
  if (on_gpu()) {
    cudaError_t status = cudaDeviceSynchronize();
    if (status == cudaSuccess) status = cudaGetLastError();
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  }
#endif
  synchronize();
}

/// Ingot or a peer.
struct Side {
  Peer peer;
  void (*wait)();

  [[nodiscard]] double time(int runs) const {
    return seconds([&] {
             for (int i = 0; i < runs; ++i) peer.run();
             wait();
           }) /
           runs;
  }

  /// Also warms the side up.
  void check(const Case& work) const {
    if (work.reset) work.reset();
    wait_for_peer();
    peer.run();
    wait();
    finish_compiling();
    if (!(peer.check ? peer.check() : work.check())) {
      throw std::runtime_error(work.name + ": wrong results from " + peer.name);
    }
  }

  [[nodiscard]] std::function<double()> sampler() const {
    int runs = 1;
    // The least of several, or one stall would leave this side with samples of a single run.
    while (std::min({time(runs), time(runs), time(runs)}) * runs < sample_seconds) runs *= 2;
    return [this, runs] {
      // Lets the other side's threads stop spinning.
      if (!on_gpu()) std::this_thread::sleep_for(std::chrono::milliseconds(3));
      return time(runs);
    };
  }
};

/// Ingot comes first.
std::vector<Side> sides_of(const Case& work) {
  const auto wait = [] { synchronize(); };
  std::vector<Side> sides{{{"Ingot", 1, work.run}, wait}};
  for (const Peer& peer : work.peers) sides.push_back({peer, wait_for_peer});
  if (work.launch) {
    sides.front().peer.run = [&] { work.launch({}); };
    const auto unchecked = [&] { work.launch({.options = {.bounds_checks = false}}); };
    sides.push_back({{"Ingot, no bounds checks", unchecked_target, unchecked}, wait});
  }
  return sides;
}

}  // namespace

std::vector<double> compare(const Case& work) {
  const std::vector<Side> sides = sides_of(work);
  std::vector<std::function<double()>> samplers;
  for (const Side& side : sides) {
    side.check(work);
    samplers.push_back(side.sampler());
  }
  const std::vector<double> times = medians(samplers, rounds_per_case);
  const Work rate = work.work.amount > 0 ? work.work : Work{1e-3, "runs/ms"};
  std::vector<double> ratios;
  for (std::size_t i = 1; i < sides.size(); ++i) {
    ratios.push_back(times[i] / times[0]);
    report({work.name, sides[i].peer.name, rate.amount / times[0], rate.amount / times[i],
            rate.unit, Row::Goal::at_least, sides[i].peer.target});
  }
  return ratios;
}

std::vector<double> medians(const std::vector<std::function<double()>>& samplers, int rounds) {
  std::vector<std::vector<double>> samples(samplers.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < samplers.size(); ++i) {
      finish_compiling();
      samples[i].push_back(samplers[i]());
    }
  }
  std::vector<double> result;
  for (std::vector<double>& values : samples) {
    std::sort(values.begin(), values.end());
    result.push_back(values[values.size() / 2]);
  }
  return result;
}

double seconds(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Array<float> noise_array(Index count, std::uint32_t seed) {
  const Array<float> array(count);
  parallel_for(count, [=](Index i) { array[i] = noise(i, seed); });
  return array;
}

std::vector<float> random_floats(Index count, float low, float high, std::uint64_t seed) {
  std::vector<float> values(static_cast<std::size_t>(count));
  constexpr Index chunk = 1 << 20;
#pragma omp parallel for
  for (Index first = 0; first < count; first += chunk) {
    std::mt19937_64 generator((seed << 32) + first);
    for (Index i = first; i < std::min(first + chunk, count); ++i) {
      values[i] = low + (high - low) * 0x1p-24f * static_cast<float>(generator() >> 40);
    }
  }
  return values;
}

}  // namespace ingot::bench
