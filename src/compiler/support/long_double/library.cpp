// The functions of `long double` that are ordinary C++ over the pure ones, and are inlined as those
// of the other types are.

#include "compiler/support/complex.hpp"
#include "compiler/support/maths.hpp"

using namespace ingot::support;

namespace {

/// Unlike a struct of two of them, this is returned in registers.
__extension__ using Complex = __complex__ long double;

Z<long double> parts(Complex z) { return {__real__ z, __imag__ z}; }
Complex whole(Z<long double> z) { return Complex{z.re, z.im}; }

template <class T>
T next_toward(T x, long double y) {
  if (x == y || std::isnan(y)) return static_cast<T>(y);
  return std::nextafter(x, x < y ? infinity<T> : -infinity<T>);
}

}  // namespace

INGOT_MATHS(long double, l)
INGOT_DEFINE("f", float, nexttoward, (float x, long double y), next_toward(x, y))
INGOT_DEFINE("", double, nexttoward, (double x, long double y), next_toward(x, y))
INGOT_DEFINE("l", long double, nexttoward, (long double x, long double y), std::nextafter(x, y))

#define INGOT_COMPLEX(name) \
  Complex c##name##l(Complex z) { return whole(name(parts(z))); }

extern "C" {
INGOT_COMPLEX_FUNCTIONS(INGOT_COMPLEX)

long double cabsl(Complex z) { return std::hypot(__real__ z, __imag__ z); }
long double cargl(Complex z) { return std::atan2(__imag__ z, __real__ z); }
Complex cpowl(Complex a, Complex b) { return whole(exp(product(parts(b), log(parts(a))))); }
Complex __mulxc3(long double a, long double b, long double c, long double d) {
  return whole(product<long double>({a, b}, {c, d}));
}
Complex __divxc3(long double a, long double b, long double c, long double d) {
  return whole(quotient<long double>({a, b}, {c, d}));
}
}
