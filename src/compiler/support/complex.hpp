#pragma once

// What std::complex calls: the compiler's routines for products and quotients, and the C library's
// complex functions. Zeros, infinities and NaNs give what C's Annex G asks for, and parts near
// either end of the range are rescaled. `tanh` and the inverse functions follow Kahan,
// "Branch Cuts for Complex Elementary Functions" (1987). A function of `float` uses no `double`,
// which Apple's GPUs lack.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

namespace ingot::support {

template <class T>
struct Z {
  T re;
  T im;
};

template <class T>
using Limits = std::numeric_limits<T>;
template <class T>
constexpr T infinity = Limits<T>::infinity();
template <class T>
constexpr T not_a_number = Limits<T>::quiet_NaN();
template <class T>
constexpr T ln2 = std::numbers::ln2_v<T>;
template <class T>
constexpr T right_angle = std::numbers::pi_v<T> / 2;
template <class T>
constexpr bool is_float = std::is_same_v<T, float>;
/// Beside a number this large, 1 is lost.
template <class T>
constexpr T vast = 1 / Limits<T>::epsilon();

/// The nearest power of two that is a normal number.
inline float two_to(int exponent) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(std::clamp(exponent + 127, 1, 254))
                              << 23U);
}

/// `digits` times 2 to the `exponent`, which may lie outside the range of `float`.
struct Unbounded {
  float digits;
  int exponent;
};

inline Unbounded unbounded(float x) {
  constexpr int of_zero = -1000;
  const bool tiny = std::fabs(x) < Limits<float>::min();
  const float normal = tiny ? x * 0x1p23F : x;
  const auto field = static_cast<int>(std::bit_cast<std::uint32_t>(std::fabs(normal)) >> 23U);
  const int exponent = std::min(field - 127, 126);
  return {normal * two_to(-exponent), x == 0 ? of_zero : exponent - (tiny ? 23 : 0)};
}

inline float bounded(float digits, int exponent) {
  return digits * two_to(exponent / 2) * two_to(exponent - (exponent / 2));
}

/// `a * b + c * d`, accurate even where the products cancel.
inline float dot(float a, float b, float c, float d) {
  const float second = c * d;
  const float sum = std::fma(a, b, second);
  const float lost = std::fma(c, d, -second);
  return std::fabs(lost) > 0 ? sum + lost : sum;
}

inline Unbounded dot(Unbounded a, Unbounded b, Unbounded c, Unbounded d) {
  const int first = a.exponent + b.exponent;
  const int second = c.exponent + d.exponent;
  const int exponent = std::max(first, second);
  return {dot(a.digits * two_to(first - exponent), b.digits, c.digits * two_to(second - exponent),
              d.digits),
          exponent};
}

/// A rounded result, and what the rounding lost.
template <class T>
struct Exact {
  T high;
  T low;
};

template <class T>
Exact<T> exact_sum(T a, T b) {
  const T sum = a + b;
  const T part = sum - a;
  return {sum, (a - (sum - part)) + (b - part)};
}

template <class T>
Exact<T> exact_square(T x) {
  return {x * x, std::fma(x, x, -(x * x))};
}

/// The larger magnitude of the parts, of which a NaN does not count.
template <class T>
T larger_part(Z<T> z) {
  return std::fmax(std::fabs(z.re), std::fabs(z.im));
}

/// |z|^2 - 1, accurate near the unit circle too.
template <class T>
T norm_less_one(Z<T> z) {
  const bool steep = std::fabs(z.re) < std::fabs(z.im);
  const Exact<T> large = exact_square(steep ? z.im : z.re);
  const Exact<T> small = exact_square(steep ? z.re : z.im);
  const Exact<T> first = exact_sum(large.high, T{-1});
  const Exact<T> second = exact_sum(first.high, small.high);
  const Exact<T> lows = exact_sum(large.low, small.low);
  return ((second.high + first.low) + lows.high) + (second.low + lows.low);
}

