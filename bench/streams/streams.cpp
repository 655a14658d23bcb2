// Kernels that only move memory, on arrays far larger than any cache.

#include "harness/bench.hpp"
#include "streams/peers.hpp"

namespace ingot::bench {
namespace {

constexpr float scalar = 0.4f;
constexpr int threads = 256;

void vadd(View<float> c, View<const float> a, View<const float> b) {
  const Index i = thread_position_in_grid().x;
  if (i < c.size()) c[i] = a[i] + b[i];
}

constexpr auto copy_op = [](float x, float) { return x; };
constexpr auto mul_op = [](float x, float) { return scalar * x; };
constexpr auto add_op = [](float x, float y) { return x + y; };
constexpr auto triad_op = [](float x, float y) { return x + scalar * y; };

/// Both sides work on the same memory, so that neither is luckier in where it lies.
struct Streams {
  Index count = on_gpu() ? 1 << 28 : 1 << 26;
  Array<float> a = noise_array(count, 1);
  Array<float> b = noise_array(count, 2);
  Array<float> out = similar(a);

  /// `out = op(a, b)`, which touches `arrays` arrays.
  void measure(const char* name, int arrays, auto op, const std::function<void(Launch)>& launch,
               const Peer& peer) const {
    const auto expected = [&](Index i) { return op(noise(i, 1), noise(i, 2)); };
    compare({.name = name,
             .work = bytes(arrays * count * sizeof(float)),
             .launch = launch,
             .peers = {peer},
             .reset = [&] { spoil(out); },
             .check = [&] { return all_close(out, expected, 1e-6f); }});
  }

  void measure_vadd(const Peer& peer) const {
    const auto run = [&](Launch config) {
      config.groups = ceil_div(count, threads);
      config.threads = threads;
      launch<vadd>(config, out, a, b);
    };
    measure("vadd", 3, add_op, run, peer);
  }

  void measure_loop(const char* name, int arrays, auto op, const Peer& peer) const {
    const auto run = [&](const Launch& config) {
      parallel_for(config, count,
                   [op, out = out, a = a, b = b](Index i) { out[i] = op(a[i], b[i]); });
    };
    measure(name, arrays, op, run, peer);
  }

  [[nodiscard]] Peer openmp(auto op) const {
    return {"OpenMP", 0.95, [this, op] {
              float* __restrict to = out.data();
              const float* __restrict x = a.data();
              const float* __restrict y = b.data();
#pragma omp parallel for simd schedule(static) firstprivate(to, x, y)
              for (Index i = 0; i < count; ++i) to[i] = op(x[i], y[i]);
            }};
  }
};

BENCH_CPU(vadd) {
  const Streams s;
  s.measure_vadd(s.openmp(add_op));
}

BENCH_GPU(vadd) {
  const Streams s;
  s.measure_vadd(
      {"nvcc", 0.95, [&] { nvcc::vadd(s.out.data(), s.a.data(), s.b.data(), s.count, threads); }});
}

BENCH_CPU(babelstream) {
  const Streams s;
  s.measure_loop("stream copy", 2, copy_op, s.openmp(copy_op));
  s.measure_loop("stream mul", 2, mul_op, s.openmp(mul_op));
  s.measure_loop("stream add", 3, add_op, s.openmp(add_op));
  s.measure_loop("stream triad", 3, triad_op, s.openmp(triad_op));
}

BENCH_GPU(babelstream) {
  const Streams s;
  float* out = s.out.data();
  const float* a = s.a.data();
  const float* b = s.b.data();
  const auto float4 = [](auto run) { return Peer{"nvcc, float4", 0.97, run}; };
  s.measure_loop("stream copy", 2, copy_op, float4([&] { nvcc::copy(out, a, s.count); }));
  s.measure_loop("stream mul", 2, mul_op, float4([&] { nvcc::mul(out, a, scalar, s.count); }));
  s.measure_loop("stream add", 3, add_op, float4([&] { nvcc::add(out, a, b, s.count); }));
  s.measure_loop("stream triad", 3, triad_op,
                 float4([&] { nvcc::triad(out, a, b, scalar, s.count); }));
}

}  // namespace
}  // namespace ingot::bench
