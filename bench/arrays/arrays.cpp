// Expressions, reductions and scans. Inputs are a known function of the index, in quarters, so that
// sums are exact in any order and the host can check results without a copy of the inputs.

#include "arrays/peers.hpp"
#include "arrays/pytorch.hpp"
#include "harness/bench.hpp"

namespace ingot::bench {
namespace {

/// From -1 to 1, and positive for half of the indices, in no pattern.
float input(Index i) {
  const std::uint64_t mixed = static_cast<std::uint64_t>(i) * 0x9e3779b97f4a7c15U;
  const auto eighth = static_cast<int>(((mixed ^ (mixed >> 29U)) * 0xbf58476d1ce4e5b9U) >> 61U);
  return 0.25f * static_cast<float>(eighth < 4 ? eighth - 4 : eighth - 3);
}

/// The sum of `count` inputs that lie `step` apart.
float total_of(Index first, Index count, Index step = 1) {
  double total = 0;
#pragma omp parallel for reduction(+ : total) if (count > 100'000)
  for (Index i = 0; i < count; ++i) total += input(first + (i * step));
  return static_cast<float>(total);
}

/// Checks up to `samples` evenly spread elements, the last among them.
template <class T>
bool matches(const Array<T>& array, const auto& expected, Index samples = 1 << 20) {
  const Index last = array.size() - 1;
  const Index step = (array.size() / samples) | 1;
  return all_close(
      array.slice(0, last, -1, -step).to_vector(),
      [&](Index i) { return expected(last - (i * step)); }, 1e-6);
}

struct Matrix {
  std::string name;
  Index rows;
  Index columns;
};

struct Problem {
  Index size = on_gpu() ? 1 << 28 : 1 << 26;
  Index side = on_gpu() ? 1 << 14 : 1 << 13;
  Array<float> a = inputs(0);
  Array<float> b = inputs(size);
  Array<float> out = similar(a);

  [[nodiscard]] Array<float> inputs(Index offset) const {
    return map(input, arange(offset, offset + size));
  }
  [[nodiscard]] Work passes(int arrays) const { return bytes(arrays * size * sizeof(float)); }
  [[nodiscard]] std::vector<Matrix> matrices() const {
    return {{"tall", size / 16, 16}, {"wide", 16, size / 16}, {"square", side, side}};
  }

  [[nodiscard]] Case writing_out(const char* name, int arrays, std::function<void()> run,
                                 auto expected, std::vector<Peer> peers) const {
    return {.name = name,
            .work = passes(arrays),
            .run = std::move(run),
            .peers = std::move(peers),
            .reset = [this] { spoil(out); },
            .check = [=, this] { return matches(out, expected); }};
  }

  [[nodiscard]] Case add(std::vector<Peer> peers) const {
    return writing_out(
        "a + b", 3, [this] { out.assign(a + b); },
        [this](Index i) { return input(i) + input(size + i); }, std::move(peers));
  }

  [[nodiscard]] Case product_plus_sine(std::vector<Peer> peers) const {
    return writing_out(
        "a * b + sin(a)", 3, [this] { out.assign(a * b + sin(a)); },
        [this](Index i) { return (input(i) * input(size + i)) + sin(input(i)); }, std::move(peers));
  }

  [[nodiscard]] Case transpose(std::vector<Peer> peers) const {
    return writing_out(
        "transposed copy", 2,
        [this] { out.reshape(side, side).assign(a.reshape(side, side).transpose()); },
        [this](Index i) { return input((i % side * side) + (i / side)); }, std::move(peers));
  }

