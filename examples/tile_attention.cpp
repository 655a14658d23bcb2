// Fused attention: two matrix products and a softmax in one kernel.

#include "tile_attention.hpp"

#include "tile_check.hpp"

using namespace examples;

namespace {

constexpr Index heads = 2;
constexpr Index positions = 200;
constexpr Index depth = 64;

void attend_on_host(double* out, const half* query, const half* keys, const half* values) {
  double total = 0;
  for (Index j = 0; j < positions; ++j) {
    double score = 0;
    for (Index d = 0; d < depth; ++d) score += double{query[d]} * keys[(j * depth) + d];
    const double weight = exp(score / sqrt(double{depth}));
    total += weight;
    for (Index d = 0; d < depth; ++d) out[d] += weight * values[(j * depth) + d];
  }
  for (Index d = 0; d < depth; ++d) out[d] /= total;
}

}  // namespace

int main() {
  const auto draw = [] { return eval(cast<half>(randn<float>(heads, positions, depth))); };
  const auto q = draw();
  const auto k = draw();
  const auto v = draw();
  const auto out = similar(q);
  tile::launch<attention<128, 64, depth, 2, half>>({ceil_div(positions, 128), heads}, out, q, k, v);

  const std::vector<half> qs = q.to_vector();
  const std::vector<half> ks = k.to_vector();
  const std::vector<half> vs = v.to_vector();
  std::vector<double> expected(qs.size());
  for (Index row = 0; row < heads * positions; ++row) {
    const Index head = row / positions * positions * depth;
    attend_on_host(&expected[row * depth], &qs[row * depth], &ks[head], &vs[head]);
  }
  return agrees("attention", out.to_vector(), expected, 2e-3) ? 0 : 1;
}
