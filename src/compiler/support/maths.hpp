#pragma once

// The functions of <cmath> that are written over the pure ones: those with a second result or an
// integer one, and those that POSIX and glibc add.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace ingot::support {

template <class T>
T split_exponent(T x, int* exponent) {
  *exponent = x == 0 || !std::isfinite(x) ? 0 : std::ilogb(x) + 1;
  return std::ldexp(x, -*exponent);
}

template <class T>
T split_fraction(T x, T* whole) {
  *whole = std::trunc(x);
  return std::copysign(std::isinf(x) ? T{0} : x - *whole, x);
}

template <class T>
T remainder_and_quotient(T x, T y, int* quotient) {
  // Only the low three bits of the quotient are promised.
  const T rest = std::remainder(x, y);
  const T reduced = std::fmod(x, 8 * y);
  *quotient = std::isnan(rest) ? 0 : static_cast<int>(std::rint((reduced / y) - (rest / y)));
  return rest;
}

/// Out of range, it gives what glibc does.
template <class T>
long to_long(T whole) {
  return std::fabs(whole) < T{0x1p63} ? static_cast<long>(whole) : std::numeric_limits<long>::min();
}

template <class T>
T scale(T x, long exponent) {
  return std::scalbn(x, static_cast<int>(std::clamp(exponent, -65536L, 65536L)));
}

template <class T>
void sine_and_cosine(T x, T* sine, T* cosine) {
  *sine = std::sin(x);
  *cosine = std::cos(x);
}

template <class T>
T log_gamma_and_sign(T x, int* sign) {
  const T whole = std::floor(x);
  const bool below = x < 0 && x != whole && std::floor(whole / 2) * 2 != whole;
  *sign = below || (x == 0 && std::signbit(x)) ? -1 : 1;
  return std::lgamma(x);
}

template <class T>
T leading_digits(T x) {
  int exponent = 0;
  return 2 * split_exponent(x, &exponent);
}

/// Goes up from the Bessel functions of orders 0 and 1. That is stable for the second kind, and for
/// the first while the order is below `x`.
template <class T>
T bessel_upwards(long order, T x, T before, T value) {
  if (order == 0) return before;
  for (long k = 1; k < order && std::isfinite(value); ++k) {
    before = std::exchange(value, (static_cast<T>(2 * k) / x * value) - before);
  }
  return value;
}

template <class T>
T bessel_first_kind(int n, T x, T zeroth, T first) {
  const long order = n < 0 ? -long{n} : n;
  T value = 0;
  if (order < 2 || !(std::fabs(x) <= static_cast<T>(order))) {
    value = bessel_upwards(order, x, zeroth, first);
  } else {
    // The ratios of neighbouring orders are a continued fraction. Start from the larger known one,
    // since the other may be near a zero.
    const bool from_first = std::fabs(first) > std::fabs(zeroth);
    value = from_first ? first : zeroth;
    T ratio = 0;
    const long last = order + 16 + static_cast<long>(std::sqrt(40 * static_cast<float>(order)));
    for (long k = last; k > (from_first ? 1 : 0) && value != 0; --k) {
      ratio = x / (static_cast<T>(2 * k) - (x * ratio));
      if (k <= order) value *= ratio;
    }
  }
  return n < 0 && order % 2 == 1 ? -value : value;
}

template <class T>
T bessel_second_kind(int n, T x, T zeroth, T first) {
  const T value = bessel_upwards(n < 0 ? -long{n} : n, x, zeroth, first);
  return n < 0 && n % 2 != 0 ? -value : value;
}

}  // namespace ingot::support

// The assembler names keep these clear of the C library's declarations.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define INGOT_DEFINE(suffix, Result, name, parameters, value) \
  Result support_##name parameters asm(#name suffix);         \
  Result support_##name parameters { return value; }

#define INGOT_MATHS(T, suffix)                                                                   \
  INGOT_DEFINE(#suffix, T, frexp, (T x, int* exponent), split_exponent(x, exponent))             \
  INGOT_DEFINE(#suffix, T, modf, (T x, T * whole), split_fraction(x, whole))                     \
  INGOT_DEFINE(#suffix, T, remquo, (T x, T y, int* bits), remainder_and_quotient(x, y, bits))    \
  INGOT_DEFINE(#suffix, void, sincos, (T x, T * sine, T * cosine),                               \
               sine_and_cosine(x, sine, cosine))                                                 \
  INGOT_DEFINE(#suffix, T, nan, (T* /*tag*/), std::numeric_limits<T>::quiet_NaN())               \
  INGOT_DEFINE(#suffix, long, lround, (T x), to_long(std::round(x)))                             \
  INGOT_DEFINE(#suffix, long, llround, (T x), to_long(std::round(x)))                            \
  INGOT_DEFINE(#suffix, long, lrint, (T x), to_long(std::rint(x)))                               \
  INGOT_DEFINE(#suffix, long, llrint, (T x), to_long(std::rint(x)))                              \
  INGOT_DEFINE(#suffix, T, scalbln, (T x, long exponent), scale(x, exponent))                    \
  INGOT_DEFINE(#suffix, T, significand, (T x), leading_digits(x))                                \
  INGOT_DEFINE(#suffix, T, drem, (T x, T y), std::remainder(x, y))                               \
  INGOT_DEFINE(#suffix, T, gamma, (T x), std::lgamma(x))                                         \
  INGOT_DEFINE(#suffix "_r", T, lgamma, (T x, int* sign), log_gamma_and_sign(x, sign))           \
  INGOT_DEFINE(#suffix, T, nextup, (T x), std::nextafter(x, std::numeric_limits<T>::infinity())) \
  INGOT_DEFINE(#suffix, T, nextdown, (T x),                                                      \
               std::nextafter(x, -std::numeric_limits<T>::infinity()))                           \
  INGOT_DEFINE(#suffix, T, jn, (int n, T x),                                                     \
               bessel_first_kind(n, x, j0##suffix(x), j1##suffix(x)))                            \
  INGOT_DEFINE(#suffix, T, yn, (int n, T x), bessel_second_kind(n, x, y0##suffix(x), y1##suffix(x)))
// NOLINTEND(bugprone-macro-parentheses)
