#pragma once

// The operations behind SIMD-group reductions and atomics. Each gives the same result whichever
// operand comes first.

#include <concepts>
#include <type_traits>

#include <ingot/kernel/half.hpp>

namespace ingot::detail {

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

template <class T>
concept Real = std::floating_point<T> || is_float16<T>;

/// Integers wrap around, signed ones too.
struct Add {
  template <class T>
  constexpr T operator()(const T& a, const T& b) const {
    if constexpr (Integer<T>) {
      using Unsigned = std::make_unsigned_t<T>;
      return static_cast<T>(static_cast<Unsigned>(a) + static_cast<Unsigned>(b));
    } else {
      return a + b;
    }
  }
};

template <Real T>
constexpr std::conditional_t<is_float16<T>, float, T> widened(T x) {
  return x;
}

/// A NaN wins, and -0 is below +0.
struct Lesser {
  template <class T>
  constexpr T operator()(const T& a, const T& b) const {
    if constexpr (Real<T>) {
      if (a == b) return __builtin_signbit(widened(a)) ? a : b;
      if (__builtin_isnan(widened(b))) return b;
    }
    return b < a ? b : a;
  }
};

/// A NaN wins, and +0 is above -0.
struct Greater {
  template <class T>
  constexpr T operator()(const T& a, const T& b) const {
    if constexpr (Real<T>) {
      if (a == b) return __builtin_signbit(widened(a)) ? b : a;
      if (__builtin_isnan(widened(b))) return b;
    }
    return a < b ? b : a;
  }
};

}  // namespace ingot::detail
