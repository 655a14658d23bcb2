#pragma once

// x87's 80-bit format, as the low bits of an integer: a sign, 15 bits of biased exponent, and 64
// digits of which the leading one is stored.

#include <bit>
#include <cstdint>

/// Defines what `soften_long_double` calls for the operation, or the function of libm, `name`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define INGOT_SOFT(Result, name, parameters)              \
  Result soft_##name parameters asm("ingot.soft." #name); \
  [[gnu::noinline]] Result soft_##name parameters
// NOLINTEND(bugprone-macro-parentheses)

namespace ingot::soft {

using Word = std::uint64_t;
using Pair = unsigned __int128;
/// The 48 bits above the format's are padding, and may hold anything.
using Real = Pair;

inline constexpr int bias = 16383;
inline constexpr int last_field = 0x7fff;
inline constexpr Word leading = Word{1} << 63U;
inline constexpr Real sign_bit = Real{1} << 79U;

constexpr Word high(Pair x) { return static_cast<Word>(x >> 64U); }
constexpr Word low(Pair x) { return static_cast<Word>(x); }
constexpr Pair pair(Word upper, Word lower) { return Pair{upper} << 64U | lower; }

inline constexpr Real one = pair(bias, leading);
inline constexpr Real infinity = pair(last_field, leading);
/// What x87 gives for an invalid operation.
inline constexpr Real invalid = infinity | sign_bit | leading >> 1U;

constexpr bool is_negative(Real x) { return (x & sign_bit) != 0; }
/// Magnitudes compare as integers do.
constexpr Real magnitude(Real x) { return x & (sign_bit - 1); }
constexpr Real with_sign(bool negative, Real x) { return magnitude(x) | (negative ? sign_bit : 0); }
constexpr int field_of(Real x) { return static_cast<int>(high(x) & last_field); }
constexpr bool is_zero(Real x) { return magnitude(x) == 0; }
constexpr bool is_infinite(Real x) { return magnitude(x) == infinity; }
constexpr bool is_below_zero(Real x) { return is_negative(x) && !is_zero(x); }
/// As on x87, a leading digit that is wrongly 0 makes one too.
constexpr bool is_nan(Real x) {
  return magnitude(x) > infinity || (field_of(x) != 0 && low(x) < leading);
}
constexpr Real quiet(Real nan) { return low(nan) < leading ? invalid : nan | leading >> 1U; }
/// Of two NaNs, x87 keeps the one with the greater digits.
constexpr Real quiet(Real x, Real y) {
  return quiet(!is_nan(y) || (is_nan(x) && low(x) >= low(y)) ? x : y);
}

/// `digits` times 2 to the `exponent`. The leading digit is 1, unless all are 0.
struct Parts {
  Word digits;
  int exponent;
};

constexpr Parts parts_of(Real x) {
  const int zeros = std::countl_zero(low(x) | 1U);
  return {low(x) << zeros, (field_of(x) == 0 ? 1 : field_of(x)) - bias - 63 - zeros};
}

constexpr int leading_zeros(Pair x) {
  return high(x) != 0 ? std::countl_zero(high(x)) : 64 + std::countl_zero(low(x));
}

/// Shifts right, and sets the last bit if any was lost, so that rounding later is still correct.
template <class Bits>
constexpr Bits shift_sticky(Bits x, int distance) {
  constexpr int width = 8 * sizeof(Bits);
  if (distance >= width) return x != 0;
  const Bits kept = x >> distance;
  return kept | (kept << distance != x);
}

/// Whether the nearest integer to `x` over 2^64, with ties to even, is the one above.
constexpr bool rounds_up(Pair x) { return (low(x) | (high(x) & 1U)) > leading; }

/// The nearest number to `digits` times 2 to the `exponent`.
Real rounded(bool negative, int exponent, Pair digits);

}  // namespace ingot::soft
