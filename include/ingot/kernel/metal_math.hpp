#pragma once

// The maths of Metal.jl's kernels that C++20's <cmath> lacks, for kernels and the host.
//
// Many programs have a `sign` or an `rsqrt` of their own, and so do CUDA and newer C libraries. The
// functions here are templates that reach their arguments through a conversion, so any such
// function is a better match, and no call is ambiguous.

#include <cmath>
#include <concepts>
#include <limits>
#include <numbers>

#include <ingot/kernel/half.hpp>
#include <ingot/kernel/half_math.hpp>

namespace ingot {
namespace detail::maths {

/// Takes a `T` and nothing else, except that an integer counts as a `double`, as in <cmath>.
template <class T>
struct Argument {
  template <class U>
    requires std::same_as<U, T> || (std::same_as<T, double> && std::integral<U>)
  constexpr Argument(U x) : value(static_cast<T>(x)) {}
  T value;
};

/// Takes any number.
template <class T>
struct Exponent {
  template <class U>
    requires Arithmetic<U> || is_float16<U>
  constexpr Exponent(U x) : value(static_cast<Widened<T>>(x)) {}
  Widened<T> value;
};

/// The coefficients start with the constant one.
template <class T, std::same_as<T>... Higher>
T polynomial(T x, T constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return constant;
  } else {
    return std::fma(maths::polynomial(x, higher...), x, constant);
  }
}

inline constexpr long double pi = std::numbers::pi_v<long double>;

/// The coefficient of x^n in the Taylor series of sin(pi x) + cos(pi x).
template <int n>
inline constexpr long double taylor = taylor<n - 1> * (n % 2 == 0 ? -pi : pi) / n;
template <>
inline constexpr long double taylor<0> = 1;

/// Every other term from the `n`th on, divided by x^n, as far as it matters for |x| <= 1/4.
template <int n, class T>
T series(T square) {
  constexpr auto coefficient = static_cast<T>(taylor<n>);
  if constexpr (n >= (sizeof(T) == 4 ? 9 : 16)) {
    return coefficient;
  } else {
    return std::fma(series<n + 2>(square), square, coefficient);
  }
}

template <class T>
T near_sinpi(T x) {
  constexpr auto high = static_cast<T>(pi);
  constexpr auto low = static_cast<T>(pi - high);
  return std::fma(x, high, x * std::fma(series<3>(x * x), x * x, low));
}

/// An angle of pi x, reduced without rounding.
template <class T>
struct HalfTurns {
  explicit HalfTurns(T x)
      : whole(x),
        turned(x - (2 * std::rint(x / 2))),
        backward(std::fabs(turned) > T{0.5}),
        acute(backward ? 1 - std::fabs(turned) : std::fabs(turned)) {}

  [[nodiscard]] T sine() const {
    const T size = acute > T{0.25} ? series<0>(rest() * rest()) : near_sinpi(acute);
    return std::copysign(size, acute == 0 ? whole : turned);
  }
  [[nodiscard]] T cosine() const {
    const T size = acute > T{0.25} ? near_sinpi(rest()) : series<0>(acute * acute);
    return backward ? -size : size;
  }
  [[nodiscard]] T rest() const { return T{0.5} - acute; }

