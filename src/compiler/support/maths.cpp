// For `float` and `double`: the functions of maths.hpp, and those that C23 added.

#include "compiler/support/maths.hpp"

#include <ingot/kernel/metal_math.hpp>

using namespace ingot::support;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INGOT_NEW_MATHS(T, suffix)                                       \
  INGOT_DEFINE(#suffix, T, sinpi, (T x), ingot::detail::maths::sinpi(x)) \
  INGOT_DEFINE(#suffix, T, cospi, (T x), ingot::detail::maths::cospi(x)) \
  INGOT_DEFINE(#suffix, T, tanpi, (T x), ingot::detail::maths::tanpi(x)) \
  INGOT_DEFINE(#suffix, T, rsqrt, (T x), ingot::detail::maths::rsqrt(x)) \
  INGOT_DEFINE(#suffix, T, powr, (T x, T y), ingot::detail::maths::powr(x, y))
// NOLINTEND(bugprone-macro-parentheses)

INGOT_MATHS(float, f)
INGOT_MATHS(double, )
INGOT_NEW_MATHS(float, f)
INGOT_NEW_MATHS(double, )
