// Ranges that Ingot maps onto the device's own, beside loops that are shifted or flattened by hand.

#include "harness/bench.hpp"

namespace ingot::bench {
namespace {

constexpr double level = 0.97;

BENCH(shifted_range) {
  const int side = on_gpu() ? 8192 : 512;
  const Array<float> flat = noise_array(Index{side} * side, 1);
  const Array<float> results = similar(flat);
  const auto in = flat.reshape(side, side);
  const auto out = results.reshape(side, side);
  const auto blur = [=](int i, int j) {
    out(i, j) = in(i - 1, j) + in(i + 1, j) + in(i, j - 1) + in(i, j + 1);
  };
  const auto expected = [=](Index k) {
    if (k < side || k / side == side - 1 || k % side == 0 || k % side == side - 1) return 0.0f;
    return noise(k - side, 1) + noise(k + side, 1) + noise(k - 1, 1) + noise(k + 1, 1);
  };
  const auto by_hand = [&] {
    parallel_for({side - 2, side - 2}, [=](int i, int j) { blur(i + 1, j + 1); });
  };
  compare({.name = "stencil over the interior",
           .work = bytes(2 * sizeof(float) * flat.size()),
           .run = [&] { parallel_for({.begin = {1, 1}, .end = {side - 1, side - 1}}, blur); },
           .peers = {{"shifted by hand", level, by_hand}},
           .reset = [&] { results.fill(0); },
           .check = [&] { return all_close(results, expected, 0.0f); }});
}

BENCH(six_dimensions) {
  const Shape<6> shape =
      on_gpu() ? Shape<6>{12, 12, 12, 12, 24, 128} : Shape<6>{3, 4, 5, 6, 12, 64};
  const Array<float, 6> out(shape);
  const Array<float> flat = noise_array(out.size(), 1);
  const auto in = flat.reshape(shape);
  const auto twice = [=](Index a, Index b, Index c, Index d, Index e, Index f) {
    out(a, b, c, d, e, f) = 2 * in(a, b, c, d, e, f);
  };
  const auto by_hand = [&] {
    parallel_for({out.size() / shape[4] / shape[5], shape[4], shape[5]},
                 [=](Index rest, Index e, Index f) {
                   const Index d = rest % shape[3];
                   const Index c = (rest /= shape[3]) % shape[2];
                   const Index b = (rest /= shape[2]) % shape[1];
                   twice(rest / shape[1], b, c, d, e, f);
                 });
  };
  compare({.name = "six dimensions",
           .work = bytes(2 * sizeof(float) * flat.size()),
           .run = [&] { parallel_for(shape, twice); },
           .peers = {{"flattened by hand", level, by_hand}},
           .reset = [&] { spoil(out); },
           .check =
               [&] {
                 return all_close(
                     out.reshape(out.size()), [](Index k) { return 2 * noise(k, 1); }, 0.0f);
               }});
}

}  // namespace
}  // namespace ingot::bench
