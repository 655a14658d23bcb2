// The functions of <cmath> that have a second result or an integer one, over the pure ones.

#include <cmath>
#include <limits>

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
  long support_lround(T x) { return static_cast<long>(std::round(x)); }                        \
  long support_llround(T x) asm("llround" suffix);                                             \
  long support_llround(T x) { return static_cast<long>(std::round(x)); }                       \
  long support_lrint(T x) asm("lrint" suffix);                                                 \
  long support_lrint(T x) { return static_cast<long>(std::rint(x)); }                          \
  long support_llrint(T x) asm("llrint" suffix);                                               \
  long support_llrint(T x) { return static_cast<long>(std::rint(x)); }

INGOT_MATHS(float, "f")
INGOT_MATHS(double, "")
