// <metal_integer>, <metal_relational>, and the functions that take integers and reals alike.

namespace __ingot {

template <class T>
inline constexpr int bits_of = 8 * sizeof(T);

template <class T>
constexpr auto unsigned_of(T x) {
  return static_cast<__make_unsigned(T)>(x);
}

/// In a type that holds the product of two `T`s.
template <class T>
constexpr auto doubled(T x) {
  if constexpr (sizeof(T) < 8) {
    return choose<__is_signed(T), long, ulong>(x);
  } else {
    return choose<__is_signed(T), __int128, unsigned __int128>(x);
  }
}

template <class T, class Wide>
constexpr T saturated(Wide x) {
  constexpr Wide least = metal::numeric_limits<T>::min();
  constexpr Wide most = metal::numeric_limits<T>::max();
  return T(x < least ? least : x > most ? most : x);
}

template <class T>
constexpr T rotated(T x, T by) {
  return T(unsigned_of(x) << shift_count<T>(by) | unsigned_of(x) >> shift_count<T>(0U - by));
}

template <class T>
constexpr T low_bits(uint count) {
  return count == 0 ? T(0) : T(~0UL >> (64 - count));
}

}  // namespace __ingot

namespace metal {

__INGOT_NUMERIC(abs, 1, x < 0 ? 0U - __ingot::unsigned_of(+x) : x, __builtin_fabsf(x))
__INGOT_NUMERIC(min, 2, y < x ? y : x, __builtin_fminf(x, y))
__INGOT_NUMERIC(max, 2, x < y ? y : x, __builtin_fmaxf(x, y))
__INGOT_NUMERIC(clamp, 3, min(max(x, y), z), min(max(x, y), z))
__INGOT_NUMERIC(min3, 3, min(x, min(y, z)), min(x, min(y, z)))
__INGOT_NUMERIC(max3, 3, max(x, max(y, z)), max(x, max(y, z)))
__INGOT_NUMERIC(median3, 3, max(min(x, y), min(max(x, y), z)), max(min(x, y), min(max(x, y), z)))

__INGOT_TEMPLATE(absdiff, 2, integer, auto,
                 __ingot::unsigned_of(T(__ingot::unsigned_of(max(x, y)) - min(x, y))))
__INGOT_LIFT(absdiff, 2, integer_operands, common_type)
__INGOT_INTEGER(addsat, 2, __ingot::saturated<T>(__ingot::doubled(x) + y))
__INGOT_INTEGER(subsat, 2,
                !__is_signed(T) && x < y ? T(0) : __ingot::saturated<T>(__ingot::doubled(x) - y))
__INGOT_INTEGER(madsat, 3, __ingot::saturated<T>(__ingot::doubled(x) * y + z))
__INGOT_INTEGER(hadd, 2, (x & y) + ((x ^ y) >> 1))
__INGOT_INTEGER(rhadd, 2, (x | y) - ((x ^ y) >> 1))
__INGOT_INTEGER(mulhi, 2, __ingot::doubled(x) * y >> __ingot::bits_of<T>)
__INGOT_INTEGER(madhi, 3, __ingot::unsigned_of(mulhi(x, y)) + z)
__INGOT_INTEGER(mul24, 2, __ingot::unsigned_of(x) * y)
__INGOT_INTEGER(mad24, 3, __ingot::unsigned_of(x) * y + z)
__INGOT_INTEGER(clz, 1, __builtin_clzg(__ingot::unsigned_of(x), __ingot::bits_of<T>))
__INGOT_INTEGER(ctz, 1, __builtin_ctzg(__ingot::unsigned_of(x), __ingot::bits_of<T>))
__INGOT_INTEGER(popcount, 1, __builtin_popcountg(__ingot::unsigned_of(x)))
__INGOT_INTEGER(reverse_bits, 1, __builtin_elementwise_bitreverse(x))
__INGOT_INTEGER(rotate, 2, __ingot::rotated(x, y))

template <class V>
  requires __ingot::integer_operands<1, V>
constexpr auto extract_bits(V value, uint offset, uint bits) {
  using T = __ingot::element_of<V>;
  const auto field = [=](T x) {
    const T top = T(__ingot::unsigned_of(x) << (__ingot::bits_of<T> - offset - bits));
    return bits == 0 ? T(0) : T(top >> (__ingot::bits_of<T> - bits));
  };
  return __ingot::each(field, value);
}

template <class V>
  requires __ingot::integer_operands<1, V>
constexpr V insert_bits(V base, __ingot::exactly<V> insert, uint offset, uint bits) {
  using T = __ingot::element_of<V>;
  const T mask = T(__ingot::low_bits<ulong>(bits) << offset);
  return V((base & T(~mask)) | (insert << offset & mask));
}

template <__ingot::integer T>
constexpr auto interleave(T even, T odd) {
  __ingot::choose<sizeof(T) == 1, ushort, __ingot::choose<sizeof(T) == 2, uint, ulong>> both = 0;
  for (int i = 0; i < __ingot::bits_of<T>; ++i) {
    both |= ((even >> i & 1UL) | (odd >> i & 1UL) << 1) << 2 * i;
  }
  return both;
}

template <class T>
constexpr auto interleave(vec<T, 2> pair) {
  return interleave(pair.x, pair.y);
}

template <__ingot::integer T>
constexpr auto deinterleave(T both) {
  vec<__ingot::choose<sizeof(T) == 2, uchar, __ingot::choose<sizeof(T) == 4, ushort, uint>>, 2>
      pair(0);
  for (int i = 0; i < __ingot::bits_of<T> / 2; ++i) {
    pair |= (decltype(pair)(both >> 2 * i, both >> (2 * i + 1)) & 1) << i;
  }
  return pair;
}

__INGOT_PREDICATE(isnan, 1, __builtin_isnan(float(x)))
__INGOT_PREDICATE(isinf, 1, __builtin_fabsf(x) == __builtin_inff())
__INGOT_PREDICATE(isfinite, 1, __builtin_fabsf(x) < __builtin_inff())
__INGOT_PREDICATE(isnormal, 1, isfinite(x) && abs(x) >= numeric_limits<T>::min())
__INGOT_PREDICATE(isunordered, 2, isnan(x) || isnan(y))
__INGOT_PREDICATE(isordered, 2, !isunordered(x, y))
__INGOT_PREDICATE(signbit, 1, as_type<int>(float(x)) < 0)

constexpr bool all(bool x) { return x; }
constexpr bool any(bool x) { return x; }

template <int N, bool packed>
constexpr bool all(vec<bool, N, packed> x) {
  auto [... p] = x;
  return (p & ...);
}

template <int N, bool packed>
constexpr bool any(vec<bool, N, packed> x) {
  auto [... p] = x;
  return (p | ...);
}

template <class A, class B, class C>
  requires __ingot::operands<3, A, B, C>
constexpr auto select(A a, B b, C c) {
  using Value = __ingot::common_type<A, B>;
  using T = __ingot::choose<__ingot::vector<Value>, Value, __ingot::shaped<Value, C>>;
  return __ingot::each([](auto x, auto y, bool second) { return second ? y : x; }, T(a), T(b),
                       __ingot::shaped<bool, T>(c));
}

}  // namespace metal
