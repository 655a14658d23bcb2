#pragma once

// The numbers in which libm's functions are computed. They have 104 digits, and an exponent that
// never overflows there. So the textbook's series are accurate as they stand, and one rounding at
// the end gives the result.

#include <algorithm>

#include "compiler/support/long_double/real.hpp"

namespace ingot::soft {

/// Always finite. Each operation cuts off the digits that do not fit.
class Wide {
 public:
  constexpr Wide() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): formulas have literals.
  consteval Wide(double literal) {
    const auto bits = std::bit_cast<Word>(literal);
    if (literal == 0) return;
    *this =
        of(literal < 0, static_cast<int>(bits >> 52U & 0x7ffU) - 1023 - 63, bits << 11U | leading);
  }

  /// `digits` times 2 to the `exponent`.
  static constexpr Wide of(bool negative, int exponent, Pair digits) {
    Wide result;
    if (digits == 0) return result;
    const int zeros = leading_zeros(digits);
    result.bits_ = (digits << zeros & ~tail) |
                   static_cast<Word>(exponent + 127 - zeros + offset) << 1U | Word{negative};
    return result;
  }
  [[gnu::noinline]] static constexpr Wide whole(int n) { return of(n < 0, 0, n < 0 ? -n : n); }
  /// An infinity becomes a number far beyond the finite ones.
  [[gnu::noinline]] static Wide of(Real x) {
    const Parts parts = parts_of(x);
    return of(is_negative(x), is_infinite(x) ? 8 * bias : parts.exponent, parts.digits);
  }

  [[nodiscard]] Real real() const { return rounded(negative(), exponent() - 127, digits()); }
  /// The nearest integer, which must fit.
  [[nodiscard]] int nearest() const {
    if (exponent() < -1) return 0;
    const auto size = static_cast<int>(((high(digits()) >> (62 - exponent())) + 1) / 2);
    return negative() ? -size : size;
  }

  [[nodiscard]] constexpr bool zero() const { return digits() == 0; }
  [[nodiscard]] constexpr bool negative() const { return (bits_ & 1U) != 0; }
  /// That of the leading digit. Zero has the least.
  [[nodiscard]] constexpr int exponent() const {
    return static_cast<int>((bits_ & tail) >> 1U) - offset;
  }
  [[nodiscard]] constexpr Wide abs() const { return negative() ? -*this : *this; }
  /// Times 2 to the `power`.
  [[nodiscard]] constexpr Wide scaled(int power) const {
    Wide result = *this;
    if (!zero()) result.bits_ += static_cast<Pair>(2 * power);
    return result;
  }

  constexpr Wide operator-() const {
    Wide result = *this;
    result.bits_ ^= 1U;
    return result;
  }

  [[gnu::noinline]] friend constexpr Wide operator+(Wide a, Wide b) {
    if (a.exponent() < b.exponent() || (a.exponent() == b.exponent() && a.digits() < b.digits()))
      std::swap(a, b);
    const Pair larger = a.digits() >> 1U;
    const Pair smaller = b.digits() >> std::min(a.exponent() - b.exponent() + 1, 127);
    return of(a.negative(), a.exponent() - 126,
              a.negative() == b.negative() ? larger + smaller : larger - smaller);
  }
  friend constexpr Wide operator-(Wide a, Wide b) { return a + -b; }
  friend constexpr bool operator<(Wide a, Wide b) { return (a - b).negative(); }

  [[gnu::noinline]] friend constexpr Wide operator*(Wide a, Wide b) {
    const Pair x = a.digits();
    const Pair y = b.digits();
    return of(
        a.negative() != b.negative(), a.exponent() + b.exponent() - 126,
        (Pair{high(x)} * high(y)) + high(Pair{high(x)} * low(y)) + high(Pair{low(x)} * high(y)));
  }

  /// A `double` gives half of the digits, here and in `sqrt`, and a step of Newton's the rest.
  [[gnu::noinline]] friend constexpr Wide operator/(Wide a, Wide b) {
    const Wide inverse = of(b.negative(), -b.exponent() - 62,
                            static_cast<std::int64_t>(0x1p124 / b.leading_digits()));
    const Wide guess = a * inverse;
    return guess + (inverse * (a - (guess * b)));
  }

  [[gnu::noinline]] friend Wide sqrt(Wide x) {
    if (x.zero()) return x;
    const int odd = x.exponent() & 1;
    const double root = __builtin_sqrt(x.leading_digits() * (1 + odd));
    const Wide guess =
        of(false, ((x.exponent() - odd) / 2) - 61, static_cast<std::int64_t>(root * 0x1p30));
    return (guess + (x / guess)).scaled(-1);
  }

 private:
  /// Below the digits lie the exponent plus `offset`, and then the sign.
  static constexpr Pair tail = 0xff'ffff;
  static constexpr int offset = 1 << 22;

  [[nodiscard]] constexpr Pair digits() const { return bits_ & ~tail; }
  /// From 2^62 to 2^63.
  [[nodiscard]] constexpr double leading_digits() const {
    return static_cast<double>(static_cast<std::int64_t>(high(bits_) >> 1U));
  }

  Pair bits_ = 0;
};

inline constexpr Wide pi = Wide::of(false, -126, pair(0xc90fdaa22168c234, 0xc4c6628b81000000));

// The special functions build on these.

Wide exp(Wide x);
/// Needs: a positive number.
Wide log(Wide x);
Wide log1p(Wide x);
/// The sine of `x` plus so many right angles.
Wide sine(Wide x, int right_angles);
/// The same, for a finite number of any size.
Wide sine(Real x, int right_angles);

}  // namespace ingot::soft
