// The error, gamma and Bessel functions. The formulas are those of NIST's Digital Library of
// Mathematical Functions, by their numbers there.

#include <array>

#include "compiler/support/long_double/wide.hpp"

namespace ingot::soft {
namespace {

constexpr Wide euler = Wide::of(false, -128, pair(0x93c467e37db0c7a4, 0xd1be3f8101000000));
constexpr Wide root_pi = Wide::of(false, -127, pair(0xe2dfc48da77b553c, 0xe1d82906af000000));
constexpr Wide log_root_two_pi =
    Wide::of(false, -128, pair(0xeb3f8e4325f5a534, 0x94bc900144000000));

/// Whether adding `term` to `sum` still matters.
bool counts(Wide term, Wide sum) { return !term.zero() && term.exponent() > sum.exponent() - 90; }

/// `erf` of a positive number, or `erfc` with `complement`: 7.6.2 and 7.9.1.
[[gnu::noinline]] Wide error_function(Wide x, bool complement) {
  const Wide square = x * x;
  const Wide bell = exp(-square) / root_pi;
  const bool far = 3 < x;
  Wide result = x;
  if (far) {
    for (int n = 72; n > 0; --n) result = x + (Wide::whole(n).scaled(-1) / result);
    result = bell / result;
  } else {
    Wide term = x;
    for (int n = 3; counts(term, result); n += 2) {
      term = term * square.scaled(1) / Wide::whole(n);
      result = result + term;
    }
    result = (bell * result).scaled(1);
  }
  return far == complement ? result : 1 - result;
}

/// The coefficients of Stirling's series, from the last.
constexpr auto stirling = [] {
  std::array<Wide, 12> table{
      Wide(-236364091) / 2730, Wide(854513) / 138, Wide(-174611) / 330, Wide(43867) / 798,
      Wide(-3617) / 510,       Wide(7) / 6,        Wide(-691) / 2730,   Wide(5) / 66,
      Wide(-1) / 30,           Wide(1) / 42,       Wide(-1) / 30,       Wide(1) / 6};
  for (int n = 24; Wide& bernoulli : table) {
    bernoulli = bernoulli / Wide::whole(n * (n - 1));
    n -= 2;
  }
  return table;
}();

/// Of a positive number: 5.7.3 beside the zeros, where 5.11.1 would cancel.
[[gnu::noinline]] Wide log_gamma(Wide x) {
  const bool beside_two = 1.5 < x;
  if (const Wide z = x - Wide::whole(beside_two ? 2 : 1); z.exponent() < -16) {
    constexpr Wide second = pi * pi / 12;
    const Wide tail =
        -0.40068563438653143 + (z * (0.27058080842778455 - (z * 0.20738555102867399)));
    const Wide result = z * ((z * (second + (z * tail))) - euler);
    return beside_two ? result + log1p(z) : result;
  }
  Wide product = 1;
  for (; x < 24; x = x + 1) product = product * x;
  const Wide step = 1 / (x * x);
  Wide sum;
  for (const Wide coefficient : stirling) sum = (sum * step) + coefficient;
  return ((x - 0.5) * log(x)) - x + log_root_two_pi + (sum / x) - log(product);
}

bool is_pole(Real x) {
  const Parts parts = parts_of(x);
  return is_zero(x) || (is_negative(x) && parts.exponent + std::countr_zero(parts.digits) >= 0);
}

/// The product of the gamma function's values at `x` and at `1 - x`, for a negative `x`: 5.5.3.
[[gnu::noinline]] Wide reflection(Real x) {
  const Parts parts = parts_of(x);
  const Word halves =
      parts.exponent < -65 ? 0 : low(((Pair{parts.digits} << 2U >> -parts.exponent) + 1) / 2);
  const Wide rest = Wide::of(x).abs() - Wide::of(false, -1, halves);
  return -(pi / sine(rest * pi, static_cast<int>(halves % 4)));
}

/// Hankel's expansion, 10.17.3 and 10.17.4. Its least term is about `exp(-2 * x)`.
Wide far_bessel(Real x, int order, bool second_kind) {
  const Wide size = Wide::of(x);
  Wide term = 1;
  Wide even = 1;
  Wide odd;
  for (int k = 1; k < 50 && counts(term, 1); ++k) {
    const int factor = (4 * order) - (((2 * k) - 1) * ((2 * k) - 1));
    term = term * Wide::whole(k % 2 == 0 ? -factor : factor) / (Wide::whole(8 * k) * size);
    if (k % 2 == 0) {
      even = even + term;
    } else {
      odd = odd + term;
    }
  }
  const int turn = -order - (second_kind ? 1 : 0);
  return (((even + odd) * sine(x, turn + 1)) + ((even - odd) * sine(x, turn))) /
         (root_pi * sqrt(size));
}

/// The power series, 10.2.2 and 10.8.1. Its terms cancel by about `exp(x)`.
Wide near_bessel(Wide x, int order, bool second_kind) {
  const Wide half = x.scaled(-1);
  const Wide step = -(half * half);
  Wide term = order == 0 ? Wide(1) : half;
  Wide harmonics = Wide::whole(order);
  Wide sum = term;
  Wide weighted = term * harmonics;
  for (int k = 1; counts(term, sum); ++k) {
    const Wide inverse = 1 / Wide::whole(k * (k + order));
    term = term * step * inverse;
    harmonics = harmonics + (Wide::whole((2 * k) + order) * inverse);
    sum = sum + term;
    weighted = weighted + (term * harmonics);
  }
  if (!second_kind) return sum;
  return (((log(half) + euler) * sum).scaled(1) - weighted - (Wide::whole(order) / half)) / pi;
}

/// Of order 0 or 1.
[[gnu::noinline]] Real bessel(Real x, int order, bool second_kind) {
  if (is_nan(x)) return quiet(x);
  if (second_kind && is_zero(x)) return with_sign(true, infinity);
  if (second_kind && is_negative(x)) return invalid;
  const Real sign = order == 1 ? x & sign_bit : 0;
  if (is_infinite(x)) return sign;
  const Wide size = Wide::of(x).abs();
  const Wide result = size < 25 ? near_bessel(size, order, second_kind)
                                : far_bessel(magnitude(x), order, second_kind);
  return result.real() ^ sign;
}

}  // namespace

INGOT_SOFT(Real, erf, (Real x)) {
  if (is_nan(x)) return quiet(x);
  return with_sign(is_negative(x), error_function(Wide::of(x).abs(), false).real());
}

INGOT_SOFT(Real, erfc, (Real x)) {
  if (is_nan(x)) return quiet(x);
  const Wide result = error_function(Wide::of(x).abs(), !is_negative(x));
  return (is_negative(x) ? result + 1 : result).real();
}

INGOT_SOFT(Real, lgamma, (Real x)) {
  if (is_nan(x)) return quiet(x);
  if (is_infinite(x) || is_pole(x)) return infinity;
  if (!is_negative(x)) return log_gamma(Wide::of(x)).real();
  return (log(reflection(x).abs()) - log_gamma(1 - Wide::of(x))).real();
}

INGOT_SOFT(Real, tgamma, (Real x)) {
  if (is_nan(x)) return quiet(x);
  if (is_pole(x)) return is_zero(x) ? x | infinity : invalid;
  if (!is_negative(x)) return exp(log_gamma(Wide::of(x))).real();
  return (reflection(x) / exp(log_gamma(1 - Wide::of(x)))).real();
}

INGOT_SOFT(Real, j0, (Real x)) { return bessel(x, 0, false); }
INGOT_SOFT(Real, j1, (Real x)) { return bessel(x, 1, false); }
INGOT_SOFT(Real, y0, (Real x)) { return bessel(x, 0, true); }
INGOT_SOFT(Real, y1, (Real x)) { return bessel(x, 1, true); }

}  // namespace ingot::soft
