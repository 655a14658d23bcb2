#include <stdexcept>

#include "tile/peers.hpp"
#include "tile/rows.hpp"
#include "tile/triton.hpp"
#include "tile_attention.hpp"
#include "tile_matmul.hpp"
#include "tile_vector_add.hpp"

namespace ingot::bench {
namespace {

BENCH_GPU(vector_add) {
  constexpr Index count = Index{1} << 27;
  const auto a = noise_array(count, 1);
  const auto b = noise_array(count, 2);
  const auto c = similar(a);
  compare(
      {.name = "tile vector add",
       .work = bytes(3 * count * sizeof(float)),
       .run = [&] { examples::vector_add(c.view(), a.view(), b.view()); },
       .peers = {{"float4 CUDA", 0.97, [&] { nvcc::add(c.data(), a.data(), b.data(), count); }}},
       .reset = [&] { spoil(c); },
       .check =
           [&] { return all_close(c, [](Index i) { return noise(i, 1) + noise(i, 2); }, 0.0F); }});
}

/// Every cell takes 64 additions, as the result of a product split 64 ways would.
template <class T>
void compare_additions(const std::string& type, void (*peer)(void*, unsigned, unsigned)) {
  constexpr Index cells = 1 << 20;
  constexpr Index count = 64 * cells;
  constexpr Index size = 4096;
  const Array<T> out(cells);
  const auto kernel = [](View<T> sums) {
    tile::atomic_store_add(sums, tile::block_index() % (cells / size), tile::full<size>(T{1}));
  };
  compare({.name = "atomic_store_add, " + type,
           .work = items(count),
           .run = [&] { tile::launch(count / size, kernel, out); },
           .peers = {{"atomicAdd", 1.5, [&] { peer(out.data(), cells, count); }}},
           .reset = [&] { out.fill(0); },
           .check = [&] { return all_close(out.to_vector(), [](Index) { return 64; }, 0); }});
}

BENCH_GPU(atomic_store_add) {
  compare_additions<float>("float", nvcc::count_floats);
  compare_additions<half>("half", nvcc::count_halves);
}

/// Ingot's side of a comparison with Triton.
struct Timed {
  std::string name;
  Work work;
  std::string python;
  double seconds;
};

/// The time of the fastest of `runs`, each of which must pass `check`.
template <class T, int N>
double best_seconds(const Array<T, N>& out, const std::vector<std::function<void()>>& runs,
                    const std::function<bool()>& check) {
  double best = INFINITY;
  for (const auto& run : runs) {
    spoil(out);
    run();
    if (!check()) throw std::runtime_error("wrong results from Ingot");
    best = std::min(best, seconds_like_triton(run));
  }
  return best;
}

std::string call(const std::string& function, std::initializer_list<Index> arguments) {
  std::string text = function + "(";
  for (const Index argument : arguments) text += std::to_string(argument) + ",";
  return text + ")";
}

template <Index width>
void time_rows(std::vector<Timed>& cases) {
  const Rows p(Index{1} << 27, width);
  std::vector<std::function<void()>> softmax;
  std::vector<std::function<void()>> layer_norm;
  // As Triton's warps are tuned.
  for (const Index share : {16, 32}) {
    const Launch config{.groups = p.rows, .threads = width / share};
    softmax.emplace_back([=, &p] { tile::launch<examples::softmax_row<width>>(config, p.y, p.x); });
    layer_norm.emplace_back([=, &p] {
      tile::launch<examples::layer_norm_row<width>>(config, p.y, p.moments(), p.x, p.weight,
                                                    p.bias);
    });
  }
  cases.push_back({p.name("softmax"), p.work(), call("softmax", {p.rows, width}),
                   best_seconds(p.y, softmax, [&] { return p.is_softmax(); })});
  cases.push_back({p.name("layer norm"), p.work(), call("layer_norm", {p.rows, width}),
                   best_seconds(p.y, layer_norm, [&] { return p.is_layer_norm(); })});
}

half centred(Index i, std::uint32_t seed, float scale) { return (noise(i, seed) - 1.5F) * scale; }

Array<half> centred_array(Index count, std::uint32_t seed, float scale) {
  const Array<half> array(count);
  parallel_for(count, [=](Index i) { array[i] = centred(i, seed, scale); });
  return array;
}

template <Index m, Index n, int stages>
std::function<void()> product(Array<half, 2> c, Array<half, 2> a, Array<half, 2> b) {
  return [=] {
    tile::launch<examples::multiply<m, n, 64, stages, half>>(c.size() / (m * n), c, a, b);
  };
}

Timed time_product(Index n) {
  const auto a = centred_array(n * n, 1, 1).reshape(n, n);
  const auto b = centred_array(n * n, 2, 1).reshape(n, n);
  const auto c = similar(a);
  // One element of every row, each in another column.
  const auto check = [&] {
    const Array<half> found(n);
    parallel_for(n, [=](Index i) { found[i] = c(i, i * 37 % n); });
    std::vector<double> expected(n);
#pragma omp parallel for
    for (Index i = 0; i < n; ++i) {
      for (Index k = 0; k < n; ++k) {
        expected[i] += double{centred((i * n) + k, 1, 1)} * centred((k * n) + (i * 37 % n), 2, 1);
      }
    }
    return all_close(found.to_vector(), [&](Index i) { return expected[i]; }, 2e-3);
  };
  return {"half product, " + std::to_string(n) + "^3", flops(2 * n * n * n), call("product", {n}),
          best_seconds(c, {product<128, 256, 4>(c, a, b), product<128, 128, 3>(c, a, b)}, check)};
}

template <Index depth>
std::vector<double> attended(Index row, Index positions) {
  const Index head = row / positions * positions * depth;
  std::vector<double> sums(depth);
  double total = 0;
  for (Index key = head; key < head + (positions * depth); key += depth) {
    double score = 0;
    for (Index d = 0; d < depth; ++d)
      score += double{centred((row * depth) + d, 1, 4)} * centred(key + d, 2, 4);
    const double weight = std::exp(score / std::sqrt(depth));
    total += weight;
    for (Index d = 0; d < depth; ++d) sums[d] += weight * centred(key + d, 3, 4);
  }
  for (double& sum : sums) sum /= total;
  return sums;
}

template <Index depth>
Timed time_attention() {
  constexpr Index heads = 4096 / depth;
  constexpr Index positions = 4096;
  const auto draw = [&](std::uint32_t seed) {
    return centred_array(heads * positions * depth, seed, 4).reshape(heads, positions, depth);
  };
  const auto q = draw(1);
  const auto k = draw(2);
  const auto v = draw(3);
  const auto out = similar(q);
  const auto with = [&]<Index m, Index n, int stages>() -> std::function<void()> {
    return [&] {
      tile::launch<examples::attention<m, n, depth, stages, half>>({positions / m, heads}, out, q,
                                                                   k, v);
    };
  };
  const auto check = [&] {
    bool right = true;
    for (Index row = (heads * positions) - 1; row >= 0 && right; row -= 9973) {
      const std::vector<double> expected = attended<depth>(row, positions);
      right = all_close(
          out.reshape(out.size()).slice(row * depth, (row + 1) * depth).to_vector(),
          [&](Index d) { return expected[d]; }, 1e-3);
    }
    return right;
  };
  return {"attention, 4096 by " + std::to_string(depth), flops(4 * positions * out.size()),
          call("attention", {heads, positions, depth}),
          best_seconds(
              out, {with.template operator()<128, 128, 3>(), with.template operator()<64, 64, 3>()},
              check)};
}

BENCH_GPU(triton) {
  std::vector<Timed> cases;
  time_rows<1024>(cases);
  time_rows<2048>(cases);
  time_rows<4096>(cases);
  time_rows<8192>(cases);
  time_rows<16384>(cases);
  const std::size_t row_cases = cases.size();
  cases.insert(cases.end(), {time_product(4096), time_product(8192), time_attention<64>(),
                             time_attention<128>()});

  std::vector<std::string> calls;
  calls.reserve(cases.size());
  for (const Timed& timed : cases) calls.push_back(timed.python);
  const auto theirs = triton_seconds(calls);
  if (!theirs) {
    skip("tiles beside Triton", "it needs a python3 with Triton and PyTorch for CUDA");
    return;
  }

  Row mean{"softmax and layer norm, mean", "Triton", 1, 1, "GB/s", Row::Goal::at_least, 1};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Timed& timed = cases[i];
    // The rows' target is for their geometric mean.
    const Row row{timed.name,
                  "Triton",
                  timed.work.amount / timed.seconds,
                  timed.work.amount / (*theirs)[i],
                  timed.work.unit,
                  Row::Goal::at_least,
                  i < row_cases ? 0 : 0.8};
    report(row);
    if (i >= row_cases) continue;
    mean.ours *= std::pow(row.ours, 1.0 / row_cases);
    mean.theirs *= std::pow(row.theirs, 1.0 / row_cases);
  }
  report(mean);
}

}  // namespace
}  // namespace ingot::bench
