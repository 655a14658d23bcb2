// std::complex against the host's C library, part by part, over the whole range of each type.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <random>
#include <vector>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

/// Both ends of the range, the points where e^x overflows, and the branch points.
template <class T>
std::vector<T> landmarks() {
  using L = std::numeric_limits<T>;
  const T overflow = std::log(L::max());
  std::vector<T> values{L::quiet_NaN()};
  for (const T x : {T{0},
                    L::denorm_min(),
                    7 * L::denorm_min(),
                    L::min(),
                    std::sqrt(L::min()) / 3,
                    L::epsilon() / 3,
                    T{0.01},
                    T{0.6},
                    T{0.8},
                    1 - L::epsilon(),
                    T{1},
                    1 + L::epsilon(),
                    std::acos(T{0}),
                    T{3},
                    T{25},
                    overflow / 2,
                    overflow + T{0.5},
                    overflow * T{1.9},
                    3 / L::epsilon(),
                    3 * std::sqrt(L::max()),
                    L::max() / 3,
                    L::max(),
                    L::infinity()}) {
    values.insert(values.end(), {x, -x});
  }
  return values;
}

/// Every pair of landmarks, and then numbers of any size, of ordinary size, and on the unit circle.
template <class T>
std::vector<std::complex<T>> samples() {
  using L = std::numeric_limits<T>;
  std::vector<std::complex<T>> values;
  for (const T x : landmarks<T>()) {
    for (const T y : landmarks<T>()) values.emplace_back(x, y);
  }
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<T> digits(-1, 1);
  std::uniform_int_distribution exponent(L::min_exponent - L::digits, L::max_exponent);
  const auto any = [&] { return std::ldexp(digits(random), exponent(random)); };
  for (int i = 0; i < 1000; ++i) {
    values.push_back({any(), any()});
    values.push_back({4 * digits(random), 4 * digits(random)});
    values.push_back(std::polar(T{1}, 4 * digits(random)));
  }
  return values;
}

template <class T>
bool has_nan(std::complex<T> z) {
  return std::isnan(z.real()) || std::isnan(z.imag());
}

/// NaNs and infinities must match, and so must the signs of zeros if they are `specified`.
template <class T>
bool agree(T got, T want, bool specified) {
  using L = std::numeric_limits<T>;
  if (std::isnan(got) || std::isnan(want)) return std::isnan(got) && std::isnan(want);
  if (!specified && std::fabs(got) == std::fabs(want) && (got == 0 || std::isinf(got))) return true;
  if (std::signbit(got) != std::signbit(want)) return false;
  // The last rounding may or may not overflow.
  const T a = std::min(std::fabs(got), L::max());
  const T b = std::min(std::fabs(want), L::max());
  return std::fabs(a - b) <= 8 * std::max(b * L::epsilon(), L::denorm_min());
}

/// `f` gives an array of results for two numbers.
template <class T, class F>
void expect_as_on_host(F f) {
  using Z = std::complex<T>;
  const std::vector<Z> first = samples<T>();
  std::vector<Z> second = first;
  std::ranges::shuffle(second, std::mt19937(2));  // NOLINT(bugprone-random-generator-seed)
  const auto z = to_device(first);
  const auto w = to_device(second);
  const Array<decltype(f(Z{}, Z{}))> out(z.size());
  parallel_for(z.size(), [=](Index i) { out[i] = f(z[i], w[i]); });
  const auto got = out.to_vector();
  int wrong = 0;
  for (std::size_t i = 0; i < got.size() && wrong < 10; ++i) {
    const auto want = f(first[i], second[i]);
    for (std::size_t k = 0; k < want.size(); ++k) {
      const bool specified = !has_nan(first[i]) && !has_nan(second[i]) && !has_nan(want[k]);
      if (agree(got[i][k].real(), want[k].real(), specified) &&
          agree(got[i][k].imag(), want[k].imag(), specified)) {
        continue;
      }
      ++wrong;
      ADD_FAILURE() << "result " << k << " of " << first[i] << " and " << second[i] << " is "
                    << got[i][k] << ", not " << want[k];
    }
  }
}

template <class T>
class Complex : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(Complex, Reals, testing::internal::DefaultNameGenerator);

TYPED_TEST(Complex, ProductsAndQuotients) {
  using Z = std::complex<TypeParam>;
  expect_as_on_host<TypeParam>([](Z z, Z w) { return std::array{z * w, z / w}; });
}

TYPED_TEST(Complex, RootsLogarithmsAndExponentials) {
  using Z = std::complex<TypeParam>;
  expect_as_on_host<TypeParam>([](Z z, Z) {
    return std::array{std::sqrt(z), std::log(z), std::exp(z), std::proj(z),
                      Z(std::abs(z), std::arg(z))};
  });
}

TYPED_TEST(Complex, PowersOfExtremeBases) {
  using T = TypeParam;
  using Z = std::complex<T>;
  // A power magnifies the error of its logarithm, so this exponent is small enough to undo that.
  // The sum drops the sign of a zero, which for a base of 0 comes from a NaN.
  expect_as_on_host<T>([](Z z, Z) { return std::array{std::pow(z, Z(T{0x1p-11}, 0)) + Z()}; });
}

TYPED_TEST(Complex, TrigonometricAndHyperbolicFunctions) {
  using Z = std::complex<TypeParam>;
  expect_as_on_host<TypeParam>([](Z z, Z) {
    return std::array{std::sin(z),  std::cos(z),  std::tan(z),
                      std::sinh(z), std::cosh(z), std::tanh(z)};
  });
}

TYPED_TEST(Complex, InverseFunctions) {
  using Z = std::complex<TypeParam>;
  expect_as_on_host<TypeParam>([](Z z, Z) {
    return std::array{std::asin(z),  std::acos(z),  std::atan(z),
                      std::asinh(z), std::acosh(z), std::atanh(z)};
  });
}

}  // namespace
}  // namespace ingot::test
