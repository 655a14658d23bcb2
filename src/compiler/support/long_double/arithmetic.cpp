// The operations that have one right answer. They give x87's bits, rounding to nearest.

#include <algorithm>
#include <climits>
#include <utility>

#include "compiler/support/long_double/real.hpp"

namespace ingot::soft {
namespace {

/// A signed term of a sum. Its leading digit is the second bit, which leaves room for a carry.
template <class Bits>
struct Term {
  bool negative;
  int exponent;
  Bits digits;
};

template <class Bits>
Term<Bits> term_of(Real x) {
  constexpr int shift = 8 * sizeof(Bits) - 65;
  const Parts parts = parts_of(x);
  return {is_negative(x), parts.exponent - shift, Bits{parts.digits} << shift};
}

template <class Bits>
Term<Bits> sum(Term<Bits> a, Term<Bits> b) {
  if (a.exponent < b.exponent || (a.exponent == b.exponent && a.digits < b.digits)) std::swap(a, b);
  const Bits aligned = shift_sticky(b.digits, a.exponent - b.exponent);
  const Bits digits = a.negative == b.negative ? a.digits + aligned : a.digits - aligned;
  return {digits == 0 ? a.negative && b.negative : a.negative, a.exponent, digits};
}

/// The quotient in the high word, and the remainder in the low one. Needs: a divisor whose leading
/// bit is set, and a quotient that fits. This is Knuth's algorithm D, since a GPU would divide
/// 128 bits one at a time.
[[gnu::noinline]] Pair divide(Pair dividend, Word divisor) {
  Word quotient = 0;
  Word rest = high(dividend);
  for (int shift = 32; shift >= 0; shift -= 32) {
    const Word next = low(dividend) >> shift & 0xffff'ffffU;
    Word digit = std::min<Word>(rest / (divisor >> 32U), 0xffff'ffffU);
    Pair left = (Pair{rest} << 32U | next) - (Pair{digit} * divisor);
    for (; high(left) != 0; left += divisor) --digit;
    quotient = quotient << 32U | digit;
    rest = low(left);
  }
  return pair(quotient, rest);
}

/// A fraction that rounds as `part` over `part + others` does.
Word fraction(Word part, Word others) {
  return (part >= others ? leading : 0) | static_cast<Word>(part != 0 && part != others);
}

/// `rises` is given the whole part and the fraction of the magnitude, as the words of a pair.
template <class Rule>
Real to_whole(Real x, Rule rises) {
  if (is_nan(x)) return quiet(x);
  const Parts parts = parts_of(x);
  if (parts.exponent >= 0) return x;
  const Pair fixed = shift_sticky(pair(parts.digits, 0), -parts.exponent);
  return rounded(is_negative(x), 0, high(fixed) + (rises(fixed) ? 1 : 0));
}

[[gnu::noinline]] Real modulo(Real x, Real y, bool nearest) {
  if (is_nan(x) || is_nan(y)) return quiet(x, y);
  if (is_infinite(x) || is_zero(y)) return invalid;
  const Parts a = parts_of(x);
  const Parts b = parts_of(y);
  if (is_zero(x) || is_infinite(y) || a.exponent < b.exponent - 1) return x;
  // In halves of the divisor's last place.
  Pair rest = a.digits;
  bool odd = false;
  if (a.exponent >= b.exponent) {
    int distance = a.exponent - b.exponent;
    do {
      const int step = std::min(distance, 63);
      const Pair result = divide(rest << step, b.digits);
      odd = (high(result) & 1U) != 0;
      rest = low(result);
      distance -= step;
    } while (distance > 0);
    rest *= 2;
  }
  const bool beyond = nearest && rest + (odd ? 1 : 0) > b.digits;
  return rounded(is_negative(x) != beyond, b.exponent - 1,
                 beyond ? (Pair{b.digits} * 2) - rest : rest);
}

/// The bits of LLVM's predicates.
enum Order : std::uint8_t { equal = 1, greater = 2, less = 4, unordered = 8 };

}  // namespace

[[gnu::noinline]] Real rounded(bool negative, int exponent, Pair digits) {
  if (digits == 0) return with_sign(negative, 0);
  const int zeros = leading_zeros(digits);
  int field = exponent + 127 - zeros + bias;
  digits <<= zeros;
  if (field < 1) {
    digits = shift_sticky(digits, 1 - field);
    field = 1;
  }
  Word kept = high(digits);
  if (rounds_up(digits) && ++kept == 0) {
    kept = leading;
    ++field;
  }
  return with_sign(negative,
                   field >= last_field ? infinity : pair(kept < leading ? 0 : field, kept));
}

INGOT_SOFT(Real, fadd, (Real x, Real y)) {
  if (is_nan(x) || is_nan(y)) return quiet(x, y);
  if (is_infinite(x)) return is_infinite(y) && is_negative(x) != is_negative(y) ? invalid : x;
  if (is_infinite(y)) return y;
  const Term<Pair> result = sum(term_of<Pair>(x), term_of<Pair>(y));
  return rounded(result.negative, result.exponent, result.digits);
}

INGOT_SOFT(Real, fsub, (Real x, Real y)) { return soft_fadd(x, is_nan(y) ? y : y ^ sign_bit); }

INGOT_SOFT(Real, fmul, (Real x, Real y)) {
  if (is_nan(x) || is_nan(y)) return quiet(x, y);
  const bool negative = is_negative(x ^ y);
  if (is_infinite(x) || is_infinite(y))
    return is_zero(x) || is_zero(y) ? invalid : with_sign(negative, infinity);
  const Parts a = parts_of(x);
  const Parts b = parts_of(y);
  return rounded(negative, a.exponent + b.exponent, Pair{a.digits} * b.digits);
}

INGOT_SOFT(Real, fdiv, (Real x, Real y)) {
  if (is_nan(x) || is_nan(y)) return quiet(x, y);
  const bool negative = is_negative(x ^ y);
  if (is_infinite(x) || is_zero(y))
    return magnitude(x) == magnitude(y) ? invalid : with_sign(negative, infinity);
  if (is_zero(x) || is_infinite(y)) return with_sign(negative, 0);
  const Parts a = parts_of(x);
  const Parts b = parts_of(y);
  const int shift = a.digits < b.digits ? 64 : 63;
  const Pair result = divide(Pair{a.digits} << shift, b.digits);
  return rounded(negative, a.exponent - b.exponent - shift - 64,
                 pair(high(result), fraction(low(result), b.digits - low(result))));
}

INGOT_SOFT(Real, sqrt, (Real x)) {
  if (is_nan(x)) return quiet(x);
  if (is_below_zero(x)) return invalid;
  if (is_zero(x) || is_infinite(x)) return x;
  const Parts parts = parts_of(x);
  const int shift = parts.exponent % 2 == 0 ? 64 : 63;
  const Pair square = Pair{parts.digits} << shift;
  // A guess from below, and one step of Newton's, leave the root within a unit or two.
  Word root = (static_cast<Word>(__builtin_sqrt(static_cast<double>(high(square))) * 0x1p20) - 2)
              << 12U;
  root += static_cast<Word>(static_cast<double>(low((square - (Pair{root} * root)) >> 16U)) /
                            static_cast<double>(root) * 0x1p15);
  while (Pair{root} * root > square) --root;
  while (square - (Pair{root} * root) > Pair{root} * 2) ++root;
  const bool beyond_half = square - (Pair{root} * root) > root;
  return rounded(false, (parts.exponent - shift) / 2, Pair{root} + (beyond_half ? 1 : 0));
}

INGOT_SOFT(Real, fma, (Real x, Real y, Real z)) {
  __extension__ using Bits = unsigned _BitInt(256);
  const auto is_finite = [](Real r) { return !is_nan(r) && !is_infinite(r); };
  if (!is_finite(x) || !is_finite(y) || is_zero(x) || is_zero(y))
    return soft_fadd(soft_fmul(x, y), z);
  if (!is_finite(z)) return soft_fadd(z, z);
  if (is_zero(z)) return soft_fmul(x, y);
  const Parts a = parts_of(x);
  const Parts b = parts_of(y);
  const Pair product = Pair{a.digits} * b.digits;
  const int shift = 127 + leading_zeros(product);
  const Term<Bits> result =
      sum({is_negative(x ^ y), a.exponent + b.exponent - shift, Bits{product} << shift},
          term_of<Bits>(z));
  const int excess = 128 - leading_zeros(static_cast<Pair>(result.digits >> 128U));
  return rounded(result.negative, result.exponent + excess,
                 static_cast<Pair>(shift_sticky(result.digits, excess)));
}

INGOT_SOFT(Real, fmod, (Real x, Real y)) { return modulo(x, y, false); }
INGOT_SOFT(Real, remainder, (Real x, Real y)) { return modulo(x, y, true); }

INGOT_SOFT(int, compare, (Real x, Real y)) {
  if (is_nan(x) || is_nan(y)) return unordered;
  if (is_zero(x) && is_zero(y)) return equal;
  if (is_negative(x ^ y)) return is_negative(x) ? less : greater;
  if (magnitude(x) == magnitude(y)) return equal;
  return (magnitude(x) < magnitude(y)) != is_negative(x) ? less : greater;
}

/// One of the bits that `llvm.is.fpclass` tests.
INGOT_SOFT(int, classify, (Real x)) {
  if (is_nan(x)) return quiet(x) == x ? 2 : 1;
  const int rank = int{!is_zero(x)} + int{low(x) >= leading} + int{is_infinite(x)};
  return is_negative(x) ? 32 >> rank : 64 << rank;
}

INGOT_SOFT(Real, maximumnum, (Real x, Real y)) {
  const int order = soft_compare(x, y);
  return is_nan(x) || order == less || (order == equal && is_negative(x)) ? y : x;
}
INGOT_SOFT(Real, minimumnum, (Real x, Real y)) {
  return soft_maximumnum(x ^ sign_bit, y ^ sign_bit) ^ sign_bit;
}
INGOT_SOFT(Real, maximum, (Real x, Real y)) {
  return is_nan(x) || is_nan(y) ? quiet(x, y) : soft_maximumnum(x, y);
}
INGOT_SOFT(Real, minimum, (Real x, Real y)) {
  return is_nan(x) || is_nan(y) ? quiet(x, y) : soft_minimumnum(x, y);
}

INGOT_SOFT(Real, fdim, (Real x, Real y)) {
  return (soft_compare(x, y) & (less | equal)) != 0 ? 0 : soft_fsub(x, y);
}

INGOT_SOFT(Real, trunc, (Real x)) {
  return to_whole(x, [](Pair) { return false; });
}
INGOT_SOFT(Real, floor, (Real x)) {
  return to_whole(x, [=](Pair fixed) { return is_negative(x) && low(fixed) != 0; });
}
INGOT_SOFT(Real, ceil, (Real x)) { return soft_floor(x ^ sign_bit) ^ sign_bit; }
INGOT_SOFT(Real, round, (Real x)) {
  return to_whole(x, [](Pair fixed) { return low(fixed) >= leading; });
}
INGOT_SOFT(Real, rint, (Real x)) { return to_whole(x, rounds_up); }

INGOT_SOFT(Real, ldexp, (Real x, int exponent)) {
  if (is_nan(x)) return quiet(x);
  if (is_infinite(x)) return x;
  const Parts parts = parts_of(x);
  return rounded(is_negative(x), parts.exponent + std::clamp(exponent, -4 * bias, 4 * bias),
                 parts.digits);
}

INGOT_SOFT(int, ilogb, (Real x)) {
  if (is_nan(x) || is_zero(x)) return INT_MIN;
  return is_infinite(x) ? INT_MAX : parts_of(x).exponent + 63;
}

INGOT_SOFT(Real, from_unsigned, (Pair n)) { return rounded(false, 0, n); }
INGOT_SOFT(Real, from_signed, (Pair n)) {
  const bool negative = high(n) >= leading;
  return rounded(negative, 0, negative ? -n : n);
}

INGOT_SOFT(Real, logb, (Real x)) {
  if (is_nan(x)) return quiet(x);
  if (is_zero(x) || is_infinite(x)) return with_sign(is_zero(x), infinity);
  return soft_from_signed(soft_ilogb(x));
}

INGOT_SOFT(Real, nextafter, (Real x, Real y)) {
  const int order = soft_compare(x, y);
  if (order == unordered) return quiet(x, y);
  if (order == equal) return y;
  if (is_zero(x)) return with_sign(is_negative(y), 1);
  // Without the leading digit, neighbours are consecutive integers.
  Pair count = static_cast<Pair>(field_of(x)) << 63U | (low(x) & ~leading);
  count += (order == less) != is_negative(x) ? 1 : -1;
  const Word field = low(count >> 63U);
  return with_sign(is_negative(x), pair(field, low(count) | (field == 0 ? 0 : leading)));
}

/// The low bits of the whole part, in two's complement.
INGOT_SOFT(Pair, to_integer, (Real x)) {
  const Parts parts = parts_of(x);
  if (parts.exponent <= -64 || parts.exponent >= 128) return 0;
  const Pair whole = parts.exponent < 0 ? Pair{parts.digits >> -parts.exponent}
                                        : Pair{parts.digits} << parts.exponent;
  return is_negative(x) ? -whole : whole;
}

INGOT_SOFT(Real, from_double, (double x)) {
  const auto bits = std::bit_cast<Word>(x);
  const int field = static_cast<int>(bits >> 52U & 0x7ffU);
  const Word digits = (bits << 11U & ~leading) | (field == 0 ? 0 : leading);
  if (field != 0x7ff) return rounded(bits >= leading, std::max(field, 1) - 1023 - 63, digits);
  const Real special = with_sign(bits >= leading, pair(last_field, digits));
  return is_nan(special) ? quiet(special) : special;
}

/// With `to_odd`, an inexact result is the neighbour whose last digit is 1. Rounding that to a
/// narrower type gives what rounding `x` would.
INGOT_SOFT(double, to_double, (Real x, int to_odd)) {
  constexpr Word endless = Word{0x7ff} << 52U;
  if (is_nan(x)) x = quiet(x);
  const Parts parts = parts_of(x);
  const int field = parts.exponent + 63 + 1023;
  Word bits = endless;
  if (is_nan(x)) {
    bits |= low(x) >> 11U;
  } else if (field < 0x7ff) {
    const Pair digits = shift_sticky(Pair{parts.digits} << 53U, std::max(1 - field, 0));
    bits = (static_cast<Word>(std::max(field, 1) - 1) << 52U) + high(digits);
    bits = to_odd != 0 ? bits | Word{low(digits) != 0} : bits + Word{rounds_up(digits)};
  }
  return std::bit_cast<double>(bits | (is_negative(x) ? leading : 0));
}

}  // namespace ingot::soft