  /// Leaves its results in `sums`, as its peers must.
  [[nodiscard]] Case sum_axis(const Matrix& m, int axis, Array<float>& sums) const {
    const auto expected = [=](Index i) {
      return axis == 0 ? total_of(i, m.rows, m.columns) : total_of(i * m.columns, m.columns);
    };
    return {.name = "sum, " + m.name + ", axis " + std::to_string(axis),
            .work = passes(1),
            .run = [=, this, &sums] { sums = sum(a.reshape(m.rows, m.columns), axis); },
            .reset = [&sums] { spoil(sums); },
            .check = [=, &sums] { return matches(sums, expected, 8); }};
  }
};

std::string at_size(const char* name, int power) { return name + (", 2^" + std::to_string(power)); }

BENCH_GPU(expressions) {
  const Problem p;
  compare(p.add({{"nvcc, float4", 0.97,
                  [&] { nvcc::add_floats(p.out.data(), p.a.data(), p.b.data(), p.size); }}}));
  compare(p.transpose({{"cudaMemcpy", 0.85, [&] { nvcc::copy(p.out.data(), p.a.data(), p.size); },
                        [&] { return matches(p.out, input); }}}));

  const Array<half> a = cast<half>(p.a);
  const Array<half> b = cast<half>(p.b);
  const Array<half> out = similar(a);
  compare(
      {.name = "a + b, half",
       .work = bytes(3 * p.size * sizeof(half)),
       .run = [&] { out.assign(a + b); },
       .peers = {{"nvcc, 8 halves", 0.97,
                  [&] { nvcc::add_halves(out.data(), a.data(), b.data(), p.size); }}},
       .reset = [&] { spoil(out); },
       .check =
           [&] { return matches(out, [&](Index i) { return input(i) + input(p.size + i); }); }});
}

BENCH_GPU(sum) {
  const Problem p;
  for (const int power : {20, 28}) {
    const int size = 1 << power;
    const Array<float> a = p.a.slice(0, size);
    const float expected = total_of(0, size);
    float total = 0;
    compare({.name = at_size("sum to the host", power),
             .work = bytes(size * sizeof(float)),
             .run = [&] { total = sum(a); },
             .peers = {{"CUB", 0.97, [&] { total = nvcc::sum(a.data(), size); }}},
             .reset = [&] { total = NAN; },
             .check = [&] { return total == expected; }});
    Array<float, 0> queued;
    compare({.name = at_size("sum, queued", power),
             .work = bytes(size * sizeof(float)),
             .run = [&] { queued = sum(a, 0); },
             .peers = {{"CUB", 0.97, [&] { nvcc::sum(queued.data(), a.data(), size); }}},
             .reset = [&] { spoil(queued); },
             .check = [&] { return queued.to_vector()[0] == expected; }});
  }
}

BENCH_GPU(scan) {
  const Problem p;
  for (const int power : {20, 28}) {
    const int size = 1 << power;
    const Array<float> a = p.a.slice(0, size);
    Array<float> out;
    compare({.name = at_size("scan", power),
             .work = bytes(2 * sizeof(float) * size),
             .run = [&] { out = inclusive_scan(a); },
             .peers = {{"CUB", 0.95, [&] { nvcc::inclusive_sum(out.data(), a.data(), size); }}},
             .reset = [&] { spoil(out); },
             .check = [&] { return matches(out, [](Index i) { return total_of(0, i + 1); }, 4); }});

    std::vector<float> kept;
    for (Index i = 0; i < size; ++i) {
      if (input(i) > 0) kept.push_back(input(i));
    }
    const auto cub = [&] {
      out = p.out.slice(0, nvcc::copy_positive(p.out.data(), a.data(), size));
    };
    compare({.name = at_size("copy_if", power),
             .work = bytes(sizeof(float) * (size + kept.size())),
             .run = [&] { out = copy_if(a, [](float x) { return x > 0; }); },
             .peers = {{"CUB", 0.9, cub}},
             .reset = [&] { spoil(out); },
             .check =
                 [&] {
                   return out.size() == std::ssize(kept) &&
                          matches(out, [&](Index i) { return kept[i]; });
                 }});
  }
}

BENCH_GPU(pytorch) {
  const Problem p;
  std::vector<TorchCase> cases;
  const auto add = [&](const Case& work, double target, const std::string& python) {
    cases.push_back({work.name, work.work, target, work.run, work.check, python});
  };
  add(p.product_plus_sine({}), 2.3, "a * b + torch.sin(a)");
  Array<float> sums;
  for (const Matrix& m : p.matrices()) {
    for (const int axis : {0, 1}) {
      add(p.sum_axis(m, axis, sums), 0.95,
          "a.view(" + std::to_string(m.rows) + ", -1).sum(" + std::to_string(axis) + ")");
    }
  }
  compare_with_pytorch(cases, p.size);
}

template <class... Arguments>
std::vector<Peer> both(auto with_eigen, auto with_openmp, Arguments... arguments) {
  return {{"Eigen", 0.95, [=] { with_eigen(arguments...); }},
          {"OpenMP", 0.95, [=] { with_openmp(arguments...); }}};
}

BENCH_CPU(expressions) {
  const Problem p;
  float* out = p.out.data();
  compare(p.add(both(eigen::add, openmp::add, out, p.a.data(), p.b.data(), p.size)));
  compare(p.product_plus_sine(both(eigen::product_plus_sine, openmp::product_plus_sine, out,
                                   p.a.data(), p.b.data(), p.size)));
  compare(p.transpose(both(eigen::transpose, openmp::transpose, out, p.a.data(), p.side)));
}

BENCH_CPU(sum) {
  const Problem p;
  const float expected = total_of(0, p.size);
  float total = 0;
  compare({.name = "sum",
           .work = p.passes(1),
           .run = [&] { total = sum(p.a); },
           .peers = {{"Eigen", 0.95, [&] { total = eigen::sum(p.a.data(), p.size); }},
                     {"OpenMP", 0.95, [&] { total = openmp::sum(p.a.data(), p.size); }}},
           .reset = [&] { total = NAN; },
           .check = [&] { return total == expected; }});

  Array<float> sums;
  for (const Matrix& m : p.matrices()) {
    for (const int axis : {0, 1}) {
      Case work = p.sum_axis(m, axis, sums);
      work.peers =
          both([&] { eigen::sum_axis(sums.data(), p.a.data(), m.rows, m.columns, axis); },
               [&] { openmp::sum_axis(sums.data(), p.a.data(), m.rows, m.columns, axis); });
      compare(work);
    }
  }
}

}  // namespace
}  // namespace ingot::bench
