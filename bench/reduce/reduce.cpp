// `parallel_reduce` beside CUB and OpenMP. Inputs are halves from -1 to 1, so that sums are exact
// in any order.

#include "harness/bench.hpp"
#include "reduce/peers.hpp"

namespace ingot::bench {
namespace {

float input(Index i) {
  const std::uint64_t mixed = static_cast<std::uint64_t>(i) * 0x9e3779b97f4a7c15U;
  const auto quarter = static_cast<int>(((mixed ^ (mixed >> 29U)) * 0xbf58476d1ce4e5b9U) >> 62U);
  return 0.5f * static_cast<float>(quarter < 2 ? quarter - 2 : quarter - 1);
}

namespace openmp {

float sum(const float* a, Index count) {
  float total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (Index i = 0; i < count; ++i) total += a[i];
  return total;
}

float dot(const float* a, const float* b, Index count) {
  float total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (Index i = 0; i < count; ++i) total += a[i] * b[i];
  return total;
}

Least earlier_least(Least a, Least b) {
  return b.value < a.value || (b.value == a.value && b.index < a.index) ? b : a;
}
#pragma omp declare reduction(least:Least : omp_out = earlier_least(omp_out, omp_in)) \
    initializer(omp_priv = omp_orig)

Least least(const float* a, Index count) {
  Least best{INFINITY, -1};
#pragma omp parallel for reduction(least : best)
  for (Index i = 0; i < count; ++i) {
    if (a[i] < best.value) best = {a[i], i};
  }
  return best;
}

}  // namespace openmp

/// The peer's functions take pointers and a count.
void compare_at(int power, const char* peer, double target, auto sum, auto dot, auto least) {
  const int n = 1 << power;
  const std::string size = ", 2^" + std::to_string(power);
  const Array<float> a = map(input, arange<Index>(0, n));
  const Array<float> b = map(input, arange<Index>(n, 2 * Index{n}));
  double wanted_sum = 0;
  double wanted_dot = 0;
#pragma omp parallel for reduction(+ : wanted_sum, wanted_dot)
  for (Index i = 0; i < n; ++i) {
    wanted_sum += input(i);
    wanted_dot += input(i) * input(n + i);
  }

  float total = 0;
  compare({.name = "sum" + size,
           .work = bytes(n * sizeof(float)),
           .run = [&] { total = parallel_reduce(n, 0.0f, [=](Index i) { return a[i]; }); },
           .peers = {{peer, target, [&] { total = sum(a.data(), n); }}},
           .reset = [&] { total = NAN; },
           .check = [&] { return total == wanted_sum; }});
  compare({.name = "dot product" + size,
           .work = bytes(2 * sizeof(float) * n),
           .run = [&] { total = parallel_reduce(n, 0.0f, [=](Index i) { return a[i] * b[i]; }); },
           .peers = {{peer, target, [&] { total = dot(a.data(), b.data(), n); }}},
           .reset = [&] { total = NAN; },
           .check = [&] { return total == wanted_dot; }});

  const Index lowest = (n / 3) + 5;
  parallel_for(n, [=](Index i) { b[i] = i == lowest || i == 2 * lowest ? 0.5f : noise(i, 1); });
  Least found{};
  compare({.name = "least with its index" + size,
           .work = bytes(n * sizeof(float)),
           .run =
               [&] {
                 found = parallel_reduce(
                     n, Least{INFINITY, -1}, [=](Index i) { return Least{b[i], i}; },
                     [](Least x, Least y) { return y.value < x.value ? y : x; });
               },
           .peers = {{peer, target, [&] { found = least(b.data(), n); }}},
           .reset = [&] { found = {}; },
           .check = [&] { return found.value == 0.5f && found.index == lowest; }});
}

BENCH_GPU(parallel_reduce) {
  for (const int power : {20, 28})
    compare_at(power, "CUB", 0.97, nvcc::sum, nvcc::dot, nvcc::least);
}

BENCH_CPU(parallel_reduce) {
  for (const int power : {20, 26})
    compare_at(power, "OpenMP", 1, openmp::sum, openmp::dot, openmp::least);
}

}  // namespace
}  // namespace ingot::bench
