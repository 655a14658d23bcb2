#include <array>
#include <complex>
#include <cstdint>
#include <ranges>
#include <utility>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

constexpr std::array<Index, 8> sizes{0, 1, 31, 129, 4097, 70'001, (1 << 18) + 5, (1 << 20) + 77};

int pattern(Index i) { return static_cast<int>(i * 7919 % 1009) - 500; }

template <class T, class F, class Op = std::plus<>>
T by_loop(Index n, T total, F f, Op op = {}) {
  for (Index i = 0; i < n; ++i) total = op(total, f(i));
  return total;
}

/// The map x -> scale * x + offset. Composing these is associative, and does not commute.
using Affine = std::pair<std::uint32_t, std::uint32_t>;
constexpr auto affine = [](Index i) { return Affine((2 * i) + 1, i * i); };
constexpr auto then = [](Affine a, Affine b) {
  return Affine(a.first * b.first, (a.second * b.first) + b.second);
};

TEST(ParallelReduce, AddsUpEachIndexOnce) {
  for (const Index n : sizes) {
    const auto calls = zeros<int>(n);
    const auto total = parallel_reduce(n, 3, [=](int i) {
      calls[i] += 1;
      return 0.25 * pattern(i);
    });
    static_assert(std::is_same_v<decltype(total), const double>);
    EXPECT_EQ(total, by_loop(n, 3.0, [](Index i) { return 0.25 * pattern(i); })) << n;
    EXPECT_TRUE(calls.to_vector() == std::vector(n, 1)) << n;
  }
}

TEST(ParallelReduce, KeepsTheOrder) {
  for (const Index n : sizes) {
    EXPECT_EQ(parallel_reduce(n, Affine(3, 4), affine, then),
              by_loop(n, Affine(3, 4), affine, then));
  }
  const auto at = [](int a, int b, int c, int d) {
    return affine(((((((a + 2) * 7) + b - 1) * 11) + c) * 53) + d + 50);
  };
  EXPECT_EQ(
      parallel_reduce({.begin = {-2, 1, 0, -50}, .end = {3, 8, 11, 3}}, Affine(3, 4), at, then),
      by_loop(Index{5} * 7 * 11 * 53, Affine(3, 4), affine, then));
  const auto in_rows = [](Index row, Index col) { return affine((row * 1501) + col); };
  EXPECT_EQ(parallel_reduce({701, 1501}, Affine(3, 4), in_rows, then),
            by_loop(Index{701} * 1501, Affine(3, 4), affine, then));
}

// Without a GPU, this is the only test that runs its kernel.
TEST(ParallelReduce, TheKernelForGpusWorksOnEveryDevice) {
  const auto run = [](auto range, auto init, auto f, auto op) {
    const auto indices = detail::indices_of<decltype(f)>("test", {}, range);
    const Index length = Index{32} * 4 * 2;
    const fused::IndexPlan plan{global_queue(), true, length, ceil_div(indices.size(), length * 8),
                                4};
    using T = decltype(init);
    return fused::unpacked(
        fused::fold_indices<T>({}, plan, indices, f, fused::index_monoid<T>(init, op)));
  };
  const auto number = [](Index i) { return pattern(i); };
  for (const Index n : {1, 130, 2048, 23'001}) {
    const auto at = [=](Index row, Index col) { return affine((row * n) + col); };
    EXPECT_EQ(run(detail::Range<2>(3, n), Affine(3, 4), at, then),
              by_loop(3 * n, Affine(3, 4), affine, then));
    EXPECT_EQ(run(detail::Range<1>(n), 5, number, std::plus{}), by_loop(n, 5, number));
  }
}

TEST(ParallelReduce, RepeatsItsRoundingWhereverTheDataLies) {
  constexpr Index rows = 301;
  constexpr Index cols = 777;
  const auto term = [](Index i) { return 1.0f / static_cast<float>((i % 9973) + 1); };
  const auto total = [&](const Array<float>& a) {
    return parallel_reduce({rows, cols}, 0.0f, [=](Index r, Index c) { return a[(r * cols) + c]; });
  };
  const auto dense = to_device(tabulate(rows * cols, term));
  const auto spaced = to_device(tabulate(2 * rows * cols, [&](Index i) { return term(i / 2); }));
  const float first = total(dense);
  EXPECT_NEAR(first, by_loop(rows * cols, 0.0, term), 1e-4);
  finish_compiling();
  EXPECT_EQ(total(dense), first);
  EXPECT_EQ(total(spaced.slice(0, 1, spaced.size(), 2)), first);
}

TEST(ParallelReduce, TakesStructs) {
  constexpr Index n = 5000;
  using Bins = std::array<int, 5>;
  const auto bin = [](Index i) {
    Bins bins{};
    bins[i * i % 5] = 1;
    return bins;
  };
  const auto add = [](Bins a, const Bins& b) {
    for (std::size_t k = 0; k < a.size(); ++k) a[k] += b[k];
    return a;
  };
  EXPECT_EQ(parallel_reduce(n, Bins{9}, bin, add), by_loop(n, Bins{9}, bin, add));

  const auto wave = [](Index i) { return std::complex<double>(0.5 * pattern(i), pattern(i + 1)); };
  EXPECT_EQ(parallel_reduce(n, 1, wave), by_loop(n, std::complex(1.0), wave));

  // The first of equal minima wins, and the pair of integers does not truncate it.
  const auto indexed = [](Index i) { return std::pair(pattern(i + 3) + 0.5, i); };
  const auto lesser = [](const auto& a, const auto& b) { return b.first < a.first ? b : a; };
  EXPECT_EQ(parallel_reduce(n, std::pair(999, -1), indexed, lesser),
            (std::pair<double, Index>(-499.5, 1006)));
}

TEST(ParallelReduce, SignedSumsMustFitAndUnsignedOnesWrap) {
  const auto large = [](Index i) { return i < 4000 ? 1 << 30 : -(1 << 30); };
  EXPECT_EQ(parallel_reduce(8000, 7, large), 7);
  EXPECT_TRUE(throws<KernelException>([&] { parallel_reduce(2, 0, large); }, {"fit"}));
  const auto hash = [](Index i) { return static_cast<std::uint64_t>(i) * 0x9e3779b97f4a7c15U; };
  EXPECT_EQ(parallel_reduce(std::views::iota(0, 999), std::uint64_t{1}, hash),
            by_loop(999, std::uint64_t{1}, hash));
}

TEST(ParallelReduce, CountsPast32Bits) {
  constexpr Index n = (Index{1} << 32) + 1001;
  const auto index = [](Index i) { return static_cast<std::uint64_t>(i); };
  EXPECT_EQ(parallel_reduce(n, std::uint64_t{0}, index), std::uint64_t{n} * ((n - 1) / 2));
  EXPECT_TRUE(throws<LaunchError>([] { parallel_reduce(n, 0, [](int i) { return i; }); },
                                  {"parallel_reduce", "parameter 1", "Take an Index"}));
}

TEST(ParallelReduce, ThrowsAFailureAndGoesOn) {
  const auto a = full(2, 50'000);
  const auto element = [=](Index i) { return a[i]; };
  const Queue queue;
  const Launch config{.queue = queue, .options = {.name = "total"}};
  EXPECT_THROW(parallel_reduce({.begin = -1, .end = a.size()}, 0, element), KernelException);
  EXPECT_TRUE(throws<KernelException>([&] { parallel_reduce(config, a.size() + 1, 0, element); },
                                      {"'total'", "50000"}));
  EXPECT_EQ(parallel_reduce(config, a.size(), 0, element), 100'000);
  EXPECT_TRUE(queue.done());
  EXPECT_TRUE(throws<LaunchError>([&] { parallel_reduce(-1, 0, element); }, {"extent of -1"}));
  EXPECT_TRUE(throws<LaunchError>([&] { parallel_reduce({.groups = 2}, 1, 0, element); },
                                  {"parallel_reduce chooses its own groups"}));
}

TEST(ParallelReduce, RefusesAFunctionThatAsksAboutItsGroup) {
  EXPECT_TRUE(
      throws<CompileError>([] { parallel_reduce(64, 0, [](int i) { return simd_sum(i); }); },
                           {"parallel_reduce chooses its own groups"}));
}

}  // namespace
}  // namespace ingot::test
