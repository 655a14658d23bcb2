// What the exporter has to rewrite, compared with the same function on the host. These run as usual
// too, but their point is the run with INGOT_VIA_METAL.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;

constexpr Index count = 256;

/// Small numbers, extremes and noise.
uint64_t sample(Index i) {
  const uint64_t noise = (static_cast<uint64_t>(i) + 1) * 0x9e37'79b9'7f4a'7c15U;
  const uint64_t shapes[] = {noise, noise >> (i % 64), 0 - (noise >> (i % 64)),
                             uint64_t{1} << (i % 64), 0};
  return shapes[i % 5];
}

template <class F>
void expect_as_on_host(F f) {
  const auto in = to_device(tabulate(count, sample));
  const auto other = [](Index i) { return i * 7 % (count - 3); };
  const Array<decltype(f(0, 0))> out(count);
  parallel_for(count, [=](Index i) { out[i] = f(in[i], in[other(i)]); });
  EXPECT_EQ(out.to_vector(),
            tabulate(count, [&](Index i) { return f(sample(i), sample(other(i))); }));
}

TEST(RoundTrip, HappensExactlyWhenAskedFor) {
  const auto family = zeros<int>(1);
  launch({}, [=] { family[0] = apple_family(); });
  EXPECT_EQ(family.to_vector()[0], std::getenv("INGOT_VIA_METAL") == nullptr ? 0 : 10);
}

TEST(RoundTrip, WideIntegers) {
  expect_as_on_host([](uint64_t a, uint64_t b) {
    __extension__ using Wide = unsigned __int128;
    __extension__ using Signed = __int128;
    const Wide x = (Wide{a} << 64U) | b;
    const Signed y = Signed{static_cast<int64_t>(a)} * static_cast<int64_t>(b);
    Wide power = 1;
    for (uint64_t k = 0; k < b % 5; ++k) power = (power * x) - a;
    const auto fold = [](Wide value) {
      return static_cast<uint64_t>(value + (3 * (value >> 64U)));
    };
    return std::array{
        fold(power),          fold(x << (a % 128)),     fold(x >> (b % 128)),
        fold(y >> (a % 128)), fold(std::max(x, power)), fold(std::min(y, static_cast<Signed>(x)))};
  });
}

template <class T>
std::array<uint64_t, 14> bit_functions(T a, T b) {
  using S = std::make_signed_t<T>;
  const auto x = static_cast<S>(a);
  const auto y = static_cast<S>(b);
  T product = 0;
  S sum = 0;
  S signed_product = 0;
  const int overflows = (__builtin_mul_overflow(a, b, &product) ? 1 : 0) +
                        (__builtin_add_overflow(x, y, &sum) ? 2 : 0) +
                        (__builtin_mul_overflow(x, y, &signed_product) ? 4 : 0);
  const auto cut = [](auto value) { return static_cast<T>(value); };
  return {cut(std::countl_zero(a)), cut(std::countr_zero(a)),
          cut(std::popcount(a)),    std::rotl(a, b % 70),
          std::rotr(a, 3),          cut(__builtin_bswap64(a) >> (64 - (8 * sizeof(T)))),
          cut(product + overflows), cut(sum),
          cut(a > b ? a - b : 0),   cut(std::min(x, y)),
          cut(x >> (b % 8)),        cut(x % static_cast<S>((b % 9) - 20)),
          cut((x > y) - (x < y)),   __builtin_elementwise_bitreverse(a)};
}

TEST(RoundTrip, BitsOfEveryWidth) {
  expect_as_on_host([](uint64_t a, uint64_t b) {
    return std::array{bit_functions<std::uint8_t>(a, b), bit_functions<std::uint16_t>(a, b),
                      bit_functions<uint32_t>(a, b), bit_functions<uint64_t>(a, b)};
  });
}

