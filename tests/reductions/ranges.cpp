// `parallel_for` in more than three dimensions, and over ranges that do not start at 0.

#include <cstdint>
#include <limits>
#include <ranges>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

TEST(Bounds, GiveEachIndexOnce) {
  const auto visits = zeros<int>(1000);
  const auto visit = [=](int i) { visits[i + 500] += 1; };
  std::vector<int> expected(1000);
  for (const auto& [begin, end] : {std::pair{-500, 500}, {-300, -7}, {1, 2}, {4, 4}, {9, -9}}) {
    parallel_for({.begin = begin, .end = end}, visit);
    for (int i = begin; i < end; ++i) ++expected[i + 500];
  }
  parallel_for({.end = 3U}, visit);
  parallel_for(std::views::iota(-2, 2), visit);
  parallel_for({.submit = true}, std::views::iota(std::size_t{7}, std::size_t{9}), visit);
  for (const int i : {0, 1, 2, -2, -1, 0, 1, 7, 8}) ++expected[i + 500];
  EXPECT_EQ(visits.to_vector(), expected);
}

TEST(Bounds, ReachBothEndsOfAnIndex) {
  using Limits = std::numeric_limits<Index>;
  const Array<Index> seen(40);
  for (const Index begin : {Limits::min(), Limits::max() - 40}) {
    parallel_for(
        {.begin = begin, .end = begin + 40},
        [](Index i, View<Index> out, Index first) { out[i - first] = i; }, seen, begin);
    EXPECT_EQ(seen.to_vector(), tabulate(40, [&](Index k) { return begin + k; }));
  }
}

TEST(Bounds, LeaveTheBorderOfAGridAlone) {
  const auto grid = zeros<Index>(5 * 70).reshape(5, 70);
  parallel_for({.begin = {1, 2}, .end = {4, std::size_t{69}}},
               [=](auto row, auto col) { grid(row, col) = (100 * row) + col; });
  EXPECT_EQ(grid.to_vector(), tabulate(grid.size(), [](Index k) {
              const Index row = k / 70;
              const Index col = k % 70;
              return row >= 1 && row < 4 && col >= 2 && col < 69 ? (100 * row) + col : 0;
            }));
}

TEST(Bounds, KeepTheChecksOfSubscripts) {
  const auto a = zeros<int>(100);
  EXPECT_TRUE(throws<KernelException>(
      [&] { parallel_for({.begin = -1, .end = 100}, [=](Index i) { a[i] = 1; }); },
      {"-1", "lambda at ranges.cpp"}));
  EXPECT_EQ(a.to_vector(), std::vector(100, 1));
}

TEST(Bounds, MustFitTheParameters) {
  const auto seen = zeros<int>(256);
  const auto narrow = [=](std::int8_t i) { seen[i + 128] = +i; };
  parallel_for({.begin = -128, .end = 128}, narrow);
  EXPECT_EQ(seen.to_vector(), tabulate(256, [](Index k) { return static_cast<int>(k - 128); }));
  EXPECT_TRUE(throws<LaunchError>([&] { parallel_for({.begin = 120, .end = 129}, narrow); },
                                  {"from 120 to 128", "parameter 1", "-128 to 127"}));
  EXPECT_TRUE(throws<LaunchError>([&] { parallel_for({.begin = -129, .end = 0}, narrow); },
                                  {"from -129 to -1"}));
  const auto natural = [](Index /*row*/, std::size_t /*col*/) {};
  EXPECT_TRUE(
      throws<LaunchError>([&] { parallel_for({.begin = {-1, -1}, .end = {1, 1}}, natural); },
                          {"parameter 2", "from 0 to"}));
  EXPECT_TRUE(throws<LaunchError>(
      [&] { parallel_for({.begin = {INT64_MIN, 0}, .end = {1, 1}}, natural); }, {"more indices"}));
  EXPECT_TRUE(throws<LaunchError>(
      [&] { parallel_for({.threads = 8}, {.begin = 1, .end = 2}, narrow); }, {"its own groups"}));
}

TEST(Dimensions, FourRunInRowMajorOrder) {
  const auto number = [](Index a, Index b, Index c, Index d, View<Index, 4> out) {
    out(a, b, c, d) += (((((a * out.extent(1)) + b) * out.extent(2)) + c) * out.extent(3)) + d;
  };
  for (const Shape<4>& shape : {Shape<4>{3, 7, 4, 37}, {5, 1, 33, 1}, {2, 0, 2, 2}, {2, 2, 2, 0}}) {
    const Array<Index, 4> out(shape);
    out.fill(0);
    parallel_for(shape, number, out);
    EXPECT_EQ(out.to_vector(), tabulate(out.size(), [](Index k) { return k; }));
  }
  const Array<Index, 4> out(1, 1, 1, 1);
  EXPECT_TRUE(throws<LaunchError>([&] { parallel_for({1, -2, -3, 1}, number, out); }, {"of -2"}));
  constexpr Index huge = 1 << 16;
  EXPECT_TRUE(throws<LaunchError>([&] { parallel_for({huge, huge, huge, huge}, number, out); },
                                  {"more indices than the limit"}));
}

TEST(Dimensions, SixMayStartAnywhere) {
  const Array<int, 6> out(2, 3, 5, 2, 3, 9);
  parallel_for({.begin = {-1, 0, 1, 2, -3, 0}, .end = {1, 3, 6, 4, 0, 9}},
               [=](int a, int b, int c, int d, int e, int f) {
                 out(a + 1, b, c - 1, d - 2, e + 3, f) =
                     (a * 100'000) + (b * 10'000) + (c * 1000) + (d * 100) + (e * 10) + f;
               });
  EXPECT_EQ(out.to_vector(), tabulate(out.size(), [](Index k) {
              return static_cast<int>((((k / 810) - 1) * 100'000) + (k / 270 % 3 * 10'000) +
                                      (((k / 54 % 5) + 1) * 1000) + (((k / 27 % 2) + 2) * 100) +
                                      (((k / 9 % 3) - 3) * 10) + (k % 9));
            }));
}

TEST(Dimensions, AreToldApartInRangesTooLargeToRun) {
  for (const Index extent : {Index{1}, Index{2}, Index{3}, Index{7}, Index{641}, Index{INT32_MAX},
                             Index{1} << 31, (Index{1} << 40) + 1, (Index{1} << 62) - 1}) {
    const auto indices = detail::indices_of<void (*)(Index)>("test", {}, detail::Range<1>(extent));
    for (const Index most : {Index{INT32_MAX}, Index{INT64_MAX}}) {
      const bool narrow = most == INT32_MAX && extent <= most;
      const Index multiple = most / extent * extent;
      for (const Index number : {Index{0}, most, multiple, std::max<Index>(multiple - 1, 0)})
        EXPECT_EQ(indices.divisors[0].quotient(number, narrow), number / extent) << extent;
    }
  }
}

}  // namespace
}  // namespace ingot::test
