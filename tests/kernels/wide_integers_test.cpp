// Operations that a GPU has no instruction for, and for which LLVM would call a library.

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;
__extension__ using Int65 = _BitInt(65);
__extension__ using Uint100 = unsigned _BitInt(100);
__extension__ using Int200 = _BitInt(200);
using std::uint64_t;

constexpr Index count = 3000;

uint64_t noise(Index i) { return (static_cast<uint64_t>(i) + 1) * 0x9e37'79b9'7f4a'7c15U; }

/// Noise of any length, and numbers at and beside a tie in rounding to each real type.
Uint128 sample(Index i) {
  const Uint128 all = (Uint128{noise(i)} << 64U) | noise(i + count);
  const int digits = std::array{8, 11, 24, 53, 127}[i % 5];
  const Uint128 tie = ((all >> (127 - digits)) | 1U) << (127 - digits) >> (i % 128);
  const Uint128 near = tie + static_cast<Uint128>((i % 3) - 1);
  return i % 7 < 3 ? 0 - near : near;
}

/// Vectors of wide integers take long to compile, so by default each group has one thread.
template <class F>
void expect_as_on_host(F f, int threads = 1) {
  const auto in = to_device(tabulate(count, sample));
  const Array<decltype(f(0, 0))> out(count);
  launch({.groups = count / threads, .threads = threads}, [=] {
    const Index i = thread_position_in_grid().x;
    out[i] = f(in[i], in[i * 11 % count]);
  });
  const auto got = out.to_vector();
  for (Index i = 0; i < count; ++i) {
    ASSERT_EQ(got[i], f(sample(i), sample(i * 11 % count))) << "sample " << i;
  }
}

template <class I>
uint64_t digest(I x) {
  return static_cast<uint64_t>(x) + (3 * static_cast<uint64_t>(x >> 64U)) +
         (5 * static_cast<uint64_t>(x >> 64U >> 64U));
}

template <class I>
void expect_conversions_as_on_host(int threads = 1) {
  const auto convert = [](Uint128 a, Uint128) {
    const auto x = static_cast<I>(a);
    const auto single = static_cast<float>(x);
    const auto full = static_cast<double>(x);
    return std::array<uint64_t, 5>{
        std::bit_cast<std::uint32_t>(single), std::bit_cast<uint64_t>(full),
        digest(static_cast<I>(full * 0.75)),
        digest(static_cast<I>(static_cast<float>(x >> 1U) * 0.75F)),
        digest(static_cast<I>(static_cast<_Float16>(static_cast<float>(x & 0x7fff) * 0.75F)))};
  };
  expect_as_on_host(convert, threads);
}

TEST(WideIntegers, ConvertToAndFromReals) {
  expect_conversions_as_on_host<Int128>(4);
  expect_conversions_as_on_host<Uint128>();
  expect_conversions_as_on_host<Int65>();
  expect_conversions_as_on_host<Int200>();
}

/// `magnitude` to the nearest number of `digits` bits, and a tie to the even one.
double rounded(Uint128 magnitude, int digits) {
  int dropped = 0;
  while (magnitude >> dropped >> digits != 0) ++dropped;
  const Uint128 unit = Uint128{1} << dropped;
  const Uint128 rest = magnitude % unit;
  const auto kept = static_cast<uint64_t>(magnitude / unit);
  const bool up = 2 * rest > unit || (2 * rest == unit && kept % 2 == 1);
  return std::ldexp(static_cast<double>(kept + (up ? 1 : 0)), dropped);
}

TEST(WideIntegers, RoundOnceToSixteenBits) {
  const auto in = to_device(tabulate(count, sample));
  const Array<std::array<float, 4>> out(count);
  parallel_for(count, [=](Index i) {
    const auto x = static_cast<Int128>(in[i]);
    out[i] = {half(x), static_cast<_Float16>(x), bfloat16(x), bfloat16(static_cast<Int200>(x))};
  });
  EXPECT_EQ(out.to_vector(), tabulate(count, [](Index i) {
              const bool negative = static_cast<Int128>(sample(i)) < 0;
              const Uint128 magnitude = negative ? 0 - sample(i) : sample(i);
              const float sign = negative ? -1 : 1;
              const auto eleven = static_cast<float>(rounded(magnitude, 11));
              const float h = sign * (eleven > 65'504 ? INFINITY : eleven);
              const float b = sign * static_cast<float>(rounded(magnitude, 8));
              return std::array{h, h, b, b};
            }));
}

template <class I>
void expect_arithmetic_as_on_host() {
  expect_as_on_host([](Uint128 a, Uint128 b) {
    const auto x = static_cast<I>(a);
    const auto y = static_cast<I>(b);
    const I divisor = y == 0 || y == static_cast<I>(-1) ? I{7} : y;
    I sum = 0;
    I product = 0;
    const bool carries = __builtin_add_overflow(x, y, &sum);
    const bool overflows = __builtin_mul_overflow(x, y, &product);
    return std::array<uint64_t, 8>{
        digest(x / divisor), digest(x % divisor), digest(x / 1000), digest(x >> (b % 65)),
        digest(sum),         digest(product),     carries,          overflows};
  });
}

TEST(WideIntegers, DivideShiftAndOverflow) {
  expect_arithmetic_as_on_host<Int128>();
  expect_arithmetic_as_on_host<Uint100>();
}

TEST(WideIntegers, RotateAtAnyWidth) {
  expect_as_on_host([](Uint128 a, Uint128 b) {
    const auto x = static_cast<Uint100>(a);
    const auto y = static_cast<Uint100>(b);
    return std::array{digest(__builtin_elementwise_fshl(x, ~y, y)),
                      digest(__builtin_elementwise_fshr(x, ~y, y))};
  });
}

TEST(VectorMaths, RunsElementByElement) {
  using Floats = float __attribute__((ext_vector_type(4)));
  const auto data = to_device({1.0F, 2.0F, 3.0F, 7.0F});
  launch({}, [=] {
    const Floats x = {data[0], data[1], data[2], data[3]};
    const Floats y = __builtin_elementwise_exp2(x) + __builtin_elementwise_fmod(x, Floats(2));
    for (int k = 0; k < 4; ++k) data[k] = std::round(y[k]);
  });
  EXPECT_EQ(data.to_vector(), (std::vector<float>{3, 4, 9, 129}));
}

}  // namespace
}  // namespace ingot::test