/// An infinite number as a direction: each part 1 if infinite and else 0, with its sign.
template <class T>
Z<T> direction(Z<T> z) {
  return {std::copysign(T(std::isinf(z.re)), z.re), std::copysign(T(std::isinf(z.im)), z.im)};
}
template <class T>
Z<T> without_nans(Z<T> z) {
  return {std::isnan(z.re) ? T{0} : z.re, std::isnan(z.im) ? T{0} : z.im};
}
template <class T>
bool is_infinite(Z<T> z) {
  return std::isinf(z.re) || std::isinf(z.im);
}
template <class T>
Z<T> plain_product(Z<T> a, Z<T> b) {
  return {(a.re * b.re) - (a.im * b.im), (a.re * b.im) + (a.im * b.re)};
}
template <class T>
Z<T> scaled(Z<T> z, T factor) {
  return {z.re * factor, z.im * factor};
}
template <class T>
Z<T> times_i(Z<T> z) {
  return {-z.im, z.re};
}
template <class T>
Z<T> over_i(Z<T> z) {
  return {z.im, -z.re};
}

template <class T>
Z<T> product(Z<T> a, Z<T> b) {
  const Z<T> plain = plain_product(a, b);
  if (!std::isnan(plain.re) || !std::isnan(plain.im)) return plain;
  if (!is_infinite(a) && !is_infinite(b) && !std::isinf(larger_part(a) * larger_part(b))) {
    return plain;
  }
  return scaled(plain_product(is_infinite(a) ? direction(a) : without_nans(a),
                              is_infinite(b) ? direction(b) : without_nans(b)),
                infinity<T>);
}

/// A factor for both operands that keeps Smith's method in range, after Baudin and Smith, "A Robust
/// Complex Division in Scilab" (2012). The thresholds are GCC's, so quotients round as on the host.
template <class T>
T common_factor(Z<T> a, Z<T> b) {
  using L = Limits<T>;
  const T size = larger_part(b);
  if (size >= L::max() / 2) return 0.5;
  const bool has_room = std::fmax(size, larger_part(a)) < L::max() / 2 * L::epsilon();
  const bool has_subnormal = std::fmin(std::fabs(a.re), std::fabs(a.im)) < L::min();
  return size < L::epsilon() || (has_subnormal && has_room) ? vast<T> : 1;
}

/// Smith's method, which does not square the divisor.
template <class T>
Z<T> plain_quotient(Z<T> a, Z<T> b) {
  if (std::fabs(b.re) < std::fabs(b.im)) {
    a = over_i(a);
    b = over_i(b);
  }
  const T ratio = b.im / b.re;
  const T length = b.re + (b.im * ratio);
  const Z<T> turned = std::fabs(ratio) > Limits<T>::min()
                          ? scaled(a, ratio)
                          : scaled({a.re / b.re, a.im / b.re}, b.im);
  return {(a.re + turned.im) / length, (a.im - turned.re) / length};
}

/// Whether products of such parts, and their rounding errors, are far from both ends of the range.
inline bool is_moderate(Z<float> z) {
  const auto fits = [](float x) { return x == 0 || (x > 0x1p-40F && x < 0x1p40F); };
  return fits(std::fabs(z.re)) && fits(std::fabs(z.im));
}

/// The host divides floats as doubles, so each part is accurate, however small beside the other.
inline Z<float> plain_quotient(Z<float> a, Z<float> b) {
  if (is_moderate(a) && is_moderate(b)) {
    const float norm = std::fma(b.re, b.re, b.im * b.im);
    return {dot(a.re, b.re, a.im, b.im) / norm, dot(a.im, b.re, -a.re, b.im) / norm};
  }
  const Unbounded p = unbounded(a.re);
  const Unbounded q = unbounded(a.im);
  const Unbounded r = unbounded(b.re);
  const Unbounded s = unbounded(b.im);
  const Unbounded norm = dot(r, r, s, s);
  const auto divided = [&](Unbounded x) {
    return bounded(x.digits / norm.digits, x.exponent - norm.exponent);
  };
  return {divided(dot(p, r, q, s)), divided(dot(q, r, {-p.digits, p.exponent}, s))};
}

template <class T>
Z<T> quotient(Z<T> a, Z<T> b) {
  if constexpr (!is_float<T>) {
    const T factor = common_factor(a, b);
    a = scaled(a, factor);
    b = scaled(b, factor);
  }
  const Z<T> plain = plain_quotient(a, b);
  if (!std::isnan(plain.re) || !std::isnan(plain.im)) return plain;
  if (b.re == 0 && b.im == 0) return scaled(a, std::copysign(infinity<T>, b.re));
  const Z<T> conjugate{b.re, -b.im};
  if (is_infinite(a) && !is_infinite(b)) {
    return scaled(plain_product(direction(a), conjugate), infinity<T>);
  }
  return is_infinite(b) ? scaled(plain_product(a, direction(conjugate)), T{0}) : plain;
}

