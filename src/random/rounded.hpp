#pragma once

// The floating-point maps. Every operation is one IEEE operation, in the order written, so that all
// devices agree: this folder is compiled without contraction or fast maths. Nothing here branches,
// so loops over these functions vectorise.

#include <array>
#include <bit>
#include <cstdint>

#include <ingot/random/distributions.hpp>

namespace ingot::detail::tandem {

template <Real T>
[[gnu::always_inline]] inline T fused(T a, T b, T c) {
  return __builtin_elementwise_fma(a, b, c);
}

/// Horner's rule, highest coefficient first.
template <Real T, class... Rest>
[[gnu::always_inline]] inline T polynomial(T v, T highest, Rest... rest) {
  T sum = highest;
  ((sum = fused(v, sum, rest)), ...);
  return sum;
}

/// `value`, negated if the top bit of `bits` is set.
template <Real T>
[[gnu::always_inline]] inline T flip_sign(T value, DrawOf<T> bits) {
  constexpr DrawOf<T> top = ~(~DrawOf<T>{0} >> 1U);
  return std::bit_cast<T>(std::bit_cast<DrawOf<T>>(value) ^ (bits & top));
}

/// A number in (0, 1] as `m * 2^-n`, with `m` between about sqrt(1/2) and sqrt(2).
template <Real T>
struct Reduced {
  T m;
  T n;
};

[[gnu::always_inline]] inline Reduced<float> reduce(float x) {
  const auto bits = std::bit_cast<std::int32_t>(x);
  const std::int32_t k = (bits - 0x3f3504f3) >> 23;
  return {std::bit_cast<float>(bits - (k << 23)), static_cast<float>(-k)};
}

[[gnu::always_inline]] inline Reduced<double> reduce(double x) {
  const auto bits = std::bit_cast<std::int64_t>(x);
  const std::int32_t k = (static_cast<std::int32_t>(bits >> 32) - 0x3fe6a09e) >> 20;
  return {std::bit_cast<double>(bits - (std::int64_t{k} << 52)), static_cast<double>(-k)};
}

/// `-2 ln x` for `x` in (0, 1].
[[gnu::always_inline]] inline float minus_two_log(float x) {
  const auto [m, n] = reduce(x);
  const float s = (m - 1) / (m + 1);
  const float series = polynomial(s * s, 0x1.245c08p-3F, 0x1.9999ecp-3F, 0x1.555556p-2F, 1.0F);
  return fused(n, 0x1.7f7d1cp-19F, fused(n, 0x1.62e4p+0F, (-4 * s) * series));
}

[[gnu::always_inline]] inline double minus_two_log(double x) {
  const auto [m, n] = reduce(x);
  const double s = (m - 1) / (m + 1);
  const double series =
      polynomial(s * s, 0x1.54797261814c6p-4, 0x1.7381dac46557bp-4, 0x1.c71fd2b1ef828p-4,
                 0x1.2492462428654p-3, 0x1.9999999b8be41p-3, 0x1.55555555553b4p-2, 1.0);
  return fused(n, 0x1.a39efp-32, fused(n, 0x1.62e42feep+0, (-4 * s) * series));
}

/// `1 - unit(draw)`, which is exact.
[[gnu::always_inline]] inline float one_minus_unit(std::uint32_t draw) {
  return fused(static_cast<float>(static_cast<std::int32_t>(draw >> 8U)), -0x1p-24F, 1.0F);
}

/// The bits of two floats. As floats they would be returned in a vector, and a loop that handles
/// vectors does not vectorise.
using PairBits = std::array<std::uint32_t, 2>;

[[gnu::always_inline]] inline PairBits box_muller(std::uint32_t first, std::uint32_t second) {
  const float radius = __builtin_elementwise_sqrt(minus_two_log(one_minus_unit(first)));

  // The top two bits of `turn` are the nearest quarter turn, and the angle is what remains.
  const std::uint32_t turn = second + (1U << 29U);
  const float rest = static_cast<float>(static_cast<std::int32_t>(second << 2U) >> 10) * 0x1p-24F;
  const float angle = fused(rest, -0x1.777a5cp-23F, rest * 0x1.921fb6p+2F);
  const float v = angle * angle;
  const float sine = angle * polynomial(v, 0x1.6dbdf2p-19F, -0x1.a013a8p-13F, 0x1.11110ep-7F,
                                        -0x1.555556p-3F, 1.0F);
  const float cosine =
      polynomial(v, 0x1.9a6f0ep-16F, -0x1.6c0e08p-10F, 0x1.55554cp-5F, -0.5F, 1.0F);

  const bool swapped = (turn & (1U << 30U)) != 0;
  const float x = radius * flip_sign(swapped ? sine : cosine, turn + (1U << 30U));
  const float y = radius * flip_sign(swapped ? cosine : sine, turn);
  return {std::bit_cast<std::uint32_t>(x), std::bit_cast<std::uint32_t>(y)};
}

[[gnu::always_inline]] inline double minus_log_complement(std::uint64_t draw) {
  return 0.5 * minus_two_log(1 - unit(draw));
}

/// `-ln(1 - u)` to 0.571 ulp: the leading terms are summed in two floats.
[[gnu::always_inline]] inline float minus_log_complement(std::uint32_t draw) {
  const auto [m, n] = reduce(one_minus_unit(draw));
  const float top = 2 - (2 * m);
  const float bottom = m + 1;
  const float lost = m - (bottom - 1);
  const float inverse = 1 / bottom;
  const float t = top * inverse;
  const float v = t * t;
  const float rest = fused(-t, lost, fused(-t, bottom, top));
  const float whole = n * 0x1.62e4p-1F;  // NOLINT(modernize-use-std-numbers): ln 2, cut short.
  const float head = whole + t;
  float tail = fused(n, 0x1.7f7d1cp-20F, t - (head - whole));
  tail = fused(rest, inverse, tail);
  tail = fused(t * v, polynomial(v, 0x1.2ee78ap-9F, 0x1.997c26p-7F, 0x1.55555cp-4F), tail);
  return head + tail;
}

}  // namespace ingot::detail::tandem
