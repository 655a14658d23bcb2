#pragma once

// All that a generated kernel may use. Only the header that is chosen here differs between its two
// builds.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>
#include <variant>

#ifdef ORACLE_ON_HOST
#include "oracle/on_host.hpp"
#else
#include "oracle/on_device.hpp"
#endif

namespace oracle {

// None of these has padding, which a copy need not keep.
struct Pair {
  i32 x, y;
};
struct Colour {
  u8 r, g, b;
};
struct Mixed {
  u8 a;
  i8 b;
  i16 c;
  u32 d;
  i64 e;
};
struct Nested {
  Pair pair;
  i16 halves[2];
};
struct Bits {
  u32 low : 3;
  i32 middle : 9;
  u32 high : 20;
};

template <class A, class B>
struct Either {
  bool holds_second;
  union {
    A first;
    B second;
  };

  static Either with_first(A value) { return {false, {.first = value}}; }
  static Either with_second(B value) { return {true, {.second = value}}; }
  [[nodiscard]] int index() const { return holds_second ? 1 : 0; }
};

template <class T>
T* array(Index count, Fill fill) {
  return static_cast<T*>(allocate({count, sizeof(T), std::is_floating_point_v<T>, fill}));
}

/// 32 bits that depend on all of a value.
template <class T>
u32 digest(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    using Word = std::conditional_t<sizeof(T) == 4, u32, u64>;
    return std::isnan(value) ? 1 : digest(std::bit_cast<Word>(value));
  } else if constexpr (sizeof(T) == 8) {
    return static_cast<u32>(value) + (static_cast<u32>(value >> 32) * 3);
  } else {
    return value;
  }
}

template <class T>
i32 whole(T real) {
  return real > -1000000000 && real < 1000000000 ? static_cast<i32>(real) : 0;
}

template <class T>
T with_sign_of(T magnitude, T sign) {
  return std::isnan(sign) ? magnitude : std::copysign(magnitude, sign);
}

// Idioms that compilers look for, and replace with instructions of their own.

template <class T>
T saturated_sum(T a, T b) {
  T sum;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return b > 0 ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
}

template <class T>
T saturated_difference(T a, T b) {
  return a > b ? static_cast<u64>(a) - static_cast<u64>(b) : 0;
}

template <class T>
T distance(T a, T b) {
  const u64 difference = static_cast<u64>(a) - static_cast<u64>(b);
  return a > b ? difference : -difference;
}

template <class T>
T high_product(T a, T b) {
  using Wide = std::conditional_t<sizeof(T) == 8, __uint128_t, u64>;
  return (static_cast<Wide>(a) * static_cast<Wide>(b)) >> (8 * sizeof(T));
}

template <class T>
T average(T a, T b) {
  return (static_cast<u64>(a) + static_cast<u64>(b) + 1) >> 1U;
}

template <class T>
T product_or_zero(T a, T b) {
  T product;
  return __builtin_mul_overflow(a, b, &product) ? 0 : product;
}

}  // namespace oracle
