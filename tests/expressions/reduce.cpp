#include "samples.hpp"

namespace ingot::test {
namespace {

using std::vector;

/// Folds the elements that share the axes not in `reduced`, in row-major order.
template <class T, class State, class Step>
vector<State> fold(const Sample<T>& sample, std::initializer_list<Index> reduced, State init,
                   Step step) {
  Shape<3> kept = sample.extents;
  for (const Index axis : reduced) kept[axis] = 1;
  vector<State> states(kept[0] * kept[1] * kept[2], init);
  for (Index i = 0; i < sample.array.size(); ++i) {
    const Shape<3> at = unravel(i, sample.extents);
    Index flat = 0;
    for (int d = 0; d < 3; ++d) flat = (flat * kept[d]) + (at[d] % kept[d]);
    states[flat] = step(states[flat], sample.host[i]);
  }
  return states;
}

template <class T, class Total>
void check_random_sums(std::uint64_t seed, int rounds) {
  Dice dice(seed);
  const auto add = [](Total total, T value) { return total + value; };
  for (int round = 0; round < rounds; ++round) {
    SCOPED_TRACE(round);
    const Sample<T> x(dice, dice.shape());
    const Index axis = dice.below(3);
    const Index other = (axis + 1) % 3;
    ASSERT_EQ(sum(x.array), fold(x, {0, 1, 2}, Total{}, add)[0]);
    ASSERT_EQ(sum(x.array, axis).to_vector(), fold(x, {axis}, Total{}, add));
    ASSERT_EQ(sum(x.array, {other, axis - 3}).to_vector(), fold(x, {axis, other}, Total{}, add));
  }
}

TEST(Reduce, SumsAgreeWithLoopsOverRandomLayoutsAndTypes) {
  check_random_sums<float, float>(1, 8);
  check_random_sums<std::int8_t, Index>(2, 3);
}

TEST(Reduce, KeepsTheOrderForACallersOperator) {
  Dice dice(3);
  const auto step = [](Affine state, int value) { return compose(state, Affine(value)); };
  for (int round = 0; round < 5; ++round) {
    SCOPED_TRACE(round);
    const Sample<int> x(dice, round == 0 ? Shape<3>{3, 2, 20'001} : dice.shape());
    const Index axis = dice.below(3);
    ASSERT_EQ(reduce(x.array, Affine(5), compose), fold(x, {0, 1, 2}, Affine(5), step)[0]);
    ASSERT_EQ(reduce(x.array, Affine(5), compose, axis).to_vector(),
              fold(x, {axis}, Affine(5), step));
  }
}

TEST(Reduce, ArgmaxFindsTheFirstOfTies) {
  struct Best {
    float value = -infinity;
    Index index = 0;
    Index seen = 0;
  };
  const auto step = [](Best best, float value) {
    return value > best.value ? Best{value, best.seen, best.seen + 1}
                              : Best{best.value, best.index, best.seen + 1};
  };
  Dice dice(4);
  for (int round = 0; round < 4; ++round) {
    const Sample<float> x(dice, dice.shape());
    const Index axis = dice.below(3);
    const vector<Best> best = fold(x, {axis}, Best{}, step);
    ASSERT_EQ(argmax(x.array), fold(x, {0, 1, 2}, Best{}, step)[0].index);
    ASSERT_EQ(argmax(x.array, axis).to_vector(),
              tabulate(std::ssize(best), [&](Index i) { return best[i].index; }));
  }
}

TEST(Reduce, SumsTallAndWideMatricesInSeveralPasses) {
  for (const Shape<3>& shape : {Shape<3>{1, 20'011, 12}, {1, 3, 70'001}, {2, 601, 1100}}) {
    Dice dice(5);
    Sample<float> x(dice, shape);
    x.array = to_device(x.array);
    for (const Index axis : {1, 2}) {
      EXPECT_EQ(sum(x.array, axis).to_vector(), fold(x, {axis}, 0.0f, std::plus()));
    }
  }
}

TEST(Reduce, GivesTheNamedResults) {
  const auto a = to_device({3, -1, 0, -1, 4});
  EXPECT_EQ(prod(a + 2), 60);
  EXPECT_EQ(minimum(a), -1);
  EXPECT_EQ(argmin(a), 1);
  EXPECT_EQ(mean(a), 1.0);
  EXPECT_EQ(count(a), 4);
  EXPECT_TRUE(any(a));
  EXPECT_FALSE(all(a));
  EXPECT_EQ(dot(a * 100'000, a * 100'000), 270'000'000'000);
  EXPECT_EQ(sum(a, 0).to_vector(), vector<Index>{5});
  EXPECT_EQ(sum(full(7)), 7);
}

TEST(Reduce, NanWinsWhereverItLies) {
  constexpr Index n = 10'000;
  for (const Index at : {Index{0}, Index{1}, Index{4097}, n - 1}) {
    const auto a = full(infinity, n);
    a.slice(at, at + 1).fill(nan);
    a.slice(n - 1, n).fill(nan);
    EXPECT_TRUE(isnan(maximum(a)));
    EXPECT_EQ(argmax(a), at);
  }
  EXPECT_EQ(maximum(full(-infinity, n)), -infinity);
  EXPECT_EQ(argmax(full(-infinity, n)), 0);
  EXPECT_FALSE(signbit(sum(full(-0.0f, n))));
}

TEST(Reduce, OfNothingGivesTheIdentityOrThrows) {
  const Array<float> none(0);
  EXPECT_EQ(sum(-none), 0);
  EXPECT_TRUE(isnan(mean(none)));
  EXPECT_TRUE(all(Array<int>(0)));
  EXPECT_EQ(reduce(Array<int, 3>(2, 0, 2), Affine(5), compose), Affine(5));
  const Array<float, 3> flat(2, 0, 3);
  EXPECT_EQ(sum(flat, 1).to_vector(), vector(6, 0.0f));
  EXPECT_EQ(argmax(flat, 0).extents(), (Shape<2>{0, 3}));
  EXPECT_TRUE(throws<Error>([&] { maximum(none); }, {"maximum", "empty"}));
  EXPECT_TRUE(throws<Error>([&] { argmax(flat, 1); }, {"argmax", "2 x 0 x 3"}));
}

TEST(Reduce, RefusesBadAxesAndShapes) {
  const Array<float, 3> x(2, 3, 4);
  EXPECT_TRUE(throws<Error>([&] { sum(x, 3); }, {"sum", "axis 3", "2 x 3 x 4"}));
  EXPECT_TRUE(throws<Error>([&] { sum(x, -4); }, {"axis -4"}));
  EXPECT_TRUE(throws<Error>([&] { sum(x, {0, -3}); }, {"twice"}));
  const Array<int> a(3);
  EXPECT_TRUE(throws<Error>([&] { dot(a * 1, a.slice(0, 1) * 1); }, {"3 and 1"}));
}

TEST(Reduce, ThrowsWhenItsKernelFails) {
  EXPECT_THROW(sum(1 / to_device({1, 0})), KernelException);
  const auto divisors = ones<int>(1'000'000);
  for (const Index at : {0, 500'000, 999'999}) {
    divisors.slice(at, at + 1).fill(0);
    EXPECT_THROW(sum(1 / divisors), KernelException);
    divisors.fill(1);
    EXPECT_EQ(sum(1 / divisors), 1'000'000);
  }
}

TEST(Reduce, SeesNewInputsAtEachRunOfACommandBuffer) {
  const auto a = zeros<float>(1 << 20);
  Array<float, 0> total;
  CommandBuffer commands;
  commands.encode([&] { total = sum(a, 0); });
  for (const float value : {1.0f, 2.0f, 3.0f}) {
    a.fill(value);
    commands.commit();
    EXPECT_EQ(total.to_vector()[0], value * (1 << 20));
  }
}

TEST(Reduce, SumsAreAccurateAndRepeat) {
  EXPECT_EQ(sum(ones<half>(100'000)), 100'000.0f);
  constexpr Index n = 1 << 23;
  const auto tenths = full(0.1f, n);
  EXPECT_NEAR(sum(tenths) / n, 0.1f, 1e-7);
  EXPECT_NEAR(sum(tenths.reshape(1, n / 4, 4), 1).to_vector()[3] * 4 / n, 0.1f, 1e-7);

  const auto noise = randn<float>(n);
  const auto shifted = Array<float>(n + 1).slice(1, n + 1);
  copy(noise, shifted);
  for (int run = 0; run < 3; ++run) EXPECT_EQ(sum(noise), sum(shifted));
}

}  // namespace
}  // namespace ingot::test
