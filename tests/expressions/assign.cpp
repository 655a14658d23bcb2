#include "samples.hpp"

namespace ingot::test {
namespace {

using std::vector;

template <class Out, class A, class B>
void check_random_layouts(std::uint64_t seed, int rounds) {
  Dice dice(seed);
  for (int round = 0; round < rounds; ++round) {
    const Shape<3> shape = dice.shape();
    Shape<3> narrow = shape;
    if (dice.below(2) == 0) narrow[dice.below(3)] = 1;
    const Sample<A> a(dice, shape);
    const Sample<B> b(dice, narrow);
    const Sample<Out> out(dice, shape);
    out.array.assign(a.array * 3 - b.array.view());
    const auto expected = tabulate(out.array.size(), [&](Index i) {
      return static_cast<Out>((a.host[i] * 3) - b.at(unravel(i, shape)));
    });
    ASSERT_EQ(out.array.to_vector(), expected) << "round " << round;
  }
}

TEST(Assign, AgreesWithLoopsOverRandomLayoutsAndTypes) {
  check_random_layouts<float, float, float>(1, 14);
  check_random_layouts<half, half, std::int8_t>(2, 6);
  check_random_layouts<double, std::int16_t, Index>(3, 4);
}

TEST(Assign, WritesEveryElementAndNoOtherAtAnyLengthAndOffset) {
  const auto source = arange(3000);
  for (const Index first : {0, 1}) {
    for (const Index size : {1, 3, 4, 1023, 1024, 1025, 2999}) {
      const auto out = zeros<int>(3001);
      out.slice(first, first + size).assign(source.slice(0, size) + 1);
      EXPECT_EQ(out.to_vector(), tabulate(3001, [&](Index i) {
                  return i >= first && i < first + size ? static_cast<int>(i - first + 1) : 0;
                }));
    }
  }
}

TEST(Assign, IsOneKernelWithNoTemporary) {
  const auto a = linspace(0.0f, 3.0f, 1000);
  const auto c = full(0.5f, 1000);
  const auto launched = capture_code([&] { c.assign(sin(c) * 2.0f + a); });
  EXPECT_EQ(launched.size(), 1U);
  EXPECT_NEAR(c.to_vector().back(), (std::sin(0.5f) * 2) + 3, 1e-6);
}

float halved(float x) { return x / 2; }

TEST(Expressions, MapTakesFunctionsAndLambdasAndKeepsItsArraysAlive) {
  const auto e = map(halved, to_device({2.0f, 4.0f})) + 1;
  const auto reuse = full(9.0f, 2);
  const Array<int> scaled =
      map([k = 10](float x, int y) { return (k * static_cast<int>(x)) + y; }, e, 5);
  EXPECT_EQ(scaled.to_vector(), (vector{25, 35}));
}

TEST(Expressions, CompareAndCombineMasks) {
  const auto a = to_device({0U, 1U, 2U, 3U});
  const auto mask = ((a > -1) & ~(a == 1)) ^ (a >= 3 || !a);
  static_assert(std::is_same_v<decltype(mask)::value_type, bool>);
  EXPECT_EQ(mask.to_vector(), (vector{false, false, true, false}));
  EXPECT_EQ((((a << 2) | 1) % 4 + (a >> 1) - -a).to_vector(), (vector{1U, 2U, 4U, 5U}));
}

TEST(Expressions, WhereComputesOnlyTheChosenSide) {
  const auto b = to_device({2, 0, -3});
  EXPECT_EQ(where(b != 0, 12 / b, 0.5).to_vector(), (vector{6.0, 0.5, -4.0}));
  EXPECT_TRUE(throws<KernelException>([&] { eval(12 / b); }, {"assign"}));
}

TEST(Expressions, KeepTheTypesOfTheScalarFunctions) {
  const auto h = to_device<half>({1, 4, 9});
  static_assert(std::is_same_v<decltype(sqrt(h) + 1)::value_type, half>);
  static_assert(std::is_same_v<decltype(isnan(h))::value_type, bool>);
  static_assert(std::is_same_v<decltype(abs(cast<int>(h)))::value_type, int>);
  static_assert(std::is_same_v<decltype(sin(1.0f)), float>);
  EXPECT_EQ((pow(2.0f, cast<float>(sqrt(h))) + fma(h, h, h)).to_vector(),
            (vector{4.f, 24.f, 98.f}));
}

TEST(Expressions, ClipPassesNanOn) {
  EXPECT_EQ(printed(clip(to_device({-infinity, 0.5f, nan, 7.0f}), 0, 1)), "[0, 0.5, nan, 1]");
}

TEST(Expressions, TakeGathersAndChecks) {
  const auto m = arange(6).reshape(2, 3);
  const auto picks = to_device({5, 0, 0, 3}).reshape(2, 2);
  EXPECT_EQ(printed(take(m, picks)), "[[5, 0],\n [0, 3]]");
  EXPECT_EQ(take(m, 1, to_device({2, 0})).to_vector(), (vector{5, 3}));
  EXPECT_TRUE(throws<KernelException>([&] { eval(take(m.slice(0, 1), picks)); }, {"3"}));
}

TEST(Assign, CompoundFormsBroadcast) {
  const auto m = zeros<int>(2, 3);
  m += to_device({1, 2, 3});
  m.view() *= to_device({1, 10}).expand_dims(1);
  m.select(1, 0) -= 1;
  EXPECT_EQ(m.to_vector(), (vector{0, 2, 3, 9, 20, 30}));
}

TEST(Assign, ReadsOverlappingInputsFirst) {
  const auto m = full(-1, 3, 3);
  m *= m.with_view(View(m.data(), Shape<1>{3}, Shape<1>{4}));
  EXPECT_EQ(m.to_vector(), vector(9, 1));

  constexpr int n = 100'000;
  const auto a = arange(n);
  a.slice(1, n).assign(a.slice(0, n - 1));
  EXPECT_EQ(a.to_vector(),
            tabulate(n, [](Index i) { return std::max(static_cast<int>(i) - 1, 0); }));

  const auto b = arange(n);
  b.assign(map([=](int i) { return b[n - 1 - i]; }, arange(n)));
  EXPECT_EQ(b.to_vector(), tabulate(n, [](Index i) { return n - 1 - static_cast<int>(i); }));

  const auto square = arange(130 * 130).reshape(130, 130);
  square.assign(square.transpose());
  EXPECT_EQ(square.to_vector(), tabulate(130 * 130, [](Index i) {
              return static_cast<int>((i % 130 * 130) + (i / 130));
            }));
}

TEST(Assign, HandlesEmptyAndRankZeroArrays) {
  EXPECT_EQ(eval(zeros<int>(0, 3).transpose()).extents(), (Shape<2>{3, 0}));
  const auto one = full(4);
  one += 1;
  EXPECT_EQ(one.to_vector(), vector{5});
}

TEST(Assign, RefusesShapesBeforeWriting) {
  const auto m = ones<int>(2, 3);
  EXPECT_TRUE(throws<Error>([&] { m += arange(4); }, {"2 x 3 with 4"}));
  EXPECT_TRUE(throws<Error>([&] { m.assign(ones<int>(3, 3)); }, {"3 x 3 to 2 x 3"}));
  const View repeated(m.data(), Shape<2>{2, 3}, Shape<2>{0, 1});
  EXPECT_TRUE(throws<Error>([&] { assign(repeated, m); }, {"repeats its elements"}));
  EXPECT_EQ(m.to_vector(), vector(6, 1));
}

TEST(Views, NameTheSameMemory) {
  const auto a = arange(10);
  EXPECT_EQ(a.slice(0, 1, 8, 3).to_vector(), (vector{1, 4, 7}));
  EXPECT_EQ(a.slice(0, 8, 2, -3).to_vector(), (vector{8, 5}));
  EXPECT_EQ(a.slice(0, 0).flip().size(), 0);
  EXPECT_EQ(a.slice(0, 2).broadcast(2, 2).to_vector(), (vector{0, 1, 0, 1}));
  EXPECT_EQ(a.reshape(1, 2, 5).permute(-1, 0, 1).strides(), (Shape<3>{1, 10, 5}));
  a.reshape(2, 5).transpose().select(0, 4).fill(0);
  EXPECT_EQ(a.to_vector(), (vector{0, 1, 2, 3, 0, 5, 6, 7, 8, 0}));
}

TEST(Views, RefuseWhatDoesNotFit) {
  const Array<int, 2> m(2, 3);
  EXPECT_TRUE(throws<Error>([&] { (void)m.slice(1, 0, 3, 0); }, {"steps of 0"}));
  EXPECT_TRUE(throws<Error>([&] { (void)m.slice(1, 3, 0, -1); }, {"extent of 3"}));
  EXPECT_TRUE(throws<Error>([&] { (void)m.permute(1, -1); }, {"2 x 3", "twice"}));
  EXPECT_TRUE(throws<Error>([&] { (void)m.select(0, 2); }, {"2"}));
  EXPECT_TRUE(throws<Error>([&] { (void)m.expand_dims(3); }, {"3"}));
  EXPECT_TRUE(throws<Error>([&] { (void)m.broadcast(2, 6); }, {"2 x 3 to 2 x 6"}));
  EXPECT_TRUE(throws<Error>([&] { (void)m.broadcast(-1, 2, 3); }, {"negative"}));
  EXPECT_TRUE(throws<Error>([&] { (void)m.broadcast(Index{1} << 62U, 2, 3); }, {"overflows"}));
}

TEST(Ranges, GiveWhatNumpyGives) {
  EXPECT_EQ(arange(5, -2, -3).to_vector(), (vector{5, 2, -1}));
  EXPECT_EQ(arange(3, 1).size(), 0);
  EXPECT_EQ(arange(1, 1.35, 0.1).size(), 4);
  EXPECT_EQ(linspace(0, 1, 5).to_vector(), (vector{0.0, 0.25, 0.5, 0.75, 1.0}));
  EXPECT_EQ(linspace(0.1, 0.3, 50).to_vector().back(), 0.3);
  EXPECT_EQ(linspace(2, 3, 1).to_vector(), vector{2.0});
  EXPECT_TRUE(throws<Error>([] { arange(0, 5, 0); }, {"step"}));
  EXPECT_TRUE(throws<Error>([] { arange(0, 1e300, 1); }, {"2^63"}));
  EXPECT_TRUE(throws<Error>([] { linspace(0, 1, -1); }, {"negative"}));
}

TEST(Large, RowsOutnumberTheGroupsOfOneLaunch) {
  const Array<std::uint8_t, 2> m(70'000, 260);
  m.assign(arange(70'000).expand_dims(1) + arange(260));
  EXPECT_EQ(m.select(0, 69'999).to_vector().back(), (69'999 + 259) % 256);
}

TEST(Large, NoIndexWrapsAt32Bits) {
  if (device().memory().free < std::size_t{24} << 30U) GTEST_SKIP() << "needs 24 GiB free";
  const Array<std::uint8_t> a(4'500'000'000);
  a.assign(1);
  a.slice(a.size() - 1, a.size()).fill(9);
  EXPECT_EQ(argmax(a), a.size() - 1);
  EXPECT_EQ(sum(a), 4'500'000'008U);
  const auto last = a.slice(1'500'000'000, a.size()).reshape(50'000, 60'000);
  EXPECT_EQ(argmax(eval(last.transpose()).reshape(last.size())), last.size() - 1);
}

}  // namespace
}  // namespace ingot::test
