// Scans that add: reals are accurate and do not fall, and integers are exact or fail.

#include <cmath>
#include <complex>
#include <numeric>

#include "samples.hpp"

namespace ingot::test {
namespace {

using std::vector;

constexpr int most = std::numeric_limits<int>::max();

/// Checks each line of `length` elements that lie `gap` apart against a sum in `long double`.
template <class T>
void check_lines(const vector<T>& terms, const vector<T>& sums, Index length, Index gap,
                 bool exclusive) {
  ASSERT_EQ(sums.size(), terms.size());
  for (Index line = 0; line < std::ssize(terms) / length; ++line) {
    const Index first = (line / gap * gap * length) + (line % gap);
    long double exact = 0;
    long double lost = 0;
    for (Index at = first; at < first + (length * gap); at += gap) {
      const long double before = exact;
      const long double term = terms[at] - lost;
      exact += term;
      lost = (exact - before) - term;
      const long double expected = exclusive ? before : exact;
      if (std::abs(sums[at] - expected) > 5 * std::numeric_limits<T>::epsilon() * expected) {
        FAIL() << "element " << at << " is " << sums[at] << ", not " << expected;
      }
      if (at > first && sums[at] < sums[at - gap]) FAIL() << "element " << at << " falls";
    }
  }
}

/// Zeros and terms too small to count, among which any change in the order of additions shows.
template <class T>
vector<T> sparse_terms(Index size) {
  Dice dice(7);
  return tabulate(size, [&](Index) {
    const T term = static_cast<T>(dice.below(1'000'000)) / 997;
    return std::array{term, term * T(1e-9), T{}, T{}}[dice.below(4)];
  });
}

TEST(RunningSums, OfRealsAreAccurateAndNeverFall) {
  constexpr Index size = 2'200'003;
  for (const vector<float>& terms : {vector(size, 0.1f), sparse_terms<float>(size)}) {
    const auto a = to_device(terms);
    check_lines(terms, inclusive_scan(a).to_vector(), size, 1, false);
    check_lines(terms, exclusive_scan(a, 0).to_vector(), size, 1, true);
  }
  for (const vector<double>& terms : {vector(size, 0.1), sparse_terms<double>(size)}) {
    check_lines(terms, inclusive_scan(to_device(terms)).to_vector(), size, 1, false);
  }
}

TEST(RunningSums, AlongAnAxisAreAccurateAndNeverFall) {
  for (const Shape<2>& shape : {Shape<2>{200'003, 3}, {3, 200'003}, {3001, 201}}) {
    const auto [rows, columns] = shape;
    for (const auto& terms : {vector(rows * columns, 0.1f), sparse_terms<float>(rows * columns)}) {
      const auto a = to_device(terms).reshape(rows, columns);
      check_lines(terms, inclusive_scan_along(a, 0).to_vector(), rows, columns, false);
      check_lines(terms, inclusive_scan_along(a, 1).to_vector(), columns, 1, false);
      check_lines(terms, exclusive_scan_along(a, 0, 0).to_vector(), rows, columns, true);
      check_lines(terms, exclusive_scan_along(a, 1, 0).to_vector(), columns, 1, true);
    }
  }
}

TEST(RunningSums, WithinASimdGroupNeverFall) {
  const vector<float> terms = sparse_terms<float>(Index{32} * 256);
  const auto a = to_device(terms);
  const auto below = similar(a);
  launch({.groups = 256, .threads = 32}, [=] {
    const Index i = thread_position_in_grid().x;
    below[i] = simd_prefix_exclusive_sum(a[i]);
    a[i] = simd_prefix_inclusive_sum(a[i]);
  });
  check_lines(terms, a.to_vector(), 32, 1, false);
  check_lines(terms, below.to_vector(), 32, 1, true);
}

TEST(RunningSums, WithALambdaDoNotStall) {
  const auto add = [](float a, float b) { return a + b; };
  EXPECT_NEAR(inclusive_scan(full(0.1f, 4'000'000), add).to_vector().back(), 4e5, 0.5);
}

TEST(RunningSums, OfComplexNumbersDoNotStall) {
  const auto sums = inclusive_scan(full(std::complex(0.1f, -1.0f), 1'000'000)).to_vector();
  EXPECT_NEAR(sums.back().real(), 1e5, 0.05);
  EXPECT_EQ(sums.back().imag(), -1e6);
}

TEST(RunningSums, MeetInfinitiesAndNansAsALoopDoes) {
  for (const Index at : {1, 4094, 16'383, 20'000}) {
    for (const float second : {-infinity, nan}) {
      vector terms(50'000, 1.0f);
      terms[at] = infinity;
      terms[(2 * at) + 1] = second;
      const vector<float> sums = inclusive_scan(to_device(terms)).to_vector();
      std::partial_sum(terms.begin(), terms.end(), terms.begin());
      EXPECT_TRUE(std::ranges::equal(sums, terms, [](float a, float b) {
        return a == b || (isnan(a) && isnan(b));
      })) << at;
    }
  }
}

testing::AssertionResult overflows(auto action) {
  return throws<KernelException>(action, {"does not fit", "wider type"});
}

TEST(RunningSums, OfIntegersFailAtAnyResultThatDoesNotFit) {
  constexpr Index size = 40'000;
  for (const Index at : {1, 4, 128, 1024, 2048, 16'384, 39'999}) {
    vector terms(size, 0);
    terms[0] = most;
    terms[at] = 1;
    if (at + 1 < size) terms[at + 1] = -1;
    const auto a = to_device(terms);
    EXPECT_TRUE(overflows([&] { inclusive_scan(a); })) << at;
    if (at + 1 < size) EXPECT_TRUE(overflows([&] { exclusive_scan(a, 0); })) << at;
    EXPECT_EQ(exclusive_scan(a, -1).to_vector().back(), most - 1) << at;
    EXPECT_EQ(exclusive_scan(a.slice(0, at + 1), 0).to_vector().back(), most) << at;
  }
  EXPECT_TRUE(overflows([] { inclusive_scan(to_device({-most, -2})); }));
  EXPECT_TRUE(overflows([] { inclusive_scan(full(std::uint64_t{1} << 63U, 2)); }));
  EXPECT_TRUE(overflows([] { inclusive_scan(ones<int>(1), std::plus(), most); }));
}

TEST(RunningSums, OfIntegersMayOverflowOnTheWay) {
  // Any two neighbours that rise or fall together are too much for an int.
  const auto terms =
      tabulate(40'000, [](Index i) { return i % 4 == 1 || i % 4 == 2 ? most : -most; });
  vector<int> sums(terms.size());
  std::partial_sum(terms.begin(), terms.end(), sums.begin());
  EXPECT_EQ(inclusive_scan(to_device(terms)).to_vector(), sums);
}

TEST(RunningSums, OfIntegersAreCheckedInEachLine) {
  for (const Index axis : {0, 1}) {
    const auto lines = [&](const vector<int>& line) {
      const auto matrix = to_device(line).broadcast(9000, 3);
      return axis == 1 ? eval(matrix) : eval(matrix.transpose());
    };
    EXPECT_EQ(inclusive_scan_along(lines({-most, most, most}), axis).to_vector().back(), most);
    EXPECT_EQ(exclusive_scan_along(lines({0, most, most}), axis, 0).to_vector().back(), most);
    EXPECT_TRUE(overflows([&] { inclusive_scan_along(lines({0, most, 1}), axis); }));
    EXPECT_TRUE(overflows([&] { exclusive_scan_along(lines({0, most, 0}), axis, 1); }));
  }
}

TEST(RunningSums, WrapWithACallersOperation) {
  const auto add = [](unsigned a, unsigned b) { return a + b; };
  EXPECT_EQ(exclusive_scan(to_device({-1, 3, 0}), 0U, add).to_vector(), (vector{0U, ~0U, 2U}));
}

TEST(RunningSums, LoseNothingToTheirStart) {
  EXPECT_EQ(exclusive_scan(full(0.5f, 3), 1).to_vector(), (vector{1.0f, 1.5f, 2.0f}));
  EXPECT_EQ(exclusive_scan(to_device({1e40, -1e40, 0.0}), 0.0f).to_vector().back(), 0.0f);
  constexpr Index large = Index{1} << 31U;
  EXPECT_EQ(exclusive_scan(to_device({large, large}), -1).to_vector(), (vector{-1, most}));
  EXPECT_TRUE(overflows([] { exclusive_scan(full(2 * large, 2), 0); }));
  EXPECT_EQ(exclusive_scan(to_device({-1, 3, 0}), 0U, Maximum{}).to_vector(), (vector{0U, 0U, 3U}));
}

}  // namespace
}  // namespace ingot::test
