#include <numeric>

#include "samples.hpp"

namespace ingot::test {
namespace {

using std::vector;

/// Around the edges of a GPU's tiles and its tree of them, and of a CPU's chunks.
constexpr Index sizes[] = {0, 1, 33, 8193, 16'383, 16'384, 16'385, (32 * 16'384) + 1, 600'000};

vector<int> random_ints(Index size) {
  Dice dice(static_cast<std::uint64_t>(size));
  return tabulate(size, [&](Index) { return static_cast<int>(dice.below(19) - 9); });
}

TEST(Scan, SumsAgreeWithTheStandardLibrary) {
  for (const Index size : sizes) {
    const vector<int> host = random_ints(size);
    const auto a = to_device(host);
    vector<int> inclusive(size);
    std::inclusive_scan(host.begin(), host.end(), inclusive.begin());
    ASSERT_EQ(inclusive_scan(a).to_vector(), inclusive) << size;
    vector<Index> exclusive(size);
    std::exclusive_scan(host.begin(), host.end(), exclusive.begin(), Index{1} << 40U);
    ASSERT_EQ(exclusive_scan(a, Index{1} << 40U).to_vector(), exclusive) << size;
  }
}

TEST(Scan, KeepsTheOrderForACallersOperator) {
  for (const Index size : sizes) {
    const vector<int> host = random_ints(size);
    Affine state(3);
    const auto expected =
        tabulate(size, [&](Index i) { return state = compose(state, Affine(host[i])); });
    ASSERT_EQ(inclusive_scan(to_device(host), compose, Affine(3)).to_vector(), expected) << size;
  }
}

TEST(Scan, WalksRandomLayoutsInRowMajorOrder) {
  Dice dice(1);
  for (int round = 0; round < 4; ++round) {
    const Sample<float> x(dice, dice.shape());
    vector<float> sums = x.host;
    std::inclusive_scan(sums.begin(), sums.end(), sums.begin());
    ASSERT_EQ(inclusive_scan(x.array, std::plus()).to_vector(), sums) << round;
    vector<float> positive = x.host;
    std::erase_if(positive, [](float value) { return value <= 0; });
    ASSERT_EQ(copy_if(x.array, x.array > 0).to_vector(), positive) << round;
  }
}

TEST(Scan, TreatsNanAndZeroAsNumpyDoes) {
  EXPECT_EQ(printed(inclusive_scan(to_device({1.0f, 3.0f, nan, 5.0f, 4.0f}), Maximum{})),
            "[1, 3, nan, nan, nan]");
  EXPECT_EQ(printed(inclusive_scan(to_device({-0.0f, -0.0f, 0.0f}))), "[-0, -0, 0]");
}

TEST(Scan, AccumulatesHalvesInFloat) {
  EXPECT_EQ(inclusive_scan(ones<half>(4096)).to_vector().back(), half(4096));
}

TEST(Scan, RepeatsItsBitsThroughThreeLevelsOfTiles) {
  constexpr Index n = (1024 * 16'384) + 70'000;
  EXPECT_EQ(inclusive_scan(ones<int>(n)).slice(n - 1, n).to_vector()[0], n);
  const auto noise = randn<float>(n);
  const auto first = inclusive_scan(noise);
  for (int run = 0; run < 3; ++run) EXPECT_EQ(count(inclusive_scan(noise) != first), 0);
}

/// Calls `step(state, element)` along each line, and lists the states after or before each step.
template <class State, class Step>
vector<State> scan_lines(const Sample<int>& x, Index axis, State init, Step step, bool exclusive) {
  Index gap = 1;
  for (Index d = 2; d > axis; --d) gap *= x.extents[d];
  vector<State> before(x.host.size(), init);
  vector<State> after = before;
  for (Index i = 0; i < std::ssize(after); ++i) {
    if (unravel(i, x.extents)[axis] > 0) before[i] = after[i - gap];
    after[i] = step(before[i], x.host[i]);
  }
  return exclusive ? before : after;
}

TEST(ScanAlong, AgreesWithLoopsOverRandomLayouts) {
  Dice dice(2);
  const auto step = [](Affine state, int value) { return compose(state, Affine(value)); };
  for (int round = 0; round < 4; ++round) {
    const Sample<int> x(dice, round == 0 ? Shape<3>{2, 9001, 3} : dice.shape());
    for (const Index axis : {0, 1, 2}) {
      SCOPED_TRACE(printed(round) + ", axis " + printed(axis));
      const Array<int, 3> sums = inclusive_scan_along(x.array, axis);
      ASSERT_EQ(sums.extents(), x.extents);
      ASSERT_EQ(sums.to_vector(), scan_lines(x, axis, 0, std::plus(), false));
      if (round > 1) continue;
      ASSERT_EQ(exclusive_scan_along(x.array, axis - 3, Affine(3), compose).to_vector(),
                scan_lines(x, axis, Affine(3), step, true));
    }
  }
}

TEST(ScanAlong, TakesEmptyArraysAndRefusesBadAxes) {
  EXPECT_EQ(inclusive_scan_along(Array<int, 3>(2, 0, 3), 1).extents(), (Shape<3>{2, 0, 3}));
  EXPECT_EQ(inclusive_scan_along(to_device({1, 2}), 0, std::plus(), 7).to_vector(),
            (vector{8, 10}));
  EXPECT_TRUE(throws<Error>([] { inclusive_scan_along(Array<int, 3>(2, 3, 4), 3); },
                            {"inclusive_scan_along", "axis 3", "2 x 3 x 4"}));
}

TEST(CopyIf, KeepsTheOrderAtAnyDensity) {
  for (const Index size : sizes) {
    const vector<int> host = random_ints(size);
    const auto a = to_device(host);
    for (const int least : {-9, 0, 9, 10}) {
      vector<int> expected;
      for (const int value : host) {
        if (value >= least) expected.push_back(value);
      }
      ASSERT_EQ(copy_if(a, [=](int value) { return value >= least; }).to_vector(), expected)
          << size;
    }
  }
}

TEST(CopyIf, ThrowsWhenItsPredicateFails) {
  const auto a = arange(100'000);
  EXPECT_THROW(copy_if(a, [](int value) { return 7 / (value - 9000) > 0; }), KernelException);
}

}  // namespace
}  // namespace ingot::test
