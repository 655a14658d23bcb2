// Metal source against the same kernels in C++. Metal has fast math and no bounds checks, so the
// C++ is compiled that way too.

#include <span>

#include "harness/bench.hpp"
#include "metal/kernels.hpp"

namespace ingot::bench {
namespace {

/// Both sides write `out`, from the same arguments.
template <auto kernel, class T, class... Args>
void measure(const char* name, Work work, const Launch& config, const std::function<bool()>& check,
             const Array<T>& out, const Args&... args) {
  const LibraryFunction function = Library::from_metal(kernels::metal_source).function(name);
  Launch tuned = config;
  tuned.options = {.fastmath = true, .bounds_checks = false};
  compare({.name = name,
           .work = work,
           .run = [&] { call(function, config, out, args...); },
           .peers = {{"Ingot C++", 0.95, [&] { launch<kernel>(tuned, out, args...); }}},
           .reset = [&] { out.fill(0); },
           .check = check});
}

BENCH(vadd) {
  const unsigned n = on_gpu() ? 1U << 28U : 1U << 26U;
  const Array<float> c(n);
  const auto expected = [](Index i) { return noise(i, 1) + noise(i, 2); };
  measure<kernels::vadd>(
      "vadd", bytes(12.0 * n), {.groups = n / 256, .threads = 256},
      [&] { return all_close(c, expected, 1e-6f); }, c, noise_array(n, 1), noise_array(n, 2), n);
}

BENCH(softmax) {
  const unsigned width = 1024;
  const Index rows = on_gpu() ? 1 << 15 : 1 << 12;
  const Array<float> out(rows * width);
  std::vector<float> sums(rows);
  for (Index i = 0; i < out.size(); ++i) sums[i / width] += exp(noise(i, 1));
  const auto expected = [&](Index i) { return exp(noise(i, 1)) / sums[i / width]; };
  measure<kernels::softmax>(
      "softmax", items(out.size()), {.groups = rows, .threads = 32},
      [&] { return all_close(out, expected, 1e-8f); }, out, noise_array(out.size(), 1), width);
}

BENCH(product) {
  const unsigned n = on_gpu() ? 2048 : 1024;
  const Array<float> c(Index{n} * n);
  const auto check = [&] {
    const std::vector<float> found = c.to_vector();
    std::vector<float> sample;
    constexpr Index step = 997;
    for (Index at = 0; at < c.size(); at += step) sample.push_back(found[at]);
    return all_close(
        sample,
        [&](Index i) {
          double sum = 0;
          for (unsigned k = 0; k < n; ++k)
            sum += double{noise((i * step / n * n) + k, 1)} *
                   noise((Index{k} * n) + (i * step % n), 2);
          return sum;
        },
        1e-5);
  };
  measure<kernels::product>("product", flops(2.0 * n * n * n),
                            {.groups = {n / 32, n / 32}, .threads = {32, 32}}, check, c,
                            noise_array(c.size(), 1), noise_array(c.size(), 2), n);
}

BENCH(potential) {
  const unsigned n = 4096;
  const Index points = on_gpu() ? 1 << 18 : 1 << 13;
  std::vector<kernels::Body> bodies;
  bodies.reserve(points);
  for (Index i = 0; i < points; ++i)
    bodies.push_back({noise(i, 1), noise(i, 2), noise(i, 3), noise(i, 4)});
  const Array<float> out(points);
  const auto expected = [&](Index i) {
    double sum = 0;
    for (const kernels::Body& other : std::span(bodies).first(n)) {
      const double apart =
          std::hypot(other.x - bodies[i].x, other.y - bodies[i].y, other.z - bodies[i].z);
      sum += other.mass / sqrt((apart * apart) + 0.01);
    }
    return sum;
  };
  measure<kernels::potential>(
      "potential", items(points * n), {.groups = points / 256, .threads = 256},
      [&] { return all_close(out.slice(0, 1024).to_vector(), expected, 1e-4); }, out,
      to_device(bodies), n);
}

BENCH(histogram) {
  const unsigned n = on_gpu() ? 1U << 27U : 1U << 24U;
  std::vector<unsigned> expected(256);
  for (unsigned i = 0; i < n; ++i) ++expected[kernels::bin_of(noise(i, 1))];
  const Array<unsigned> bins(256);
  measure<kernels::histogram>(
      "histogram", items(n), {.groups = 4096, .threads = 256},
      [&] { return bins.to_vector() == expected; }, bins, noise_array(n, 1), n);
}

}  // namespace
}  // namespace ingot::bench