/// The greatest integer whose exponential is finite, and that exponential.
template <class T>
constexpr T last_exponent = is_float<T> ? 88 : 709;
template <class T>
constexpr auto last_power =
    static_cast<T>(is_float<T> ? 1.6516362549940018e38 : 8.218407461554972e307);
template <>
inline constexpr long double last_exponent<long double> = 11356;
template <>
inline constexpr long double last_power<long double> = 7.049145799985662438462e4931L;

/// `z` times `factor` times e^x. With a tiny `z` that is finite long after e^x has overflowed.
template <class T>
Z<T> times_exp(Z<T> z, T x, T factor) {
  for (int step = 0; step < 2 && x > last_exponent<T>; ++step) {
    z = scaled(z, last_power<T> * factor);
    x -= last_exponent<T>;
    factor = 1;
  }
  return scaled(z, std::exp(x) * factor);
}

template <class T>
Z<T> exp(Z<T> z) {
  if (std::isinf(z.re) && !std::isfinite(z.im)) {
    return z.re < 0 ? Z<T>{0, std::copysign(T{0}, z.im)} : Z<T>{z.re, not_a_number<T>};
  }
  const Z<T> result = times_exp({std::cos(z.im), std::sin(z.im)}, z.re, T{1});
  return {result.re, z.im == 0 ? z.im : result.im};
}

/// log |z|, away from the unit circle.
template <class T>
T log_length(Z<T> z) {
  const T large = larger_part(z);
  const bool tiny = large < Limits<T>::min();
  const bool huge = large > Limits<T>::max() / 2;
  if (tiny || huge) z = scaled(z, tiny ? vast<T> : T{0.5});
  const T length = std::log(std::hypot(z.re, z.im));
  if (tiny) return length - ((Limits<T>::digits - 1) * ln2<T>);
  return huge ? length + ln2<T> : length;
}

template <class T>
Z<T> log(Z<T> z) {
  const T norm = (z.re * z.re) + (z.im * z.im);
  const bool near_one = norm > T{0.5} && norm < 4;
  return {near_one ? std::log1p(norm_less_one(z)) / 2 : log_length(z), std::atan2(z.im, z.re)};
}

