// Loops whose length a program learns only at run time. Ingot compiles the length in; its peers,
// which are compiled ahead of time, cannot. Only the mean of the three has to reach the target.

#include <algorithm>
#include <cmath>

#include "harness/bench.hpp"
#include "specialize/peers.hpp"

namespace ingot::bench {
namespace {

constexpr double target = 1.5;

/// Keeps the host's compiler from specialising the peers.
int at_run_time(int value) {
  const volatile int hidden = value;
  return hidden;
}

/// What a tuned CPU program does instead: the short loop goes outside, so that the long one
/// vectorises.
constexpr const char* interchanged = "OpenMP, loops interchanged";

double measure(const std::string& name, Work work, const Array<float>& out,
               const std::function<void(Launch)>& ours, const std::function<void()>& theirs,
               const std::function<float(Index)>& expected,
               const std::function<void()>& rewritten = {}) {
  std::vector<Peer> peers{{on_gpu() ? "nvcc" : "OpenMP", 1, theirs}};
  if (rewritten && !on_gpu()) peers.push_back({interchanged, 1, rewritten});
  return compare({.name = name,
                  .work = work,
                  .launch = ours,
                  .peers = peers,
                  .reset = [&] { spoil(out); },
                  .check = [&] { return all_close(out, expected, 1e-5f); }})
      .front();
}

void convolve(Index row, Index column, View<float, 2> out, View<const float, 2> in,
              View<const float, 2> weights, int radius) {
  const int width = 2 * radius + 1;
  float sum = 0;
  for (int y = 0; y < width; ++y) {
    for (int x = 0; x < width; ++x) sum += weights(y, x) * in(row + y, column + x);
  }
  out(row, column) = sum;
}

inline float convolved(const float* in, const float* weights, int side, int radius, int row,
                       int column) {
  const int width = 2 * radius + 1;
  const int pitch = side + 2 * radius;
  float sum = 0;
  for (int y = 0; y < width; ++y) {
    for (int x = 0; x < width; ++x)
      sum += weights[y * width + x] * in[(row + y) * pitch + column + x];
  }
  return sum;
}

void convolve_openmp(float* __restrict out, const float* __restrict in,
                     const float* __restrict weights, int side, int radius) {
#pragma omp parallel for schedule(static) firstprivate(out, in, weights, side, radius)
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      out[row * side + column] = convolved(in, weights, side, radius, row, column);
    }
  }
}

void convolve_interchanged(float* __restrict out, const float* __restrict in,
                           const float* __restrict weights, Index side, Index radius) {
  const Index width = 2 * radius + 1;
#pragma omp parallel for schedule(static) firstprivate(out, in, weights, side, radius, width)
  for (Index row = 0; row < side; ++row) {
    float* sums = out + row * side;
    std::fill_n(sums, side, 0.0f);
    for (Index tap = 0; tap < width * width; ++tap) {
      const float* from = in + (row + tap / width) * (side + 2 * radius) + tap % width;
      const float weight = weights[tap];
#pragma omp simd
      for (Index column = 0; column < side; ++column) sums[column] += weight * from[column];
    }
  }
}

double convolution(decltype(convolve_openmp) peer) {
  const int side = on_gpu() ? 4096 : 2048;
  const int radius = at_run_time(2);
  const int width = 2 * radius + 1;
  const int pitch = side + 2 * radius;
  const std::vector<float> image = random_floats(pitch * pitch, 0, 1, 1);
  const std::vector<float> taps = random_floats(width * width, 0, 1, 2);
  const auto in = to_device(image).reshape(pitch, pitch);
  const auto weights = to_device(taps).reshape(width, width);
  const Array<float, 2> out(side, side);
  return measure(
      "convolution, radius 2", items(out.size()), out.reshape(out.size()),
      [&](const Launch& config) {
        parallel_for(config, {side, side}, convolve, out, in, weights, specialize(radius));
      },
      [&] { peer(out.data(), in.data(), weights.data(), side, radius); },
      [&](Index i) {
        return convolved(image.data(), taps.data(), side, radius, i / side, i % side);
      },
      [&] { convolve_interchanged(out.data(), in.data(), weights.data(), side, radius); });
}

/// Element `i` of a batch of products of `n` x `n` matrices.
template <class Matrices>
float product_element(const Matrices& a, const Matrices& b, unsigned n, unsigned i) {
  const unsigned row = i - i % n;
  const unsigned column = i - i % (n * n) + i % n;
  float sum = 0;
  for (unsigned k = 0; k < n; ++k) sum += a[row + k] * b[column + k * n];
  return sum;
}

void multiply_element(Index i, View<float> c, View<const float> a, View<const float> b, int n) {
  c[i] = product_element(a, b, n, i);
}

