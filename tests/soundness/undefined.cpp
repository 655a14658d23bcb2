// Undefined behaviour in a kernel must cost it no bounds check.
// NOLINTBEGIN(clang-analyzer-*, bugprone-infinite-loop, cppcoreguidelines-init-variables)

#include <cfenv>
#include <climits>
#include <cmath>
#include <limits>
#include <vector>

#include "support/expect.hpp"

#pragma clang diagnostic ignored "-Wreturn-type"
#pragma clang diagnostic ignored "-Wsometimes-uninitialized"
#pragma clang diagnostic ignored "-Wuninitialized"

namespace ingot::test {
namespace {

/// Runs 64 threads that store to 16 elements, at the index that `choose(i, 16)` gives. Some thread
/// must fail with `phrase`, and none may store anywhere else.
template <class Choose>
void expect_contained(Choose choose, std::string_view phrase) {
  const auto whole = zeros<int>(1024);
  const auto part = whole.slice(512, 528);
  EXPECT_TRUE(throws<KernelException>(
      [&] { parallel_for(64, [=](Index i) { part[choose(i, part.size())] = 1; }); }, {phrase}));
  EXPECT_EQ(whole.to_vector(), tabulate(1024, [](Index i) { return i >= 512 && i < 528 ? 1 : 0; }));
}

TEST(Unreachable, PlacesFailTheThread) {
  expect_contained(
      [](Index i, Index n) -> Index {
        if (i < n) return i;
      },
      "should return a value");
  expect_contained(
      [](Index i, Index n) {
        if (i >= n) __builtin_unreachable();
        return i;
      },
      "__builtin_unreachable");
  expect_contained(
      [](Index i, Index n) {
        __builtin_assume(i < n);
        return i;
      },
      "assumption");
  expect_contained(
      [](Index i, Index n) -> Index {
        switch (i / n) {  // NOLINT(bugprone-switch-missing-default-case)
          case 0:
            return i;
          case 100:
            return 0;
        }
      },
      "should return a value");
}

TEST(Unreachable, LoopsThatNeverEndFailTheThread) {
  expect_contained(
      [](Index i, Index n) {
        while (i >= n) {
        }
        return i;
      },
      "never end");
}

void set(int& place) { place = 1; }

TEST(NullPointers, FailTheThread) {
  expect_contained(
      [](Index i, Index n) {
        int own = 0;
        *(i < n ? &own : nullptr) = 1;
        return i;
      },
      "null pointer");
  const auto other = zeros<int>(100'064);
  expect_contained(
      [=](Index i, Index n) {
        int* place = nullptr;
        if (i < n) place = &other[i];
        set(place[100'000]);
        return i;
      },
      "null pointer");
  expect_contained([absent = static_cast<const int*>(nullptr)](
                       Index i, Index n) { return i < n ? i : i + absent[i]; },
                   "null pointer");
  const auto pointers = zeros<int*>(1);
  expect_contained([=](Index i, Index n) { return i < n ? i : *pointers[0]; }, "null pointer");
}

TEST(Arithmetic, ThatOverflowsWrapsAsOnTheHost) {
  // A square cannot be negative, but this one is: 65535 * 65535 wraps to -131071.
  expect_contained(
      [](Index i, Index n) -> Index {
        const int root = i < n ? 0 : 65535 + static_cast<int>(i / 64);
        const int square = root * root;
        if (square < n) return i < n ? i : square % 500;
        return 0;
      },
      "bounds");
  const auto out = zeros<int>(2);
  parallel_for(
      2, [=](int i, int top, int by) { out[i] = i == 0 ? int{top + 1 < top} : 1 << by; }, INT_MAX,
      33);
  EXPECT_EQ(out.to_vector(), (std::vector{1, 2}));
}

template <class To, class From>
void expect_converted(const std::vector<From>& reals, const std::vector<To>& integers) {
  const auto in = to_device(reals);
  const auto out = zeros<To>(in.size());
  parallel_for(in.size(), [=](Index i) { out[i] = static_cast<To>(in[i]); });
  EXPECT_EQ(out.to_vector(), integers);
  EXPECT_EQ(cast<To>(in).to_vector(), integers);
}

// Signed results are those of Intel's CVTTSS2SI and CVTTSD2SI, whose "integer indefinite" is the
// least integer.
TEST(Arithmetic, ConvertsRealsThatDoNotFitAlikeEverywhere) {
  expect_converted<int, float>({-0x1p31F, 0x1.fffffep30F, 0x1p31F, -1e30F, NAN, INFINITY},
                               {INT_MIN, 0x7fffff80, INT_MIN, INT_MIN, INT_MIN, INT_MIN});
  expect_converted<int, double>({-2147483647.9, 2147483647.9, 2147483648.0},
                                {-INT_MAX, INT_MAX, INT_MIN});
  expect_converted<long, double>({-1.5, 0x1p63, NAN}, {-1, LONG_MIN, LONG_MIN});
  expect_converted<unsigned char, float>({-0.9F, 255.9F, -1, 257, NAN}, {0, 255, 255, 1, 0});
  expect_converted<unsigned, float>({0x1.fffffep31F, -2, 0x1p32F}, {0xffffff00, ~1U, ~0U});
}

template <int divisor>
void divide(View<int> x) {
#pragma clang diagnostic ignored "-Wdivision-by-zero"
  x[0] %= divisor;
}

TEST(Arithmetic, FailsForADivisorThatIsAlwaysZero) {
  EXPECT_TRUE(throws<KernelException>([] { launch<divide<0>>({}, full(5, 1)); }, {"by zero"}));
}

TEST(Arithmetic, AddsSubnormalNumbersAtomically) {
  constexpr float tiny = std::numeric_limits<float>::denorm_min();
  const auto sums = to_device({tiny, tiny, 0.0F});
  parallel_for(1000, [=](Index) {
    atomic(sums[0]) += tiny;
    atomic(sums[1]) += 0.0F;
    atomic(sums[2]) -= 2 * tiny;
  });
  EXPECT_EQ(sums.to_vector(), (std::vector{1001 * tiny, tiny, -2000 * tiny}));
}

/// Whatever `value` turns out to be, it says nothing about the index.
void expect_no_conclusion(auto value) {
  const auto noise = zeros<int>(64);
  expect_contained(
      [=](Index i, Index n) {
        if (i >= n && value(i) > 3) noise[i] = 1;
        return i;
      },
      "bounds");
}

TEST(MissingValues, ProveNothing) {
  expect_no_conclusion([](Index) {
    int unset;
    return unset;
  });
  expect_no_conclusion([](Index) {
    struct {
      bool flag;
      int unset;
    } parts;
    return parts.flag ? parts.unset : 4;
  });
  expect_no_conclusion([](Index i) {
    const int own[4] = {1, 2, 3, static_cast<int>(i)};
    int total = 0;
    for (int k = 0; k <= 4; ++k) total += own[k];
    return total;
  });
  expect_no_conclusion([](Index) {
    float large = 1e30F;
    return static_cast<int>(large);
  });
  expect_no_conclusion([](Index) {
    unsigned none = 0;
    return __builtin_clz(none);
  });
}

TEST(Constants, AreFoldedInTheDefaultEnvironment) {
  const auto out = zeros<double>(2);
  const auto fold = [](View<double> to, double x) {
    to[0] = std::exp(x);
    to[1] = std::sqrt(x + 1);
  };
  synchronize();
  std::fesetround(FE_UPWARD);
  const auto kernel = compile({}, fold, out, specialize(1.0));
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(mode, FE_UPWARD);
  kernel({}, out, specialize(1.0));
  EXPECT_EQ(out.to_vector(), (std::vector{0x1.5bf0a8b145769p+1, 0x1.6a09e667f3bcdp+0}));
}

}  // namespace
}  // namespace ingot::test
// NOLINTEND(clang-analyzer-*, bugprone-infinite-loop, cppcoreguidelines-init-variables)
