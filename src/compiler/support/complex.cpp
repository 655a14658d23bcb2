// The complex functions of `float` and `double`.

#include "compiler/support/complex.hpp"

using namespace ingot::support;

// A struct of two numbers is passed as C's complex type is.
#define INGOT_COMPLEX(name)                           \
  Z<float> c##name##f(Z<float> z) { return name(z); } \
  Z<double> c##name(Z<double> z) { return name(z); }

extern "C" {
INGOT_COMPLEX_FUNCTIONS(INGOT_COMPLEX)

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
