// What std::complex calls: the compiler's routines for products and quotients, with the infinities
// of C's Annex G, and the C library's complex functions. The inverse functions follow Kahan,
// "Branch Cuts for Complex Elementary Functions" (1987).

#include <cmath>
#include <limits>

template <class T>
struct Z {
  T re;
  T im;
};

namespace {

template <class T>
constexpr T infinity = std::numeric_limits<T>::infinity();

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
  if (!std::isnan(plain.re) || !std::isnan(plain.im) || (!is_infinite(a) && !is_infinite(b))) {
    return plain;
  }
  return scaled(plain_product(is_infinite(a) ? direction(a) : without_nans(a),
                              is_infinite(b) ? direction(b) : without_nans(b)),
                infinity<T>);
}

/// Smith's method, which does not square the divisor.
template <class T>
Z<T> quotient(Z<T> a, Z<T> b) {
  const bool steep = std::fabs(b.re) < std::fabs(b.im);
  const Z<T> top = steep ? over_i(a) : a;
  const Z<T> bottom = steep ? over_i(b) : b;
  const T ratio = bottom.im / bottom.re;
  const T length = bottom.re + (bottom.im * ratio);
  const Z<T> plain{(top.re + (top.im * ratio)) / length, (top.im - (top.re * ratio)) / length};
  if (!std::isnan(plain.re) || !std::isnan(plain.im)) return plain;
  if (b.re == 0 && b.im == 0) return scaled(a, std::copysign(infinity<T>, b.re));
  const Z<T> conjugate{b.re, -b.im};
  if (is_infinite(a) && !is_infinite(b)) {
    return scaled(plain_product(direction(a), conjugate), infinity<T>);
  }
  return is_infinite(b) ? scaled(plain_product(a, direction(conjugate)), T{0}) : plain;
}

template <class T>
Z<T> exp(Z<T> z) {
  if (z.im == 0) return {std::exp(z.re), z.im};
  return scaled(Z<T>{std::cos(z.im), std::sin(z.im)}, std::exp(z.re));
}
template <class T>
Z<T> log(Z<T> z) {
  const T large = std::fmax(std::fabs(z.re), std::fabs(z.im));
  const T small = std::fmin(std::fabs(z.re), std::fabs(z.im));
  const T length = std::hypot(z.re, z.im);
  const bool near_one = length > T{0.75} && length < T{1.5};
  return {near_one ? std::log1p(std::fma(small, small, (large - 1) * (large + 1))) / 2
                   : std::log(length),
          std::atan2(z.im, z.re)};
}
template <class T>
Z<T> sqrt(Z<T> z) {
  if (std::isinf(z.im)) return {infinity<T>, z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  const T large = std::sqrt((std::fabs(z.re) / 2) + std::hypot(z.re / 2, z.im / 2));
  const T small = std::fabs(z.im) / (2 * large);
  return z.re < 0 ? Z<T>{small, std::copysign(large, z.im)}
                  : Z<T>{large, std::copysign(small, z.im)};
}
template <class T>
Z<T> sinh(Z<T> z) {
  return {std::sinh(z.re) * std::cos(z.im), z.im == 0 ? z.im : std::cosh(z.re) * std::sin(z.im)};
}
template <class T>
Z<T> cosh(Z<T> z) {
  return {std::cosh(z.re) * std::cos(z.im), z.im == 0 ? z.im : std::sinh(z.re) * std::sin(z.im)};
}
template <class T>
Z<T> tanh(Z<T> z) {
  if (std::fabs(z.re) > 20) {
    return {std::copysign(T{1}, z.re), 2 * std::sin(2 * z.im) * std::exp(-2 * std::fabs(z.re))};
  }
  const T t = std::tan(z.im);
  const T beta = 1 + (t * t);
  const T s = std::sinh(z.re);
  const T bottom = 1 + (beta * s * s);
  return {beta * std::sqrt(1 + (s * s)) * s / bottom, t / bottom};
}
template <class T>
Z<T> asin(Z<T> z) {
  const Z<T> a = sqrt(Z<T>{1 - z.re, -z.im});
  const Z<T> b = sqrt(Z<T>{1 + z.re, z.im});
  return {std::atan2(z.re, (a.re * b.re) - (a.im * b.im)),
          std::asinh((a.re * b.im) - (a.im * b.re))};
}
template <class T>
Z<T> acos(Z<T> z) {
  const Z<T> a = sqrt(Z<T>{1 - z.re, -z.im});
  const Z<T> b = sqrt(Z<T>{1 + z.re, z.im});
  return {2 * std::atan2(a.re, b.re), std::asinh((b.re * a.im) - (b.im * a.re))};
}
template <class T>
Z<T> acosh(Z<T> z) {
  const Z<T> a = sqrt(Z<T>{z.re - 1, z.im});
  const Z<T> b = sqrt(Z<T>{z.re + 1, z.im});
  return {std::asinh((a.re * b.re) + (a.im * b.im)), 2 * std::atan2(a.im, b.re)};
}
template <class T>
Z<T> atanh(Z<T> z) {
  const T x = std::fabs(z.re);
  const T yy = z.im * z.im;
  return {std::copysign(std::log1p(4 * x / (((1 - x) * (1 - x)) + yy)) / 4, z.re),
          std::atan2(2 * z.im, ((1 - x) * (1 + x)) - yy) / 2};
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

}  // namespace

// A struct of two numbers is passed as C's complex type is.
#define INGOT_COMPLEX(name)                           \
  Z<float> c##name##f(Z<float> z) { return name(z); } \
  Z<double> c##name(Z<double> z) { return name(z); }

extern "C" {
INGOT_COMPLEX(exp)
INGOT_COMPLEX(log)
INGOT_COMPLEX(sqrt)
INGOT_COMPLEX(sin)
INGOT_COMPLEX(cos)
INGOT_COMPLEX(tan)
INGOT_COMPLEX(sinh)
INGOT_COMPLEX(cosh)
INGOT_COMPLEX(tanh)
INGOT_COMPLEX(asin)
INGOT_COMPLEX(acos)
INGOT_COMPLEX(atan)
INGOT_COMPLEX(asinh)
INGOT_COMPLEX(acosh)
INGOT_COMPLEX(atanh)
INGOT_COMPLEX(proj)

float cabsf(Z<float> z) { return std::hypot(z.re, z.im); }
double cabs(Z<double> z) { return std::hypot(z.re, z.im); }
float cargf(Z<float> z) { return std::atan2(z.im, z.re); }
double carg(Z<double> z) { return std::atan2(z.im, z.re); }
Z<float> cpowf(Z<float> a, Z<float> b) { return exp(product(b, log(a))); }
Z<double> cpow(Z<double> a, Z<double> b) { return exp(product(b, log(a))); }
Z<float> __mulsc3(float a, float b, float c, float d) { return product<float>({a, b}, {c, d}); }
Z<double> __muldc3(double a, double b, double c, double d) {
  return product<double>({a, b}, {c, d});
}
Z<float> __divsc3(float a, float b, float c, float d) { return quotient<float>({a, b}, {c, d}); }
Z<double> __divdc3(double a, double b, double c, double d) {
  return quotient<double>({a, b}, {c, d});
}
}