template <class T>
Z<T> sqrt(Z<T> z) {
  if (std::isinf(z.im)) return {infinity<T>, z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  const bool tiny = larger_part(z) < Limits<T>::min() * vast<T>;
  const Z<T> near = scaled(z, tiny ? vast<T> * vast<T> : T{0.25});
  const T large =
      std::sqrt((std::fabs(near.re) + std::hypot(near.re, near.im)) / 2) * (tiny ? 1 / vast<T> : 2);
  const T small = std::fabs(z.im) / (2 * large);
  return z.re < 0 ? Z<T>{small, std::copysign(large, z.im)}
                  : Z<T>{large, std::copysign(small, z.im)};
}

/// sinh(x) times the real part of `z`, and cosh(x) times its imaginary part.
template <class T>
Z<T> times_hyperbolic(Z<T> z, T x) {
  if (std::fabs(x) > last_exponent<T>) {
    return times_exp({x < 0 ? -z.re : z.re, z.im}, std::fabs(x), T{0.5});
  }
  return {std::sinh(x) * z.re, std::cosh(x) * z.im};
}

template <class T>
Z<T> sinh(Z<T> z) {
  if (!std::isfinite(z.im) && (z.re == 0 || std::isinf(z.re))) {
    return {z.re == 0 ? z.re : infinity<T>, not_a_number<T>};
  }
  const Z<T> result = times_hyperbolic({std::cos(z.im), std::sin(z.im)}, z.re);
  return {result.re, z.im == 0 ? z.im : result.im};
}

template <class T>
Z<T> cosh(Z<T> z) {
  if (!std::isfinite(z.im) && z.re == 0) return {not_a_number<T>, 0};
  if (!std::isfinite(z.im) && std::isinf(z.re)) return {infinity<T>, not_a_number<T>};
  const Z<T> swapped = times_hyperbolic({std::sin(z.im), std::cos(z.im)}, z.re);
  if (z.im != 0) return {swapped.im, swapped.re};
  return {swapped.im, std::isnan(z.re) ? z.im : z.im * std::copysign(T{1}, z.re)};
}

template <class T>
Z<T> tanh(Z<T> z) {
  const T one = std::copysign(T{1}, z.re);
  if (!std::isfinite(z.im)) {
    if (std::isinf(z.re)) return {one, std::copysign(T{0}, z.im)};
    return {z.re == 0 ? z.re : not_a_number<T>, not_a_number<T>};
  }
  const T t = std::tan(z.im);
  const T beta = 1 + (t * t);
  if (std::fabs(z.re) > 20) return {one, 4 * t / beta * std::exp(-2 * std::fabs(z.re))};
  const T s = std::sinh(z.re);
  const T bottom = 1 + (beta * s * s);
  return {beta * std::sqrt(1 + (s * s)) * s / bottom, z.im == 0 ? z.im : t / bottom};
}

/// What asin(z) and acos(z) are made of. But for its sign, both have the imaginary part `height`.
template <class T>
struct Arc {
  Z<T> of_sine;    ///< The real part of asin(z) is the argument of this.
  Z<T> of_cosine;  ///< That of acos(z) is the argument of this, times `turns`.
  T turns;
  T height;
};

template <class T>
Arc<T> arc(Z<T> z) {
  const T y = std::fabs(z.im);
  if (larger_part(z) > vast<T>) return {{y, z.re}, {z.re, y}, 1, log_length(z) + ln2<T>};
  const Z<T> a = sqrt(Z<T>{1 - z.re, y});
  const Z<T> b = sqrt(Z<T>{1 + z.re, y});
  const T height = std::asinh((a.re * b.im) + (a.im * b.re));
  // On the imaginary axis the angles are known even if the height is NaN.
  if (z.re == 0) return {{1, z.re}, {0, 1}, 1, height};
  return {{(a.re * b.re) + (a.im * b.im), z.re}, {b.re, a.re}, 2, height};
}

template <class T>
Z<T> asin(Z<T> z) {
  const Arc<T> parts = arc(z);
  return {std::atan2(parts.of_sine.im, parts.of_sine.re), std::copysign(parts.height, z.im)};
}

template <class T>
Z<T> acos(Z<T> z) {
  const Arc<T> parts = arc(z);
  return {parts.turns * std::atan2(parts.of_cosine.im, parts.of_cosine.re),
          std::copysign(parts.height, -z.im)};
}

template <class T>
Z<T> acosh(Z<T> z) {
  const Z<T> w = acos(z);
  return {std::fabs(w.im), std::isnan(z.im) ? w.re : std::copysign(w.re, z.im)};
}

template <class T>
Z<T> atanh(Z<T> z) {
  if (is_infinite(z) || std::fabs(z.re) + std::fabs(z.im) > vast<T> * vast<T>) {
    const T half_length = std::hypot(z.re / 2, z.im / 2);
    return {is_infinite(z) ? std::copysign(T{0}, z.re) : z.re / half_length / half_length / 4,
            std::isnan(z.im) ? z.im : std::copysign(right_angle<T>, z.im)};
  }
  const T x = std::fabs(z.re);
  const T y = std::fabs(z.im);
  // Beside the pole, the square of y may underflow.
  const T size = x == 1 && y < 1 / vast<T>
                     ? (ln2<T> - std::log(y)) / 2
                     : std::log1p(4 * x / (((1 - x) * (1 - x)) + (y * y))) / 4;
  return {std::copysign(x == 0 ? x : size, z.re), std::atan2(2 * z.im, 0 - norm_less_one(z)) / 2};
}

template <class T>
Z<T> sin(Z<T> z) {
  return over_i(sinh(times_i(z)));
}
template <class T>
Z<T> cos(Z<T> z) {
  return cosh(times_i(z));
}
template <class T>
Z<T> tan(Z<T> z) {
  return over_i(tanh(times_i(z)));
}
template <class T>
Z<T> asinh(Z<T> z) {
  return over_i(asin(times_i(z)));
}
template <class T>
Z<T> atan(Z<T> z) {
  return over_i(atanh(times_i(z)));
}
template <class T>
Z<T> proj(Z<T> z) {
  return is_infinite(z) ? Z<T>{infinity<T>, std::copysign(T{0}, z.im)} : z;
}

}  // namespace ingot::support

/// Those above that take one complex number and give one.
#define INGOT_COMPLEX_FUNCTIONS(X) \
  X(exp)                           \
  X(log)                           \
  X(sqrt)                          \
  X(sin)                           \
  X(cos) X(tan) X(sinh) X(cosh) X(tanh) X(asin) X(acos) X(atan) X(asinh) X(acosh) X(atanh) X(proj)
