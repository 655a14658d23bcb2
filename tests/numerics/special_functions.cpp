#include <array>

#include "numerics/compare.hpp"

using namespace ingot;
using namespace ingot::test;

namespace {

/// libstdc++ sums long series, whose last digits depend on fused multiply-adds.
constexpr long double series_ulps = 2000;

TEST(SpecialFunctions, ThoseOfTheStandardAgreeWithTheHost) {
  expect_as_on_host(
      64,
      [](Index i) {
        const double x = fraction(i);
        return std::array{std::assoc_laguerre(3, 2, x),
                          std::assoc_legendre(3, 2, x),
                          std::beta(x, 2.5),
                          std::comp_ellint_1(x),
                          std::comp_ellint_2(x),
                          std::comp_ellint_3(x, 0.3),
                          std::cyl_bessel_i(1.5, 9 * x),
                          std::cyl_bessel_j(1.5, 30 * x),
                          std::cyl_bessel_k(1.2, 9 * x),
                          std::cyl_neumann(1.2, 9 * x),
                          std::ellint_1(x, 1.0),
                          std::ellint_2(x, 1.0),
                          std::ellint_3(x, 0.3, 1.0),
                          std::expint((60 * x) - 50),
                          std::hermite(4, x),
                          std::laguerre(4, x),
                          std::legendre(4, x),
                          std::riemann_zeta((30 * x) - 9),
                          std::sph_bessel(2, 9 * x),
                          std::sph_legendre(3, 2, x),
                          std::sph_neumann(2, 9 * x)};
      },
      series_ulps, 0.125);
}

TEST(SpecialFunctions, HaveFormsForFloatAndLongDouble) {
  expect_as_on_host(
      64,
      [](Index i) {
        const auto x = static_cast<float>(fraction(i));
        return std::array{std::betaf(x, 2.5), std::expintf(9 * x), std::comp_ellint_1f(x)};
      },
      64, 0.125);
  expect_as_on_host(
      64,
      [](Index i) {
        return std::array{std::betal(fraction(i), 2.5), std::expintl(9 * fraction(i))};
      },
      64, 0.125);
}

TEST(SpecialFunctions, ABadArgumentFailsTheThread) {
  const auto x = full(-1.0, 1);
  EXPECT_TRUE(throws<KernelException>(
      [=] { parallel_for(1, [=](Index i) { x[i] = std::laguerre(3, x[i]); }); },
      {"std::domain_error", "Negative argument"}));
}

TEST(SpecialFunctions, BesselFunctionsOfAnyOrderAgreeWithTheHost) {
  // NVIDIA promises its functions of orders 0 and 1 only to 5e-12.
  constexpr long double ulps = 0x1p18;
  expect_as_on_host(
      64 * 5,
      [](Index i) {
        const int n = std::array{0, 1, -3, 8, 60}[i / 64];
        const double x = 40 * fraction(i % 64);
        return std::array{jn(n, x), jn(n, -x), yn(n, x), yn(n, -x), jn(n, 0), yn(n, 0)};
      },
      ulps, 0.125);
  expect_as_on_host(64, [](Index i) { return std::array{jn(60, fraction(i))}; }, 64);
  expect_as_on_host(
      64,
      [](Index i) {
        const auto x = static_cast<float>(7 * fraction(i));
        return std::array{jnf(3, x), ynf(3, x)};
      },
      64, 0.125);
}

TEST(SpecialFunctions, ThoseOfTheCLibraryAgreeWithTheHost) {
  expect_as_on_host(
      64,
      [](Index i) {
        const double x = (8 * fraction(i)) - 4;
        int sign = 0;
        const double size = lgamma_r(x, &sign);
        return std::array{size,           static_cast<double>(sign),
                          significand(x), drem(x, 0.75),
                          nextup(x) - x,  nextdown(x) - x};
      },
      16, 1);
}

}  // namespace
