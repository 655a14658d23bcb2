// The functions of <cmath> that are written over the pure ones: those with a second result or an
// integer one, and those that C23 added.

#include <algorithm>
#include <cmath>
#include <limits>

#include <ingot/kernel/metal_math.hpp>

namespace {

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
  return std::scalbn(x, static_cast<int>(std::clamp(exponent, -4096L, 4096L)));
}

}  // namespace

// The assembler names keep these clear of the C library's declarations.
#define INGOT_MATHS(T, suffix)                                                                 \
  T support_frexp(T x, int* exponent) asm("frexp" suffix);                                     \
  T support_frexp(T x, int* exponent) { return split_exponent(x, exponent); }                  \
  T support_modf(T x, T* whole) asm("modf" suffix);                                            \
  T support_modf(T x, T* whole) { return split_fraction(x, whole); }                           \
  T support_remquo(T x, T y, int* quotient) asm("remquo" suffix);                              \
  T support_remquo(T x, T y, int* quotient) { return remainder_and_quotient(x, y, quotient); } \
  void support_sincos(T x, T* sine, T* cosine) asm("sincos" suffix);                           \
  void support_sincos(T x, T* sine, T* cosine) {                                               \
    *sine = std::sin(x);                                                                       \
    *cosine = std::cos(x);                                                                     \
  }                                                                                            \
  T support_nan(T* /*tag*/) asm("nan" suffix);                                                 \
  T support_nan(T* /*tag*/) { return std::numeric_limits<T>::quiet_NaN(); }                    \
  long support_lround(T x) asm("lround" suffix);                                               \
  long support_lround(T x) { return to_long(std::round(x)); }                                  \
  long support_llround(T x) asm("llround" suffix);                                             \
  long support_llround(T x) { return to_long(std::round(x)); }                                 \
  long support_lrint(T x) asm("lrint" suffix);                                                 \
  long support_lrint(T x) { return to_long(std::rint(x)); }                                    \
  long support_llrint(T x) asm("llrint" suffix);                                               \
  long support_llrint(T x) { return to_long(std::rint(x)); }                                   \
  T support_scalbln(T x, long exponent) asm("scalbln" suffix);                                 \
  T support_scalbln(T x, long exponent) { return scale(x, exponent); }                         \
  T support_sinpi(T x) asm("sinpi" suffix);                                                    \
  T support_sinpi(T x) { return ingot::detail::maths::sinpi(x); }                              \
  T support_cospi(T x) asm("cospi" suffix);                                                    \
  T support_cospi(T x) { return ingot::detail::maths::cospi(x); }                              \
  T support_tanpi(T x) asm("tanpi" suffix);                                                    \
  T support_tanpi(T x) { return ingot::detail::maths::tanpi(x); }                              \
  T support_rsqrt(T x) asm("rsqrt" suffix);                                                    \
  T support_rsqrt(T x) { return ingot::detail::maths::rsqrt(x); }                              \
  T support_powr(T x, T y) asm("powr" suffix);                                                 \
  T support_powr(T x, T y) { return ingot::detail::maths::powr(x, y); }

INGOT_MATHS(float, "f")
INGOT_MATHS(double, "")