  T whole;
  T turned;  ///< From -1 to 1.
  bool backward;
  T acute;  ///< From 0 to 1/2.
};

template <class T>
T sinpi(T x) {
  return HalfTurns<Widened<T>>(x).sine();
}

template <class T>
T cospi(T x) {
  return HalfTurns<Widened<T>>(x).cosine();
}

template <class T>
T tanpi(T x) {
  using W = Widened<T>;
  const HalfTurns<W> angle(x);
  const W ratio = angle.sine() / angle.cosine();
  return angle.acute == W{0.25} ? std::copysign(W{1}, ratio) : ratio;
}

// erfinv(x) / x as a function of w = -log(1 - x^2), in the pieces that Giles chose in
// "Approximating the erfinv function" (2011). The polynomials interpolate it at Chebyshev points.

float erfinv_ratio(std::same_as<float> auto w) {
  if (w < 5) {
    return polynomial(w - 2.5F, 1.50140936F, 0.246640279F, -0.00417739288F, -0.00125272639F,
                      0.000218349386F, -4.97241969e-06F, -3.46398527e-06F, 4.68131348e-07F,
                      2.33359672e-08F, -8.93192597e-09F);
  }
  return polynomial(std::sqrt(w) - 3, 2.83297679F, 1.00167507F, 0.00944574382F, -0.00763913903F,
                    0.00568267852F, -0.00358781577F, 0.00149722251F, -7.60479017e-05F,
                    -0.000319926673F, 0.000129241755F);
}

double erfinv_ratio(std::same_as<double> auto w) {
  if (w < 6.25) {
    return polynomial(w - 3.125, 1.6536545626831027, 0.2401581824255883, -0.00603367087142785,
                      -0.000740702534154477, 0.00018673420802464837, -1.3882523394405316e-05,
                      -1.3654691850603575e-06, 4.234788173782339e-07, -2.9070382262927266e-08,
                      -4.11266082002324e-09, 1.0512181539804126e-09, -5.414287198084716e-11,
                      -1.2976885526532075e-11, 2.6304834740560442e-12, -8.118399443074353e-14,
                      -4.001237735091896e-14, 6.596407712420834e-15, -4.0282154327661744e-17,
                      -1.3016928016796445e-16, 1.557432024623325e-17, 1.150022252066253e-18,
                      -3.4996044354754177e-19, -1.113483769832702e-21, 3.240704459379902e-21);
  }
  if (w < 16) {
    return polynomial(std::sqrt(w) - 3.25, 3.0838856104922208, 1.0052589676941652,
                      0.00537091455357168, -0.003751208508215561, 0.0024914420969817607,
                      -0.0016882755357337071, 0.0009532893637435638, -0.00035503780975963814,
                      2.4031257015092525e-05, 6.828708654753377e-05, -4.731898412011245e-05,
                      1.2465167157087251e-05, 2.9257291901789823e-06, -3.986084395214756e-06,
                      1.4987130784186127e-06, -2.7004219280868947e-08, -2.713451105439456e-07,
                      1.3104351499972014e-07, 6.969241977629694e-10, -1.5102695423335065e-08);
  }
  return polynomial(std::sqrt(w) - 5, 4.849906401408584, 1.0103004648645453, -0.0001387193183793902,
                    -0.00021503011982656274, 7.599527807604776e-05, -1.9681770719043677e-05,
                    4.526052743790951e-06, -9.9302927406069e-07, 2.290516780486715e-07,
                    -6.755650411430056e-08, 2.9021987809100164e-08, -1.525464535688987e-08,
                    7.815701028842222e-09, -3.471592786518304e-09, 1.3217356090705064e-09,
                    -4.3752073162016196e-10, 6.646144734325846e-11, 4.2883063927487056e-11,
                    -1.968931701962243e-11);
}

template <class T>
T erfinv(T value) {
  using W = Widened<T>;
  const W x = value;
  if (std::fabs(x) == 1) return x * std::numeric_limits<W>::infinity();
  return x * erfinv_ratio(-std::log(std::fma(-x, x, W{1})));
}

template <class T>
T sign(T x) {
  if (x == 0) return x;
  return static_cast<T>((x > 0 ? 1 : 0) - (x < 0 ? 1 : 0));
}

template <class T>
T fract(T x) {
  constexpr T below_one = 1 - (std::numeric_limits<T>::epsilon() / 2);
  const T rest = x - ingot::floor(x);
  return rest > below_one ? below_one : rest;
}

template <class T>
T powr(T base, Widened<T> y) {
  using W = Widened<T>;
  const W x = base;
  // Where exp(y log(x)) has no value, `pow` may still have one.
  const bool undefined = !(x >= 0) || std::isnan(y) || (x == 1 && std::isinf(y)) ||
                         (y == 0 && (x == 0 || std::isinf(x)));
  return undefined ? std::numeric_limits<W>::quiet_NaN() : std::pow(std::fabs(x), y);
}

template <class T>
T rsqrt(T x) {
  return 1 / std::sqrt(static_cast<Widened<T>>(x));
}

}  // namespace detail::maths

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INGOT_FOR_EACH_REAL(overload, name) \
  overload(name, float) overload(name, double) overload(name, half) overload(name, bfloat16)
#define INGOT_OF_ONE(name, T)                                                        \
  template <class Result = T>                                                        \
  Result name(detail::maths::Argument<T> x) {                                        \
    return detail::by_default([=] { return detail::maths::name<Result>(x.value); }); \
  }
#define INGOT_OF_TWO(name, T)                                                                 \
  template <class Result = T>                                                                 \
  Result name(detail::maths::Argument<T> x, detail::maths::Exponent<T> y) {                   \
    return detail::by_default([=] { return detail::maths::name<Result>(x.value, y.value); }); \
  }

/// sin(pi x). It is exact wherever the result is 0, 1 or -1.
INGOT_FOR_EACH_REAL(INGOT_OF_ONE, sinpi)
/// cos(pi x). It is exact wherever the result is 0, 1 or -1.
INGOT_FOR_EACH_REAL(INGOT_OF_ONE, cospi)
/// tan(pi x). It is exact wherever the result is 0, 1, -1 or infinite.
INGOT_FOR_EACH_REAL(INGOT_OF_ONE, tanpi)
/// The inverse of `erf`. It is infinite at 1 and -1, and NaN beyond them.
INGOT_FOR_EACH_REAL(INGOT_OF_ONE, erfinv)
/// 1 or -1. As in Metal, a zero gives itself and a NaN gives 0.
INGOT_FOR_EACH_REAL(INGOT_OF_ONE, sign)
/// `x - floor(x)`, kept below 1.
INGOT_FOR_EACH_REAL(INGOT_OF_ONE, fract)
/// `x` to the power `y`, in the type of `x`. It is NaN where exp(y log(x)) is.
INGOT_FOR_EACH_REAL(INGOT_OF_TWO, powr)
/// One over the square root.
INGOT_FOR_EACH_REAL(INGOT_OF_ONE, rsqrt)

// The C library's functions of `double` must not take the narrower types.
#define INGOT_BEFORE_LIBC(name)                                                 \
  template <class T, class... More>                                             \
    requires std::same_as<detail::Widened<T>, float>                            \
  auto name(T x, More... more) -> decltype(detail::maths::name(x, more...)) {   \
    return detail::by_default([=] { return detail::maths::name(x, more...); }); \
  }
#if __GLIBC__ == 2 && __GLIBC_MINOR__ >= 41
/// `sinpi` of a `float` or a 16-bit real.
INGOT_BEFORE_LIBC(sinpi)
/// `cospi` of a `float` or a 16-bit real.
INGOT_BEFORE_LIBC(cospi)
/// `tanpi` of a `float` or a 16-bit real.
INGOT_BEFORE_LIBC(tanpi)
#endif
#if __GLIBC__ == 2 && __GLIBC_MINOR__ >= 42
/// `powr` of a `float` or a 16-bit real.
INGOT_BEFORE_LIBC(powr)
/// `rsqrt` of a `float` or a 16-bit real.
INGOT_BEFORE_LIBC(rsqrt)
#endif

#undef INGOT_BEFORE_LIBC
#undef INGOT_OF_TWO
#undef INGOT_OF_ONE
#undef INGOT_FOR_EACH_REAL
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace ingot
