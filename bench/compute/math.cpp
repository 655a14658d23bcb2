// The C library's functions over an array.

#include "harness/bench.hpp"

namespace ingot::bench {
namespace {

constexpr Index count = 1 << 22;
constexpr double most_ulp = 4;

/// `f` takes a float or a double.
void measure(const char* name, auto f) {
  const std::vector<float> host = random_floats(count, -10, 10, 5);
  const Array<float> in = to_device(host);
  const Array<float> out = similar(in);

  const auto run = [&](const Launch& config) {
    parallel_for(config, count, [=](Index i) { out[i] = f(in[i]); });
  };
  const auto openmp = [f, to = out.data(), from = in.data()] {
#pragma omp parallel for schedule(static)
    for (Index i = 0; i < count; ++i) to[i] = f(from[i]);
  };
  const auto check = [&] {
    const std::vector<float> found = out.to_vector();
    bool right = true;
    for (Index i = 0; i < count; ++i) {
      const double exact = f(double{host[i]});
      right &= abs(found[i] - exact) <= most_ulp * ldexp(1.0, ilogb(exact) - 23);
    }
    return right;
  };
  compare({.name = name,
           .work = items(count),
           .launch = run,
           .peers = {{"OpenMP", 3, openmp}},
           .reset = [&] { spoil(out); },
           .check = check});
}

BENCH_CPU(sin) {
  measure("sin", [](auto x) { return sin(x); });
}

BENCH_CPU(exp) {
  measure("exp", [](auto x) { return exp(x); });
}

}  // namespace
}  // namespace ingot::bench
