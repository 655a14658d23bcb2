// Matrix products against the vendors' BLAS, on random operands.

#include "harness/bench.hpp"
#include "matrices/peers.hpp"
#include "tiled_matmul.hpp"

namespace ingot::bench {
namespace {

template <class T>
T element(Index i, std::uint32_t seed) {
  return static_cast<T>((2 * noise(i, seed)) - 3);
}

template <class T>
struct Operands {
  Product shape;
  Array<T, 3> a = filled(shape.m, shape.k, 1);
  Array<T, 3> b = shape.b_transposed ? filled(shape.n, shape.k, 2).permute(0, 2, 1)
                                     : filled(shape.k, shape.n, 2);
  Array<T, 3> c{shape.batches, shape.m, shape.n};

  [[nodiscard]] Array<T, 3> filled(Index rows, Index columns, std::uint32_t seed) const {
    const Array<T> flat(shape.batches * rows * columns);
    parallel_for(flat.size(), [=](Index i) { flat[i] = element<T>(i, seed); });
    return flat.reshape(shape.batches, rows, columns);
  }

  /// Every element must have been written, and 500 of them are recomputed in `double`.
  [[nodiscard]] bool is_right() const {
    const Array<T> flat = c.reshape(c.size());
    const auto unwritten = zeros<int>(1);
    parallel_for(flat.size(), [=](Index i) {
      if (flat[i] != flat[i]) atomic(unwritten[0]) += 1;
    });
    constexpr Index count = 500;
    const auto place = [size = c.size()](Index i) { return (size - 1) * i / (count - 1); };
    const Array<T> samples(count);
    parallel_for(count, [=](Index i) { samples[i] = flat[place(i)]; });
    const auto expected = [&](Index i) {
      const Index column = place(i) % shape.n;
      const Index row = place(i) / shape.n;
      const Index right = (row / shape.m * b.stride(0)) + (column * b.stride(2));
      double sum = 0;
      for (Index k = 0; k < shape.k; ++k) {
        sum +=
            double{element<T>((row * shape.k) + k, 1)} * element<T>(right + (k * b.stride(1)), 2);
      }
      return sum;
    };
    // cuBLAS may round the sums of a split depth to 16 bits.
    const double tolerance = static_cast<double>(std::numeric_limits<T>::epsilon()) *
                             (is_float16<T> ? 1 + (sqrt(shape.k) / 4) : shape.k);
    return unwritten.to_vector()[0] == 0 && all_close(samples.to_vector(), expected, tolerance);
  }

  double measure(const std::string& name, const Peer& peer,
                 const std::function<void()>& run) const {
    return compare({.name = name,
                    .work = flops(2.0 * static_cast<double>(c.size()) * shape.k),
                    .run = run,
                    .peers = {peer},
                    .reset = [&] { spoil(c); },
                    .check = [&] { return is_right(); }})
        .front();
  }

  double measure(const std::string& type, const Peer& peer) const {
    std::string name =
        type + " " + (shape.batches > 1 ? std::to_string(shape.batches) + " of " : "");
    name += std::to_string(shape.m) + "x" + std::to_string(shape.n) + "x" + std::to_string(shape.k);
    return measure(name + (shape.b_transposed ? " T" : ""), peer, [&] { matmul(c, a, b); });
  }

  [[nodiscard]] Peer cublas(double target) const {
    return {"cuBLAS", target,
            [this] { nvcc::cublas(shape, panels::element_of<T>(), c.data(), a.data(), b.data()); }};
  }
};

template <class T>
double against_cublas(const char* type, const Product& shape, double target) {
  const Operands<T> operands{shape};
  return operands.measure(type, operands.cublas(target));
}

BENCH_GPU(square) {
  for (const int size : {4096, 8192}) {
    against_cublas<bfloat16>("bfloat16", {size, size, size}, 0.85);
    against_cublas<half>("half", {size, size, size}, 0.85);
  }
  against_cublas<float>("float", {4096, 4096, 4096}, 0.92);
}

BENCH_GPU(wide_elements) {
  against_cublas<double>("double", {4096, 4096, 4096}, 0.92);
  against_cublas<float>("float", {16384, 1, 16384}, 0);
  against_cublas<float>("float", {1, 16384, 16384}, 0);
  against_cublas<double>("double", {8192, 1, 8192}, 0);
}

BENCH_GPU(shapes) {
  struct Awkward {
    Product product;
    double target = no_target;
  };
  const Awkward shapes[] = {{{4095, 4097, 4093}},         {{1000, 1000, 1000}, 0.92},
                            {{16, 8192, 8192, 1, true}},  {{8192, 1, 8192}},
                            {{16384, 64, 4096}},          {{256, 256, 65536}},
                            {{8192, 8192, 256}, 0.92},    {{512, 512, 512, 64}},
                            {{1024, 1024, 64, 96, true}}, {{32, 32, 32, 16384}}};
  double logarithms = 0;
  for (const auto& [product, target] : shapes) {
    logarithms += log(against_cublas<half>("half", product, target));
  }
  report({"odd, thin and batched: geometric mean", "cuBLAS", exp(logarithms / std::size(shapes)), 1,
          "x", Row::Goal::at_least, 0.7});
}

BENCH_GPU(example) {
  const Operands<half> x{{4096, 4096, 4096}};
  x.measure("Matmul2D example, half 4096", x.cublas(0.6),
            [&] { example::tiled_matmul(x.c.select(0, 0), x.a.select(0, 0), x.b.select(0, 0)); });
}

template <class T>
void against_openblas(const char* type, const std::string& peer) {
  const Operands<T> x{{2048, 2048, 2048}};
  x.measure(type,
            {peer, 0.8, [&] { openblas::multiply(x.shape, x.c.data(), x.a.data(), x.b.data()); }});
}

BENCH_CPU(square) {
  const std::string peer = openblas::load(static_cast<int>(device().limits().cores));
  if (peer.empty()) {
    skip("matmul", "OpenBLAS is not installed");
    return;
  }
  against_openblas<float>("float", peer);
  against_openblas<double>("double", peer);
}

}  // namespace
}  // namespace ingot::bench