TEST(RoundTrip, ClassesAndComparisonsOfFloats) {
  expect_as_on_host([](uint64_t a, uint64_t b) {
    const auto x = std::bit_cast<float>(static_cast<uint32_t>(a << 23U | a >> 41U));
    const auto y = std::bit_cast<float>(static_cast<uint32_t>(b));
    return std::array<int, 6>{std::fpclassify(x),       std::isnormal(y),
                              std::islessgreater(x, y), !(x < y),
                              std::isunordered(x, y),   __builtin_isfpclass(x, 0x0d6)};
  });
}

TEST(RoundTrip, SixteenBitFloats) {
  expect_as_on_host([](uint64_t a, uint64_t b) {
    const auto arithmetic = []<class T>(T x, T y) {
      const T sum = (x * y) + (x / T{3}) - fabs(floor(y)) + sqrt(fabs(x));
      return isnan(sum) ? 0 : sum.bits() + (x < y ? 1 : 0);
    };
    return std::array{arithmetic(half::from_bits(a >> 20U), half(b % 3000)),
                      arithmetic(bfloat16::from_bits(a >> 20U), bfloat16(b % 3000))};
  });
}

TEST(RoundTrip, LongExtremesAndSharedFloatSums) {
  const auto extremes = to_device({uint64_t{0}, ~uint64_t{0}});
  const auto total = zeros<float>(1);
  launch({.groups = 3, .threads = 40}, [=] {
    const uint64_t value = (uint64_t{thread_position_in_grid().x} + 1) << 40U;
    atomic_max_explicit(extremes.data(), value, std::memory_order_release);
    atomic_min_explicit(&extremes[1], value);
    const auto sum = threadgroup_array<float, 1>();
    if (thread_index_in_threadgroup() == 0) sum[0] = 0;
    threadgroup_barrier(mem_flags::threadgroup);
    atomic(sum[0]) += 0.5F;
    threadgroup_barrier(mem_flags::threadgroup);
    atomic(total[0]) -= sum[0];
  });
  EXPECT_EQ(extremes.to_vector(), (std::vector{uint64_t{120} << 40U, uint64_t{1} << 40U}));
  EXPECT_EQ(total.to_vector()[0], -2400);
}

TEST(RoundTrip, LongSumsCarry) {
  const auto sums = zeros<uint64_t>(2);
  parallel_for(5000, [=](Index i) {
    atomic(sums[0]) += sample(i);
    atomic(sums[1]) -= static_cast<uint32_t>(sample(i));
  });
  std::vector<uint64_t> expected(2);
  for (Index i = 0; i < 5000; ++i) {
    expected[0] += sample(i);
    expected[1] -= static_cast<uint32_t>(sample(i));
  }
  EXPECT_EQ(sums.to_vector(), expected);
}

TEST(RoundTrip, PackedFieldsAndCopies) {
  expect_as_on_host([](uint64_t a, uint64_t b) {
    struct [[gnu::packed]] Packed {
      char tag;
      uint32_t word;
      int64_t low : 19;
      int64_t high : 21;
    };
    Packed records[6] = {};
    records[a % 6] = {'x', static_cast<uint32_t>(b), static_cast<int16_t>(a),
                      static_cast<int16_t>(b)};
    std::memmove(records + (b % 2), records + (a % 2), (b % 5) * sizeof(Packed));
    std::array<unsigned char, 80> bytes{};
    std::memset(bytes.data() + (b % 7), static_cast<int>(a % 256), a % 11);
    std::memcpy(bytes.data() + 17, records, sizeof(records));
    const int64_t mixed = records[b % 6].word + int64_t{records[b % 6].low - records[a % 6].high};
    std::memcpy(bytes.data() + 71, &mixed, sizeof(mixed));
    return bytes;
  });
}

TEST(RoundTrip, JumpsIntoAndOutOfLoops) {
  expect_as_on_host([](uint64_t a, uint64_t b) {
    uint64_t turns = 0;
    if (a % 2 == 0) goto inside;
    for (; turns < 40; ++turns) {
      std::swap(a, b);
      for (uint64_t k = 0; k < b % 7; ++k) {
        if ((a + k) % 23 == 0) goto done;
        if ((a + k) % 5 == 0) goto again;
        a += k * b;
      }
    inside:
      a = (a >> 3U) + turns;
    again:
      b ^= turns;
    }
    b *= 3;
  done:
    return std::array{a, b, turns};
  });
}

