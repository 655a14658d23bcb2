// <metal_pack>. Everything is a template, so that a source pays only for what it calls.

namespace __ingot {

template <class Integer, int N>
constexpr uint pack(metal::vec<float, N> x) {
  const auto within = metal::clamp(x, __is_signed(Integer) ? -1.0f : 0.0f, 1.0f);
  return as_type<uint>(
      metal::vec<Integer, N>(metal::rint(within * metal::numeric_limits<Integer>::max())));
}

template <class Integer, int N>
constexpr metal::vec<float, N> unpack(uint bits) {
  const metal::vec<float, N> whole(as_type<metal::vec<Integer, N>>(bits));
  return metal::max(metal::precise::divide(whole, metal::numeric_limits<Integer>::max()), -1.0f);
}

/// Fields of these widths, from the lowest bits up.
template <int... width>
constexpr uint pack_fields(metal::vec<float, sizeof...(width)> x) {
  auto [... p] = metal::saturate(x);
  uint bits = 0;
  int offset = 0;
  ((bits |= uint(metal::rint(p * low_bits<uint>(width))) << offset, offset += width), ...);
  return bits;
}

template <int... width>
constexpr metal::vec<float, sizeof...(width)> unpack_fields(uint bits) {
  const auto take = [&](int count) {
    const uint field = bits & low_bits<uint>(count);
    bits >>= count;
    return metal::precise::divide(float(field), float(low_bits<uint>(count)));
  };
  return {take(width)...};
}

template <class V>
constexpr V srgb_from_linear(V x) {
  V y = metal::select(1.055f * metal::pow(x, 1 / 2.4f) - 0.055f, 12.92f * x, x < 0.0031308f);
  y.w = x.w;
  return y;
}

template <class V>
constexpr V linear_from_srgb(V x) {
  V y = metal::select(metal::pow((x + 0.055f) / 1.055f, 2.4f), x / 12.92f, x <= 0.04045f);
  y.w = x.w;
  return y;
}

}  // namespace __ingot

#define __INGOT_FORMAT_OF(T, pack_name, unpack_name, Bits, N, packed, unpacked) \
  template <class F = float>                                                    \
  constexpr Bits pack_name(vec<T, N> value) {                                   \
    const vec<F, N> x(value);                                                   \
    return packed;                                                              \
  }                                                                             \
  template <class B = Bits>                                                     \
  constexpr vec<T, N> unpack_name(__ingot::exactly<B> bits) {                   \
    return vec<T, N>(unpacked);                                                 \
  }
#define __INGOT_FORMAT(prefix, format, ...)                                                  \
  __INGOT_FORMAT_OF(float, pack_float_to##prefix##format, unpack##format##prefix##_to_float, \
                    __VA_ARGS__)                                                             \
  __INGOT_FORMAT_OF(half, pack_half_to##prefix##format, unpack##format##prefix##_to_half,    \
                    __VA_ARGS__)

namespace metal {

__INGOT_FORMAT(, _unorm4x8, uint, 4, __ingot::pack<uchar>(x), (__ingot::unpack<uchar, 4>(bits)))
__INGOT_FORMAT(, _snorm4x8, uint, 4, __ingot::pack<char>(x), (__ingot::unpack<char, 4>(bits)))
__INGOT_FORMAT(, _unorm2x16, uint, 2, __ingot::pack<ushort>(x), (__ingot::unpack<ushort, 2>(bits)))
__INGOT_FORMAT(, _snorm2x16, uint, 2, __ingot::pack<short>(x), (__ingot::unpack<short, 2>(bits)))
__INGOT_FORMAT(, _unorm10a2, uint, 4, (__ingot::pack_fields<10, 10, 10, 2>(x)),
               (__ingot::unpack_fields<10, 10, 10, 2>(bits)))
__INGOT_FORMAT(, _unorm565, ushort, 3, (__ingot::pack_fields<5, 6, 5>(x)),
               (__ingot::unpack_fields<5, 6, 5>(bits)))
__INGOT_FORMAT(_srgb, _unorm4x8, uint, 4, __ingot::pack<uchar>(__ingot::srgb_from_linear(x)),
               __ingot::linear_from_srgb(__ingot::unpack<uchar, 4>(bits)))

}  // namespace metal
