#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>

#include "support/expect.hpp"

using namespace ingot;

namespace {

static_assert(std::is_same_v<decltype(exp(0.5F)), float>);
static_assert(std::is_same_v<decltype(abs(1.5F)), float>);

/// `f` gives an array of results for one number. Each must lie within `ulps` of the host's,
/// measured against the larger of the result and 1/8, where cancellation leaves nothing else to
/// ask.
template <class T, class F>
void expect_close(F f, double ulps) {
  constexpr Index n = 257;
  const auto input = [](Index i) { return static_cast<T>(i - 128) / 37; };
  const Array<decltype(f(T{}))> out(n);
  parallel_for(n, [=](Index i) { out[i] = f(input(i)); });
  const auto got = out.to_vector();
  for (Index i = 0; i < n; ++i) {
    const auto expected = f(input(i));
    for (std::size_t k = 0; k < expected.size(); ++k) {
      if (got[i][k] == expected[k] ||
          (std::isnan(std::abs(got[i][k])) && std::isnan(std::abs(expected[k]))))
        continue;
      const double scale =
          std::max<double>(std::abs(expected[k]), 0.125) * std::numeric_limits<T>::epsilon();
      ASSERT_LE(std::abs(got[i][k] - expected[k]), ulps * scale)
          << "result " << k << " at " << input(i);
    }
  }
}

template <class T>
class Maths : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(Maths, Reals, testing::internal::DefaultNameGenerator);

TYPED_TEST(Maths, ExactFunctionsMatchTheHostBitForBit) {
  using T = TypeParam;
  expect_close<T>(
      [](T x) {
        int exponent = 0;
        int quotient = 0;
        T whole = 0;
        const T fraction = frexp(x, &exponent);
        const T part = modf(x, &whole);
        const T rest = remquo(x, T{0.75}, &quotient);
        return std::array<T, 25>{sqrt(x),
                                 floor(x),
                                 ceil(x),
                                 trunc(x),
                                 round(x),
                                 rint(x),
                                 nearbyint(x),
                                 fabs(x),
                                 fma(x, x, x),
                                 fmin(x, T{1}),
                                 fmax(x, T{1}),
                                 fdim(x, T{1}),
                                 copysign(T{2}, x),
                                 fmod(x, T{0.75}),
                                 remainder(x, T{0.75}),
                                 ldexp(x, 5),
                                 nextafter(x, T{9}),
                                 fraction,
                                 static_cast<T>(exponent),
                                 part + whole,
                                 rest,
                                 static_cast<T>(quotient % 8),
                                 static_cast<T>(lround(x) + llrint(x)),
                                 1 / x,
                                 logb(x)};
      },
      0);
}

TYPED_TEST(Maths, ExactFunctionsMatchTheHostAtTheEndsOfTheRange) {
  using T = TypeParam;
  using L = std::numeric_limits<T>;
  std::vector<T> values;
  for (const T x : {T{0}, L::denorm_min(), 7 * L::denorm_min(), L::min(), T{0.5}, T{2.5}, T{0x1p63},
                    L::max() / 3, L::max(), L::infinity(), L::quiet_NaN()}) {
    values.insert(values.end(), {x, -x});
  }
  const auto f = [](T x, T y) {
    int exponent = 0;
    int quotient = 0;
    T whole = 0;
    const T fraction = frexp(x, &exponent);
    const T part = modf(x, &whole);
    const T rest = remquo(x, y, &quotient);
    return std::array<T, 9>{fraction,
                            static_cast<T>(exponent),
                            part,
                            whole,
                            rest,
                            static_cast<T>(isnan(rest) ? 0 : quotient % 8),
                            static_cast<T>(lround(x)),
                            static_cast<T>(llrint(x)),
                            std::scalbln(x, y > 1 ? 1L << 40U : -3)};
  };
  const auto in = to_device(values);
  const Array<std::array<T, 9>, 2> out(in.size(), in.size());
  parallel_for({in.size(), in.size()}, [=](Index i, Index j) { out(i, j) = f(in[i], in[j]); });
  const auto got = out.to_vector();
  for (std::size_t i = 0; i < got.size(); ++i) {
    const T x = values[i / values.size()];
    const T y = values[i % values.size()];
    for (std::size_t k = 0; const T want : f(x, y)) {
      const T result = got[i][k++];
      ASSERT_TRUE(isnan(want) ? isnan(result) : result == want && signbit(result) == signbit(want))
          << "result " << k - 1 << " of " << x << " and " << y << " is " << result;
    }
  }
}

TYPED_TEST(Maths, ElementaryFunctionsAreWithinFourUlp) {
  using T = TypeParam;
  expect_close<T>(
      [](T x) {
        return std::array<T, 24>{
            sin(x),   cos(x),  tan(x),         asin(x),        acos(x),           atan(x),
            sinh(x),  cosh(x), tanh(x),        asinh(x),       acosh(x),          atanh(x),
            exp(x),   exp2(x), expm1(x),       log(x),         log2(x),           log10(x),
            log1p(x), cbrt(x), pow(T{1.5}, x), hypot(x, T{2}), atan2(x, T{-0.5}), erf(x)};
      },
      4);
}

// The CPU computes these itself, and so each gets numbers of every size.
TEST(FloatMaths, ExpAndTanhAreWithinFourUlpForEveryKindOfFloat) {
  using L = std::numeric_limits<float>;
  std::vector<float> values{0.0F, -0.0F, 1, L::infinity(), -L::infinity(), 88.72F, -103.9F};
  for (std::uint64_t bits = 1; bits >> 32U == 0; bits += 65521) {
    values.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  }
  const auto f = [](auto x) { return std::array{exp(x), tanh(x)}; };
  const auto in = to_device(values);
  const Array<std::array<float, 2>> out(in.size());
  parallel_for(in.size(), [=](Index i) { out[i] = f(in[i]); });

  const auto got = out.to_vector();
  EXPECT_EQ(got[0], f(0.0F));
  for (std::size_t i = 0; i < got.size(); ++i) {
    for (std::size_t k = 0; const double exact : f(double{values[i]})) {
      const float result = got[i][k++];
      const auto want = static_cast<float>(exact);
      const float ulp = nextafter(abs(want), L::infinity()) - abs(want);
      const bool close = result == want || abs(result - exact) <= 4 * ulp;
      ASSERT_TRUE(isnan(want) ? isnan(result) : close && signbit(result) == signbit(want))
          << "result " << k - 1 << " of " << values[i] << " is " << result;
    }
  }
}

TYPED_TEST(Maths, SpecialFunctionsAreWithinTenUlp) {
  using T = TypeParam;
  expect_close<T>(
      [](T x) { return std::array<T, 3>{erfc(x), tgamma(fabs(x) + 1), lgamma(fabs(x) + 3)}; }, 10);
}

TYPED_TEST(Maths, ComplexFunctions) {
  using T = TypeParam;
  using Z = std::complex<T>;
  expect_close<T>(
      [](T x) {
        const Z z(x, T{0.3} - (x / 2));
        const Z w(T{1.25}, x);
        return std::array<Z, 22>{z * w,          z / w,
                                 std::abs(z),    std::arg(z),
                                 std::norm(z),   std::exp(z),
                                 std::log(z),    std::sqrt(z),
                                 std::sin(z),    std::cos(z),
                                 std::tan(z),    std::sinh(z),
                                 std::cosh(z),   std::tanh(z),
                                 std::asin(z),   std::acos(z),
                                 std::atan(z),   std::asinh(z),
                                 std::acosh(z),  std::atanh(z),
                                 std::pow(w, z), std::polar(T{2}, x)};
      },
      32);
}

TEST(Maths, ComplexInfinitiesSurviveProductsAndQuotients) {
  using Z = std::complex<double>;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto z = to_device(std::vector<Z>{{infinity, infinity}, {1, 0}, {0, 0}});
  const Array<Z> out(3);
  launch({}, [=] {
    out[0] = z[0] * z[1];
    out[1] = z[1] / z[2];
    out[2] = z[1] / z[0];
  });
  const std::vector<Z> got = out.to_vector();
  EXPECT_EQ(got[0], Z(infinity, infinity));
  EXPECT_EQ(got[1].real(), infinity);
  EXPECT_EQ(got[2], Z(0, 0));
}

}  // namespace
