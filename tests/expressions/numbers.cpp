// Signs, widths and rounding in functions that order, sum or count.

#include <algorithm>
#include <cfenv>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "samples.hpp"

namespace ingot::test {
namespace {

using std::vector;

constexpr Index most = std::numeric_limits<Index>::max();
constexpr std::uint64_t all_ones = ~std::uint64_t{0};

TEST(Numbers, SignedAndUnsignedAreOrderedByValue) {
  const auto counts = to_device({0U, 5U, ~0U});
  const auto signs = to_device({-2, 7, -1});
  EXPECT_EQ(max(counts, signs).to_vector(), (vector{0U, 7U, ~0U}));
  EXPECT_EQ(min(counts, signs).to_vector(), (vector{-2, 5, -1}));
  EXPECT_EQ(clip(counts, -1, 1).to_vector(), (vector{0, 1, 1}));
  EXPECT_EQ(min(signs, all_ones).to_vector(), (vector<Index>{-2, 7, -1}));
  EXPECT_EQ(count(signs < all_ones), 3);
  EXPECT_EQ(count(signs >= counts), 1);
  EXPECT_EQ(dot(counts, signs), 35 - Index{~0U});
}

TEST(Numbers, ASumOfIntegersIsExactOrFails) {
  const auto fails = [](auto action) { return throws<KernelException>(action, {"does not fit"}); };
  const auto terms =
      to_device(tabulate(20'001, [](Index i) { return i <= 10'000 ? most : -most; }));
  EXPECT_EQ(sum(terms), most);
  EXPECT_EQ(sum(to_device({-most, Index{-1}})), -most - 1);
  EXPECT_TRUE(fails([&] { sum(terms.slice(0, 20'000)); }));
  EXPECT_TRUE(fails([] { sum(full(all_ones, 2, 3), 0); }));

  const auto large = full(2'000'000'000, 3);
  EXPECT_TRUE(fails([&] { reduce(large, 0, std::plus()); }));
  EXPECT_EQ(reduce(large.slice(0, 2), -2'000'000'000, std::plus()), 2'000'000'000);
  EXPECT_TRUE(fails([&] { dot(large, large); }));
  const auto product = [](Index a, Index b) { return dot(full(a, 1), full(b, 1)); };
  EXPECT_EQ(product((most / 2) + 1, -2), -most - 1);
  EXPECT_TRUE(fails([&] { product((most / 2) + 1, 2); }));
  EXPECT_TRUE(fails([&] { product(most, most); }));
}

TEST(Numbers, AReductionLosesNothingToItsStart) {
  EXPECT_EQ(reduce(full(0.5f, 5), 1, std::plus()), 3.5f);
  EXPECT_EQ(reduce(ones<half>(100'000), 0, std::plus()), 100'000.0f);
  EXPECT_EQ(reduce(to_device({-0.5, 0.25}), 0, Maximum{}), 0.25);
  const auto wide = to_device({all_ones, std::uint64_t{3}});
  EXPECT_EQ(reduce(wide, 7, Minimum{}), 3);
  EXPECT_TRUE(throws<KernelException>([&] { reduce(wide, 7, Maximum{}); }, {"does not fit"}));
}

TEST(Numbers, SumsOf128BitsAreExactOrFail) {
  using detail::Int128;
  const auto fails = [](auto action) { return throws<KernelException>(action, {"does not fit"}); };
  constexpr Int128 large = Int128{1} << 126;
  const auto terms = to_device({large, large, -large, Int128{-1}});
  EXPECT_TRUE(sum(terms) == large - 1);
  EXPECT_TRUE(dot(terms, to_device({1, 0, 0, 5})) == large - 5);
  EXPECT_TRUE(reduce(full(most, 4), large, std::plus()) == large + (Int128{most} * 4));
  EXPECT_TRUE(fails([&] { sum(terms.slice(0, 2)); }));
  EXPECT_TRUE(fails([&] { dot(terms, to_device({4, 0, 0, 0})); }));
  EXPECT_TRUE(fails([&] { inclusive_scan(terms); }));
  EXPECT_TRUE(fails([] { exclusive_scan(full(~detail::Uint128{0}, 2), 1); }));
  EXPECT_TRUE(arange<Int128>(-1, 1).to_vector() == (vector<Int128>{-1, 0}));
}

TEST(Numbers, EveryStdPlusIsAddition) {
  const auto large = full(2'000'000'000, 3);
  // NOLINTBEGIN(modernize-use-transparent-functors)
  EXPECT_EQ(reduce(large, Index{0}, std::plus<int>()), 6'000'000'000);
  EXPECT_EQ(exclusive_scan(large, Index{0}, std::plus<int>()).to_vector().back(), 4'000'000'000);
  // NOLINTEND(modernize-use-transparent-functors)
  EXPECT_TRUE(
      throws<KernelException>([&] { reduce(large > 0, false, std::plus()); }, {"does not fit"}));
}

TEST(Numbers, AnOperationGetsTheTypeOfTheElementsOrTheStart) {
  const auto divisor = [](auto a, auto b) {
    static_assert(std::is_same_v<decltype(a), std::size_t>);
    return std::gcd(a, b);
  };
  const auto sizes = to_device<std::size_t>({12, 18});
  EXPECT_EQ(reduce(sizes, 0, divisor), 6);
  EXPECT_TRUE(throws<Error>([&] { reduce(sizes, -1, divisor); }, {"start", "does not fit"}));
  EXPECT_EQ(reduce(sizes, -1, std::ranges::max), 18);
  EXPECT_EQ(reduce(to_device({-3, 2}), 0U, std::ranges::max), 2U);
}

TEST(Numbers, ALinspaceHoldsItsEndsOrThrows) {
  EXPECT_TRUE(throws<Error>([] { linspace<std::uint8_t>(0, 300, 4); }, {"cannot hold 300"}));
  EXPECT_TRUE(throws<Error>([] { linspace<int>(0, 1e10, 3); }, {"cannot hold"}));
  EXPECT_TRUE(throws<Error>([] { linspace<half>(0, 1e5, 3); }, {"cannot hold"}));
  EXPECT_EQ(linspace(-DBL_MAX, DBL_MAX, 3).to_vector(), (vector{-DBL_MAX, 0.0, DBL_MAX}));
  EXPECT_EQ(linspace<Index>(1, most, 3).to_vector(), (vector<Index>{1, (most / 2) + 1, most}));
}

TEST(Numbers, ARangeOfRealsNeverReachesItsEnd) {
  for (int tenths = -40; tenths <= 40; ++tenths) {
    const float sign = tenths < 0 ? -1 : 1;
    const float last = static_cast<float>(tenths) / 10;
    const vector<float> values = arange(0.0f, last, sign * 0.1f).to_vector();
    ASSERT_EQ(std::ssize(values), abs(tenths));
    if (tenths != 0) ASSERT_LT(sign * values.back(), sign * last);
  }
  EXPECT_EQ(arange(1.0, 1.3, 0.1).size(), 3);
  EXPECT_EQ(arange<int>(-2.0, 0.0, 0.5).to_vector(), (vector{-2, -1, -1, -1}));
  std::fesetround(FE_DOWNWARD);
  const Index rounded_down = arange(0.0f, 0.3f, 0.1f).size();
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(rounded_down, 3);
  const vector<half> halves = arange<half>(4096).to_vector();
  EXPECT_EQ(halves.size(), 4096U);
  EXPECT_EQ(halves.back(), half(4094));
}

TEST(Numbers, ARangeHoldsItsValuesOrThrows) {
  EXPECT_EQ(arange(-2, std::size_t{1}).to_vector(), (vector<Index>{-2, -1, 0}));
  EXPECT_EQ(arange(1U, -2, -1).to_vector(), (vector<Index>{1, 0, -1}));
  EXPECT_EQ(arange(all_ones, all_ones - 2, -1).to_vector(), (vector{all_ones, all_ones - 1}));
  constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;
  EXPECT_EQ(arange(0, all_ones, top_bit).to_vector(), (vector<std::uint64_t>{0, top_bit}));
  EXPECT_EQ(arange(-1e308, 1.5e308, 1e308).to_vector(), (vector{-1e308, 0.0, 1e308}));
  EXPECT_TRUE(throws<Error>([] { arange(0.0, 1.0, double{INFINITY}); }, {"infinite"}));
  EXPECT_EQ(arange<std::uint8_t>(256).to_vector().back(), 255);
  EXPECT_TRUE(throws<Error>([] { arange<std::uint8_t>(257); }, {"cannot hold 256"}));
  EXPECT_TRUE(throws<Error>([] { arange<unsigned>(-1, 1); }, {"cannot hold -1"}));
  EXPECT_TRUE(throws<Error>([] { arange<half>(70'000); }, {"cannot hold 69999"}));
}

TEST(Numbers, HaveAbsOfUnsignedAndExp10) {
  EXPECT_EQ(abs(to_device({0U, ~0U})).to_vector(), (vector{0U, ~0U}));
  EXPECT_DOUBLE_EQ(exp10(to_device({-2})).to_vector()[0], 0.01);
  EXPECT_FLOAT_EQ(exp10(to_device({0.5f})).to_vector()[0], std::sqrt(10.0f));
  EXPECT_EQ(exp10(to_device({half(3)})).to_vector(), vector{half(1000)});
}

}  // namespace
}  // namespace ingot::test
