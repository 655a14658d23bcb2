// AIR's arithmetic on one number, where libm has no function of the same name. "air.clamp.s.i16"
// becomes `air_clamp_s16`. Half and bfloat are computed as float, unless they have their own.

#include <bit>
#include <cstdint>
#include <numbers>
#include <type_traits>

namespace {

template <class T>
using Bits = std::make_unsigned_t<T>;
template <class T>
constexpr unsigned width = sizeof(T) * 8;
/// Holds the sum or difference of two `T`.
template <class T>
using Wide =
    std::conditional_t<(sizeof(T) < 4), int, std::conditional_t<sizeof(T) == 4, long, __int128_t>>;

template <class T>
T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
T greater(T a, T b) {
  return a < b ? b : a;
}
template <class T>
T distance(T a, T b) {
  return static_cast<T>(static_cast<Bits<T>>(greater(a, b)) - static_cast<Bits<T>>(lesser(a, b)));
}

template <class T, class W>
T saturated(W value) {
  constexpr auto most = static_cast<T>(static_cast<Bits<T>>(-1) >> (std::is_signed_v<T> ? 1U : 0U));
  constexpr T least = std::is_signed_v<T> && -1 < W{0} ? static_cast<T>(-most - 1) : T{0};
  return static_cast<T>(lesser<W>(greater<W>(value, least), most));
}

/// `a * b + c`, exactly.
template <class T>
auto product(T a, T b, T c) {
  using W = std::conditional_t<sizeof(T) == 8, __int128_t, long>;
  using Exact = std::conditional_t<std::is_signed_v<T>, W,
                                   std::conditional_t<sizeof(T) == 8, __uint128_t, unsigned long>>;
  return (Exact{a} * Exact{b}) + Exact{c};
}
template <class T>
T high_half(T a, T b) {
  return static_cast<T>(product<T>(a, b, 0) >> width<T>);
}

template <class T>
Bits<T> low_bits(unsigned count) {
  return static_cast<Bits<T>>(count >= 64 ? ~0UL : (1UL << count) - 1);
}
template <class T>
T extract_bits(T x, unsigned offset, unsigned count) {
  if (count == 0) return 0;
  const auto raised =
      static_cast<T>(static_cast<Bits<T>>(x) << ((width<T> - offset - count) % width<T>));
  return static_cast<T>(raised >> ((width<T> - count) % width<T>));
}
template <class T>
T insert_bits(T base, T insert, unsigned offset, unsigned count) {
  const unsigned long mask = std::uint64_t{low_bits<T>(count)} << (offset % 64);
  const unsigned long moved = static_cast<std::uint64_t>(static_cast<Bits<T>>(insert))
                              << (offset % 64);
  return static_cast<T>((static_cast<Bits<T>>(base) & ~mask) | (moved & mask));
}

template <class Real>
Real next_after(Real x, Real y) {
  const auto from = static_cast<float>(x);
  const auto to = static_cast<float>(y);
  if (__builtin_isnan(from)) return x;
  if (__builtin_isnan(to) || from == to) return y;
  const unsigned step = (from < to) == (from > 0) ? 1U : ~0U;
  const unsigned smallest = to < 0 ? 0x8001U : 1U;
  return std::bit_cast<Real>(
      static_cast<std::uint16_t>(from == 0 ? smallest : std::bit_cast<std::uint16_t>(x) + step));
}

/// sin(pi x), or with `quarters` 1 cos(pi x). Reducing x first is exact.
float sine_of_half_turns(float x, unsigned quarters) {
  const float within_turn = x - (2 * __builtin_rintf(x / 2));
  if (__builtin_isnan(within_turn)) return within_turn;
  const float nearest = __builtin_rintf(within_turn * 2);
  const float angle = (within_turn - (nearest / 2)) * std::numbers::pi_v<float>;
  const unsigned quarter = static_cast<unsigned>(static_cast<int>(nearest)) + quarters;
  const float value = quarter % 2 == 0 ? __builtin_sinf(angle) : __builtin_cosf(angle);
  return quarter % 4 < 2 ? value : 0 - value;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INGOT_AIR_INTEGER(T, tag)                                                                \
  T air_min_##tag(T a, T b) { return lesser(a, b); }                                             \
  T air_max_##tag(T a, T b) { return greater(a, b); }                                            \
  T air_min3_##tag(T a, T b, T c) { return lesser(lesser(a, b), c); }                            \
  T air_max3_##tag(T a, T b, T c) { return greater(greater(a, b), c); }                          \
  T air_median3_##tag(T a, T b, T c) { return greater(lesser(a, b), lesser(greater(a, b), c)); } \
  T air_clamp_##tag(T x, T low, T high) { return lesser(greater(x, low), high); }                \
  T air_abs_##tag(T x) { return distance<T>(x, 0); }                                             \
  T air_abs_diff_##tag(T a, T b) { return distance(a, b); }                                      \
  T air_add_sat_##tag(T a, T b) { return saturated<T>(Wide<T>{a} + b); }                         \
  T air_sub_sat_##tag(T a, T b) { return saturated<T>(Wide<T>{a} - b); }                         \
  T air_mad_sat_##tag(T a, T b, T c) { return saturated<T>(product(a, b, c)); }                  \
  T air_hadd_##tag(T a, T b) { return static_cast<T>((Wide<T>{a} + b) >> 1); }                   \
  T air_rhadd_##tag(T a, T b) { return static_cast<T>((Wide<T>{a} + b + 1) >> 1); }              \
  T air_mul_hi_##tag(T a, T b) { return high_half(a, b); }                                       \
  T air_mad_hi_##tag(T a, T b, T c) { return static_cast<T>(Wide<T>{high_half(a, b)} + c); }     \
  T air_mul24_##tag(T a, T b) { return static_cast<T>(product<T>(a, b, 0)); }                    \
  T air_mad24_##tag(T a, T b, T c) { return static_cast<T>(product(a, b, c)); }                  \
  T air_clz_##tag(Bits<T> x) { return static_cast<T>(std::countl_zero(x)); }                     \
  T air_ctz_##tag(Bits<T> x) { return static_cast<T>(std::countr_zero(x)); }                     \
  T air_popcount_##tag(Bits<T> x) { return static_cast<T>(std::popcount(x)); }                   \
  T air_reverse_bits_##tag(T x) { return static_cast<T>(__builtin_elementwise_bitreverse(x)); }  \
  Bits<T> air_rotate_##tag(Bits<T> x, Bits<T> n) { return __builtin_elementwise_fshl(x, x, n); } \
  T air_extract_bits_##tag(T x, unsigned at, unsigned n) { return extract_bits(x, at, n); }      \
  T air_insert_bits_##tag(T x, T y, unsigned at, unsigned n) { return insert_bits(x, y, at, n); }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

INGOT_AIR_INTEGER(std::int8_t, s8)
INGOT_AIR_INTEGER(std::int16_t, s16)
INGOT_AIR_INTEGER(std::int32_t, s32)
INGOT_AIR_INTEGER(std::int64_t, s64)
INGOT_AIR_INTEGER(std::uint8_t, u8)
INGOT_AIR_INTEGER(std::uint16_t, u16)
INGOT_AIR_INTEGER(std::uint32_t, u32)
INGOT_AIR_INTEGER(std::uint64_t, u64)

float air_fmin3_f32(float a, float b, float c) { return __builtin_fminf(__builtin_fminf(a, b), c); }
float air_fmax3_f32(float a, float b, float c) { return __builtin_fmaxf(__builtin_fmaxf(a, b), c); }
float air_fmedian3_f32(float a, float b, float c) {
  return __builtin_fmaxf(__builtin_fminf(a, b), __builtin_fminf(__builtin_fmaxf(a, b), c));
}
float air_clamp_f32(float x, float low, float high) {
  return __builtin_fminf(__builtin_fmaxf(x, low), high);
}
float air_saturate_f32(float x) { return air_clamp_f32(x, 0, 1); }
float air_mix_f32(float a, float b, float t) { return a + ((b - a) * t); }
float air_sign_f32(float x) {
  if (__builtin_isnan(x)) return 0;
  return x == 0 ? x : __builtin_copysignf(1, x);
}
float air_divide_f32(float a, float b) { return a / b; }
float air_powr_f32(float x, float y) { return x < 0 ? __builtin_nanf("") : __builtin_powf(x, y); }

float air_fract_f32(float x) { return lesser(x - __builtin_floorf(x), 0x1.fffffep-1F); }
float air_fract_f16(float x) { return lesser(x - __builtin_floorf(x), 0x1.ffcp-1F); }
_Float16 air_nextafter_f16(_Float16 x, _Float16 y) { return next_after(x, y); }
__bf16 air_nextafter_bf16(__bf16 x, __bf16 y) { return next_after(x, y); }

float air_sinpi_f32(float x) { return sine_of_half_turns(x, 0); }
float air_cospi_f32(float x) { return sine_of_half_turns(x, 1); }
float air_tanpi_f32(float x) { return air_sinpi_f32(x) / air_cospi_f32(x); }
float air_sincos_f32(float x, float* cosine) {
  *cosine = __builtin_cosf(x);
  return __builtin_sinf(x);
}
float air_modf_f32(float x, float* whole) { return __builtin_modff(x, whole); }
float air_frexp_f32(float x, int* exponent) { return __builtin_frexpf(x, exponent); }
int air_ilogb_f32(float x) { return __builtin_ilogbf(x); }
}