/// The CPU's form, which has no division.
template <class Out, class In>
void multiply_matrix(Index matrix, Out c, In a, In b, Index n) {
  const Index first = matrix * n * n;
  for (Index row = 0; row < n; ++row) {
    for (Index column = 0; column < n; ++column) {
      float sum = 0;
      for (Index k = 0; k < n; ++k) sum += a[first + row * n + k] * b[first + k * n + column];
      c[first + row * n + column] = sum;
    }
  }
}

void multiply_openmp(float* __restrict c, const float* __restrict a, const float* __restrict b,
                     int count, int n) {
#pragma omp parallel for schedule(static) firstprivate(c, a, b, n)
  for (int matrix = 0; matrix < count; ++matrix) multiply_matrix(matrix, c, a, b, n);
}

double products(decltype(multiply_openmp) peer) {
  const int count = on_gpu() ? 1 << 21 : 1 << 19;
  const int n = at_run_time(3);
  const std::vector<float> left = random_floats(count * n * n, 0, 1, 3);
  const std::vector<float> right = random_floats(count * n * n, 0, 1, 4);
  const auto a = to_device(left);
  const auto b = to_device(right);
  const auto c = similar(a);
  const auto ours = [&](const Launch& config) {
    if (on_gpu()) {
      parallel_for(config, c.size(), multiply_element, c, a, b, specialize(n));
    } else {
      parallel_for(config, count, multiply_matrix<View<float>, View<const float>>, c, a, b,
                   specialize(n));
    }
  };
  return measure(
      "3 x 3 matrix products", items(count), c, ours,
      [&] { peer(c.data(), a.data(), b.data(), count, n); },
      [&](Index i) { return product_element(left, right, n, i); });
}

template <class Coefficients>
float horner(const Coefficients& coefficients, int degree, float x) {
  float sum = coefficients[degree];
  for (int k = degree - 1; k >= 0; --k) sum = sum * x + coefficients[k];
  return sum;
}

void evaluate(Index i, View<float> y, View<const float> x, View<const float> coefficients,
              int degree) {
  y[i] = horner(coefficients, degree, x[i]);
}

void polynomial_openmp(float* __restrict y, const float* __restrict x,
                       const float* __restrict coefficients, int count, int degree) {
#pragma omp parallel for schedule(static) firstprivate(y, x, coefficients, degree)
  for (int i = 0; i < count; ++i) y[i] = horner(coefficients, degree, x[i]);
}

void polynomial_interchanged(float* __restrict y, const float* __restrict x,
                             const float* __restrict coefficients, int count, int degree) {
  constexpr int chunk = 128;  // Fits the registers, and divides `count`.
#pragma omp parallel for schedule(static) firstprivate(y, x, coefficients, degree)
  for (Index first = 0; first < count; first += chunk) {
    std::array<float, chunk> sums;
    sums.fill(coefficients[degree]);
    for (int k = degree - 1; k >= 0; --k) {
#pragma omp simd
      for (int i = 0; i < chunk; ++i) sums[i] = sums[i] * x[first + i] + coefficients[k];
    }
    std::copy(sums.begin(), sums.end(), y + first);
  }
}

double polynomial(decltype(polynomial_openmp) peer) {
  const int count = on_gpu() ? 1 << 25 : 1 << 23;
  const int degree = at_run_time(12);
  const std::vector<float> points = random_floats(count, 0, 1, 5);
  const std::vector<float> terms = random_floats(degree + 1, 0, 1, 6);
  const auto x = to_device(points);
  const auto coefficients = to_device(terms);
  const auto y = similar(x);
  return measure(
      "polynomial of degree 12", items(count), y,
      [&](const Launch& config) {
        parallel_for(config, count, evaluate, y, x, coefficients, specialize(degree));
      },
      [&] { peer(y.data(), x.data(), coefficients.data(), count, degree); },
      [&](Index i) { return horner(terms, degree, points[i]); },
      [&] { polynomial_interchanged(y.data(), x.data(), coefficients.data(), count, degree); });
}

void report_mean(const char* peer, const std::array<double, 3>& ratios) {
  report({"specialize, geometric mean", peer, std::cbrt(ratios[0] * ratios[1] * ratios[2]), 1, "x",
          Row::Goal::at_least, target});
}

BENCH_CPU(specialize) {
  report_mean("OpenMP", {convolution(convolve_openmp), products(multiply_openmp),
                         polynomial(polynomial_openmp)});
}

BENCH_GPU(specialize) {
  report_mean("nvcc", {convolution(nvcc::convolve), products(nvcc::multiply),
                       polynomial(nvcc::polynomial)});
}

}  // namespace
}  // namespace ingot::bench
