// Signs, widths and rounding in functions that order, sum or count.

#include <cmath>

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

TEST(Numbers, ARangeOfRealsNeverReachesItsEnd) {
  for (int tenths = -40; tenths <= 40; ++tenths) {
    const float sign = tenths < 0 ? -1 : 1;
    const float last = static_cast<float>(tenths) / 10;
    const vector<float> values = arange(0.0f, last, sign * 0.1f).to_vector();
    ASSERT_EQ(std::ssize(values), abs(tenths));
    if (tenths != 0) ASSERT_LT(sign * values.back(), sign * last);
  }
  EXPECT_EQ(arange(1.0, 1.3, 0.1).size(), 3);
  const vector<half> halves = arange<half>(4096).to_vector();
  EXPECT_EQ(halves.size(), 4096U);
  EXPECT_EQ(halves.back(), half(4094));
}

TEST(Numbers, ARangeHoldsItsValuesOrThrows) {
  EXPECT_EQ(arange(-2, std::size_t{1}).to_vector(), (vector<Index>{-2, -1, 0}));
  EXPECT_EQ(arange(1U, -2, -1).to_vector(), (vector<Index>{1, 0, -1}));
  EXPECT_EQ(arange(all_ones, all_ones - 2, -1).to_vector(), (vector{all_ones, all_ones - 1}));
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
