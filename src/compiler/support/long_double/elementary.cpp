// Powers, logarithms, and the circular and hyperbolic functions. Zeros, infinities and NaNs give
// what C's Annex F asks for.

#include <array>
#include <numbers>

#include "compiler/support/long_double/two_over_pi.hpp"
#include "compiler/support/long_double/wide.hpp"

namespace ingot::soft {
namespace {

constexpr Wide ln2 = Wide::of(false, -128, pair(0xb17217f7d1cf79ab, 0xc9e3b39804000000));
constexpr Wide ln10 = Wide::of(false, -126, pair(0x935d8dddaaa8ac16, 0xea56d62b83000000));
constexpr Wide log2_e = 1 / ln2;
constexpr Wide right_angle = pi.scaled(-1);

constexpr auto inverse_factorials = [] {
  std::array<Wide, 28> table{1};
  for (int n = 1; n < 28; ++n) table[n] = table[n - 1] / Wide::whole(n);
  return table;
}();

constexpr auto inverse_odds = [] {
  std::array<Wide, 20> table;
  for (int n = 0; n < 20; ++n) table[n] = 1 / Wide::whole((2 * n) + 1);
  return table;
}();

/// The polynomial whose coefficients are the inverse factorials of `first`, `first + step`, and so
/// on up to `last`.
[[gnu::noinline]] Wide factorial_series(Wide x, int first, int step, int last) {
  Wide sum;
  for (int n = last; n >= first; n -= step) sum = (sum * x) + inverse_factorials[n];
  return sum;
}

/// `atanh(x)` if `square` is that of `x`, and `atan(x)` if it is minus that. Needs: |x| < 0.2.
[[gnu::noinline]] Wide odd_series(Wide x, Wide square) {
  Wide sum;
  for (int n = inverse_odds.size() - 1; n >= 0; --n) sum = (sum * square) + inverse_odds[n];
  return sum * x;
}

Wide small_expm1(Wide x) { return x * factorial_series(x, 1, 1, 21); }

[[gnu::noinline]] Wide small_log1p(Wide x) {
  const Wide ratio = x / (x + 2);
  return odd_series(ratio, ratio * ratio).scaled(1);
}

[[gnu::noinline]] Wide expm1(Wide x) { return x.exponent() < -2 ? small_expm1(x) : exp(x) - 1; }

/// The angle of the point (x, y), which is not the origin, with y taken as positive.
[[gnu::noinline]] Wide angle(Wide y, Wide x) {
  const bool steep = x.abs() < y.abs();
  Wide slope = (steep ? x / y : y / x).abs();
  int halvings = 0;
  for (; 0.2 < slope; ++halvings) slope = slope / (1 + sqrt(1 + (slope * slope)));
  Wide result = odd_series(slope, -(slope * slope)).scaled(halvings);
  if (steep) result = right_angle - result;
  return x.negative() ? pi - result : result;
}

/// The 64 digits of 2/pi from the one that counts 2 to the `-place`.
Word digits_from(int place) {
  const int index = place + 127;
  return high(pair(two_over_pi[index / 64], two_over_pi[(index / 64) + 1]) << index % 64);
}

/// An odd function of `x`, which `f` gives for its magnitude.
template <class F>
Real odd(Real x, F f) {
  return is_nan(x) ? quiet(x) : with_sign(is_negative(x), f(Wide::of(x).abs()).real());
}

Real power_of(Wide log_of_base, Real x) {
  return is_nan(x) ? quiet(x) : exp(log_of_base * Wide::of(x)).real();
}

[[gnu::noinline]] Real logarithm(Real x, Wide factor) {
  if (is_nan(x)) return quiet(x);
  if (is_below_zero(x)) return invalid;
  if (is_zero(x) || is_infinite(x)) return with_sign(is_zero(x), infinity);
  return (log(Wide::of(x)) * factor).real();
}

Real no_sine(Real x) { return is_nan(x) ? quiet(x) : invalid; }
bool has_sine(Real x) { return !is_nan(x) && !is_infinite(x); }
Wide other_side(Wide x) { return sqrt((1 - x) * (1 + x)); }

}  // namespace

[[gnu::noinline]] Wide exp(Wide x) {
  if (x.exponent() >= 15) return Wide(1).scaled(x.negative() ? -4 * bias : 4 * bias);
  const int power = (x * log2_e).nearest();
  return (small_expm1(x - (Wide::whole(power) * ln2)) + 1).scaled(power);
}

[[gnu::noinline]] Wide log(Wide x) {
  const int power = (x * std::numbers::sqrt2).exponent();
  return (Wide::whole(power) * ln2) + small_log1p(x.scaled(-power) - 1);
}

[[gnu::noinline]] Wide log1p(Wide x) { return x.exponent() < -2 ? small_log1p(x) : log(x + 1); }

/// Needs: no more than half of a right angle.
[[gnu::noinline]] Wide sine(Wide x, int right_angles) {
  const int first = 1 - (right_angles & 1);
  Wide result = factorial_series(-(x * x), first, 2, first + 26);
  if (first == 1) result = result * x;
  return (right_angles & 2) != 0 ? -result : result;
}

/// Payne and Hanek's reduction: only the digits of 2/pi that do not add whole turns are multiplied.
[[gnu::noinline]] Wide sine(Real x, int right_angles) {
  const Parts parts = parts_of(x);
  if (parts.exponent < -64) return sine(Wide::of(x), right_angles);
  // Turns, as a fraction of 256 bits.
  const auto product = [&](int word) {
    return Pair{parts.digits} * digits_from(parts.exponent - 1 + (64 * word));
  };
  const Pair third = product(2) + high(product(3));
  Pair upper = product(1) + high(third) + (product(0) << 64U);
  Word lower = low(third);
  const int quarters = static_cast<int>((high(upper) + (leading >> 2U)) >> 62U);
  upper -= static_cast<Pair>(quarters) << 126U;
  const bool below = high(upper) >= leading;
  if (below) {
    upper = ~upper;
    lower = ~lower;
  }
  const bool negative = below != is_negative(x);
  const Wide rest = Wide::of(negative, -126, upper) + Wide::of(negative, -190, lower);
  return sine(rest * right_angle, right_angles + (is_negative(x) ? -quarters : quarters));
}

INGOT_SOFT(Real, exp, (Real x)) { return power_of(1, x); }
INGOT_SOFT(Real, exp2, (Real x)) { return power_of(ln2, x); }
INGOT_SOFT(Real, exp10, (Real x)) { return power_of(ln10, x); }
INGOT_SOFT(Real, expm1, (Real x)) {
  return is_nan(x) ? quiet(x) : with_sign(is_negative(x), expm1(Wide::of(x)).real());
}

INGOT_SOFT(Real, log, (Real x)) { return logarithm(x, 1); }
INGOT_SOFT(Real, log2, (Real x)) { return logarithm(x, log2_e); }
INGOT_SOFT(Real, log10, (Real x)) {
  constexpr Wide log10_e = 1 / ln10;
  return logarithm(x, log10_e);
}
INGOT_SOFT(Real, log1p, (Real x)) {
  if (is_nan(x) || is_infinite(x)) return logarithm(x, 1);
  if (is_negative(x) && magnitude(x) >= one) return magnitude(x) == one ? x | infinity : invalid;
  return with_sign(is_negative(x), log1p(Wide::of(x)).real());
}

INGOT_SOFT(Real, pow, (Real x, Real y)) {
  if (is_zero(y) || (magnitude(x) == one && !is_negative(x))) return one;
  if (is_nan(x) || is_nan(y)) return quiet(x, y);
  const Parts power = parts_of(y);
  const int last_digit = power.exponent + std::countr_zero(power.digits);
  const bool negative = is_negative(x) && last_digit == 0;
  if (is_zero(x) || is_infinite(x))
    return with_sign(negative, is_zero(x) == is_negative(y) ? infinity : 0);
  if (is_negative(x) && last_digit < 0) return invalid;
  return with_sign(negative, power_of(log(Wide::of(x).abs()), y));
}

INGOT_SOFT(Real, cbrt, (Real x)) {
  if (is_zero(x) || is_infinite(x)) return x;
  return odd(x, [](Wide size) { return exp(log(size) / 3); });
}

INGOT_SOFT(Real, hypot, (Real x, Real y)) {
  if (is_infinite(x) || is_infinite(y)) return infinity;
  if (is_nan(x) || is_nan(y)) return quiet(x, y);
  const Wide a = Wide::of(x);
  const Wide b = Wide::of(y);
  return sqrt((a * a) + (b * b)).real();
}

INGOT_SOFT(Real, sin, (Real x)) {
  if (is_zero(x)) return x;
  return has_sine(x) ? sine(x, 0).real() : no_sine(x);
}
INGOT_SOFT(Real, cos, (Real x)) { return has_sine(x) ? sine(x, 1).real() : no_sine(x); }
INGOT_SOFT(Real, tan, (Real x)) {
  if (is_zero(x)) return x;
  return has_sine(x) ? (sine(x, 0) / sine(x, 1)).real() : no_sine(x);
}

INGOT_SOFT(Real, asin, (Real x)) {
  if (magnitude(x) > one) return no_sine(x);
  return odd(x, [](Wide size) { return angle(size, other_side(size)); });
}
INGOT_SOFT(Real, acos, (Real x)) {
  if (is_nan(x) || magnitude(x) > one) return no_sine(x);
  return angle(other_side(Wide::of(x)), Wide::of(x)).real();
}
INGOT_SOFT(Real, atan, (Real x)) {
  return odd(x, [](Wide size) { return angle(size, 1); });
}
INGOT_SOFT(Real, atan2, (Real y, Real x)) {
  if (is_nan(x) || is_nan(y)) return quiet(x, y);
  const Wide across = Wide::of(is_zero(x) && is_zero(y) ? x | one : x);
  return odd(y, [=](Wide size) { return angle(size, across); });
}

INGOT_SOFT(Real, sinh, (Real x)) {
  return odd(x, [](Wide size) {
    const Wide grown = expm1(size);
    return (grown + (grown / (grown + 1))).scaled(-1);
  });
}
INGOT_SOFT(Real, cosh, (Real x)) {
  if (is_nan(x)) return quiet(x);
  const Wide power = exp(Wide::of(x));
  return (power + (1 / power)).scaled(-1).real();
}
INGOT_SOFT(Real, tanh, (Real x)) {
  return odd(x, [](Wide size) {
    const Wide grown = expm1(size.scaled(1));
    return grown / (grown + 2);
  });
}

INGOT_SOFT(Real, asinh, (Real x)) {
  if (is_infinite(x)) return x;
  return odd(x, [](Wide size) {
    const Wide square = size * size;
    return log1p(size + (square / (1 + sqrt(1 + square))));
  });
}
INGOT_SOFT(Real, acosh, (Real x)) {
  if (is_nan(x) || is_negative(x) || magnitude(x) < one) return no_sine(x);
  if (is_infinite(x)) return x;
  const Wide excess = Wide::of(x) - 1;
  return log1p(excess + sqrt(excess * (excess + 2))).real();
}
INGOT_SOFT(Real, atanh, (Real x)) {
  if (magnitude(x) >= one) return magnitude(x) == one ? x | infinity : no_sine(x);
  return odd(x, [](Wide size) { return log1p(size.scaled(1) / (1 - size)).scaled(-1); });
}

}  // namespace ingot::soft
