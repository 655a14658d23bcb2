// Tandem's fills. Ingot's results are checked bit for bit, and the peers' by their moments.

#include <Random123/philox.h>
#include <omp.h>
#include <algorithm>
#include <cstring>
#include <span>

#include "harness/bench.hpp"
#include "random/peers.hpp"
#include "random/standard/standard.hpp"

namespace ingot::bench {
namespace {

constexpr Index gpu_bytes = Index{1} << 30;
constexpr Index cpu_bytes = Index{64} << 20;
const Tandem start(42);

/// Whether a sample has this mean and variance, to 1% of its deviation.
template <class T>
bool has_moments(const std::vector<T>& values, double mean, double variance) {
  double first = 0;
  double second = 0;
  for (const T value : values) {
    first += value - mean;
    second += (value - mean) * (value - mean);
  }
  const auto count = static_cast<double>(values.size());
  return abs(first / count) < 0.01 * sqrt(variance) && abs(second / count / variance - 1) < 0.01;
}

template <class T>
bool is_constant(const std::vector<T>& values) {
  const std::span bytes = std::as_bytes(std::span(values));
  return std::count(bytes.begin(), bytes.end(), std::byte{nvcc::constant_byte}) ==
         std::ssize(bytes);
}

/// Fills an array, and checks it against the host's fill.
template <class T>
void measure_array(const char* name, const Array<T>& out, auto distribution,
                   std::vector<Peer> peers) {
  std::vector<T> wanted(out.size());
  Tandem(start).fill(wanted, distribution);
  compare({.name = name,
           .work = bytes(out.size() * sizeof(T)),
           .run = [&] { Tandem(start).fill(out, distribution); },
           .peers = std::move(peers),
           .reset = [&] { out.fill(T{7}); },
           .check = [&] { return out.to_vector() == wanted; }});
}

/// Fills host memory on one thread, and checks it against scalar draws.
template <class T>
void measure_span(const char* name, std::vector<T>& out, auto distribution,
                  std::vector<Peer> peers) {
  const auto check = [&] {
    constexpr bool pairs = std::is_same_v<T, float>;
    Tandem generator = start;
    bool right = true;
    for (std::size_t i = 0; i < out.size(); i += pairs ? 2 : 1) {
      if constexpr (pairs) {
        right &= generator.next_normal_pair() == std::array{out[i], out[i + 1]};
      } else {
        right &= generator.next<T>(distribution) == out[i];
      }
    }
    return right;
  };
  compare({.name = name,
           .work = bytes(cpu_bytes),
           .run = [&] { Tandem(start).fill(out, distribution); },
           .peers = std::move(peers),
           .reset = [&] { std::fill(out.begin(), out.end(), T{7}); },
           .check = check});
}

template <class T>
Peer constant_store(const Array<T>& out) {
  return {"constant store", 0.95, [=] { nvcc::store_constant(out.data(), gpu_bytes); },
          [=] { return is_constant(out.to_vector()); }};
}

template <class T>
void gpu_uniform(const char* name) {
  const Array<T> out(gpu_bytes / sizeof(T));
  measure_array(name, out, Uniform{}, {constant_store(out)});
}

template <class T>
void gpu_normal(const char* name, double target) {
  const Array<T> out(gpu_bytes / sizeof(T));
  const Peer curand{"cuRAND Philox", target, [&] { nvcc::philox_normal(out.data(), out.size()); },
                    [&] { return has_moments(out.to_vector(), 0, 1); }};
  measure_array(name, out, Normal{}, {curand});
}

BENCH_GPU(u32) { gpu_uniform<std::uint32_t>("random u32"); }
BENCH_GPU(u64) { gpu_uniform<std::uint64_t>("random u64"); }
BENCH_GPU(f32) { gpu_uniform<float>("random f32"); }

BENCH_GPU(f64) {
  const Array<double> out(gpu_bytes / sizeof(double));
  const Peer curand{"cuRAND Philox", 2.2, [&] { nvcc::philox_uniform(out.data(), out.size()); },
                    [&] { return has_moments(out.to_vector(), 0.5, 1.0 / 12); }};
  measure_array("random f64", out, Uniform{}, {constant_store(out), curand});
}

BENCH_GPU(normal_f32) { gpu_normal<float>("normal f32", 1.2); }
BENCH_GPU(normal_f64) { gpu_normal<double>("normal f64", 2); }

BENCH_CPU(u32_one_thread) {
  std::vector<std::uint32_t> out(cpu_bytes / 4);
  const auto philox = [to = out.data()] {
    for (std::size_t i = 0; i < cpu_bytes / 16; ++i) {
      const auto block = r123::Philox4x32{}({{static_cast<std::uint32_t>(i), 0, 0, 0}}, {{42, 0}});
      for (std::size_t k = 0; k < 4; ++k) to[(4 * i) + k] = block[k];
    }
  };
  const auto twister = [&] { standard::twister(out); };
  const auto uniform = [&] { return has_moments(out, 0x1p31, 0x1p64 / 12); };
  measure_span("random u32, one thread", out, Uniform{},
               {{"Philox4x32-10", 2, philox, uniform}, {"std::mt19937", 4, twister, uniform}});
}

template <class T>
void cpu_normal(const char* name) {
  std::vector<T> out(cpu_bytes / sizeof(T));
  const Peer peer{"std::normal_distribution", 5, [&] { standard::normal(std::span(out)); },
                  [&] { return has_moments(out, 0, 1); }};
  measure_span(name, out, Normal{}, {peer});
}

BENCH_CPU(normal_f32_one_thread) { cpu_normal<float>("normal f32, one thread"); }
BENCH_CPU(normal_f64_one_thread) { cpu_normal<double>("normal f64, one thread"); }

BENCH_CPU(u32_all_cores) {
  const Array<std::uint32_t> out(cpu_bytes / 4);
  const auto set = [to = reinterpret_cast<char*>(out.data())] {
#pragma omp parallel
    {
      const Index first = cpu_bytes * omp_get_thread_num() / omp_get_num_threads();
      const Index last = cpu_bytes * (omp_get_thread_num() + 1) / omp_get_num_threads();
      std::memset(to + first, nvcc::constant_byte, last - first);
    }
  };
  measure_array("random u32, all cores", out, Uniform{},
                {{"memset", 0.6, set, [&] { return is_constant(out.to_vector()); }}});
}

}  // namespace
}  // namespace ingot::bench