TEST(RoundTrip, OnePointerIntoFourKindsOfMemory) {
  static constexpr std::array<int, 4> table{7, 8, 9, 10};
  const auto data = to_device({100, 101, 102, 103});
  const auto sums = zeros<int>(4);
  launch({.threads = 4}, [=] {
    const auto t = static_cast<int>(thread_index_in_threadgroup());
    const auto shared = threadgroup_array<int, 4>();
    std::array<int, 4> own{};
    shared[t] = 20 + t;
    own[t] = 1000;
    threadgroup_barrier(mem_flags::threadgroup);
    const int* first = t == 0 ? table.data() : data.data();
    if (t >= 2) first = t == 2 ? shared.data() : own.data();
    for (const int* at = first; at != first + data.size(); ++at) sums[t] += *at;
  });
  EXPECT_EQ(sums.to_vector(), (std::vector{34, 406, 86, 1000}));
}

int offset = 0;

TEST(RoundTrip, ArraysThatOverlapOrAreChosenAtRunTime) {
  const auto a = to_device({1, 2, 3});
  const auto b = to_device({10, 20, 30});
  const std::array<View<int>, 3> views{a.view(), b.view(), a.view()};
  offset = 500;
  parallel_for(3, [views](Index i) { views[i][i] += offset; });
  launch(
      {},
      [](View<int> x, View<int> y) {
        x[1] = 7;
        y[1] += x[1];
        x[0] += y[1];
      },
      a, a);
  EXPECT_EQ(a.to_vector(), (std::vector{515, 14, 503}));
  EXPECT_EQ(b.to_vector(), (std::vector{10, 520, 30}));
}

template <class T>
std::array<T, 10> missing_from_metal(T x) {
  return {std::expm1(x),  std::log1p(x),
          std::cbrt(x),   std::hypot(x, T{1e20F}),
          std::logb(x),   std::remainder(x, T{1.5}),
          std::erf(x),    std::erfc(x),
          std::tgamma(x), std::lgamma(x)};
}

TEST(RoundTrip, MathsThatMetalLacks) {
  using Limits = std::numeric_limits<float>;
  std::vector<float> inputs{0, Limits::infinity(), Limits::quiet_NaN(), Limits::max()};
  for (int k = 1; k < 2400; ++k) inputs.push_back(static_cast<float>(k) / 64);
  for (int k = -1000; k < 1000; ++k) inputs.push_back(std::exp2(static_cast<float>(k) / 9.1F));
  for (const float x : std::vector(inputs)) inputs.push_back(-x);
  const auto in = to_device(inputs);
  const Array<std::array<float, 10>> out(in.size());
  parallel_for(in.size(), [=](Index i) { out[i] = missing_from_metal(in[i]); });

  const auto got = out.to_vector();
  constexpr std::array<double, 10> ulps{4, 4, 4, 4, 0, 0, 4, 5, 10, 10};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::array exact = missing_from_metal<double>(inputs[i]);
    for (std::size_t k = 0; k < exact.size(); ++k) {
      if (got[i][k] == static_cast<float>(exact[k]) ||
          (std::isnan(got[i][k]) && std::isnan(exact[k])))
        continue;
      // Below zero, lgamma has roots near which only its absolute error is small.
      const double least = k == 9 && inputs[i] < 0 ? 1 : Limits::min();
      ASSERT_LE(std::abs(got[i][k] - exact[k]),
                ulps[k] * Limits::epsilon() * std::max(std::abs(exact[k]), least))
          << "function " << k << " of " << inputs[i] << " is " << got[i][k];
    }
  }
}

}  // namespace
}  // namespace ingot::test
