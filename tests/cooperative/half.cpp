#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <sstream>
#include <type_traits>
#include <unordered_set>

#include "cooperative/per_thread.hpp"

namespace ingot::test {
namespace {

static_assert(std::is_trivial_v<half> && sizeof(half) == 2 && sizeof(bfloat16) == 2);
static_assert(std::is_same_v<decltype(half{} * 2), half>);
static_assert(std::is_same_v<decltype(half{} * 2.0F), float>);
static_assert(std::is_same_v<decltype(2.0 - bfloat16{}), double>);
static_assert(std::is_same_v<decltype(half{} + bfloat16{}), float>);
static_assert(std::is_same_v<decltype(sin(half{})), half>);
static_assert(std::is_same_v<std::common_type_t<int, half>, half>);
static_assert(half(1.5) + half(1) == 2.5 && bfloat16(3) < 4);
static_assert(half(1).bits() == 0x3c00 && bfloat16(1).bits() == 0x3f80);

template <class H>
class Float16Test : public testing::Test {};
using Formats = testing::Types<half, bfloat16>;
TYPED_TEST_SUITE(Float16Test, Formats, testing::internal::DefaultNameGenerator);

template <class H>
constexpr int infinite_bits = std::is_same_v<H, half> ? 0x7c00 : 0x7f80;

/// The value of non-negative `bits` by the format's definition. Infinity gives the next power of
/// two.
template <class H>
double defined_value(int bits) {
  constexpr int fraction_bits = std::is_same_v<H, half> ? 10 : 7;
  constexpr int bias = std::is_same_v<H, half> ? 15 : 127;
  const int exponent = bits >> fraction_bits;
  const int fraction = (bits % (1 << fraction_bits)) + (exponent > 0 ? 1 << fraction_bits : 0);
  return std::ldexp(fraction, std::max(exponent, 1) - bias - fraction_bits);
}

/// The bits nearest to `x`, by bisection; ties go to even.
template <class H>
int nearest_bits(long double x) {
  const long double size = std::fabs(x);
  int low = 0;
  int high = infinite_bits<H>;
  while (high - low > 1) {
    const int middle = (low + high) / 2;
    (defined_value<H>(middle) <= size ? low : high) = middle;
  }
  const long double tie = (defined_value<H>(low) + defined_value<H>(high)) / 2;
  const bool down = size < tie || (size == tie && low % 2 == 0);
  return (down ? low : high) | (std::signbit(x) ? 0x8000 : 0);
}

/// Checks `f(i)` against `expected(i)`, in a kernel and on the host.
template <class F, class Expected>
void expect_everywhere(Index count, F f, Expected expected) {
  const Array<decltype(f(0))> out(count);
  parallel_for(count, [=](Index i) { out[i] = f(static_cast<int>(i)); });
  const auto got = out.to_vector();
  for (int i = 0; i < count; ++i) {
    const auto right = expected(i);
    ASSERT_EQ(got[i], right) << "in a kernel, case " << i;
    ASSERT_EQ(f(i), right) << "on the host, case " << i;
  }
}

std::uint64_t scramble(int i) {
  const std::uint64_t x = (i + 1) * 0x9e37'79b9'7f4a'7c15U;
  return (x ^ (x >> 29U)) * 0xbf58'476d'1ce4'e5b9U;
}

TYPED_TEST(Float16Test, WidensEveryFiniteValueExactly) {
  using H = TypeParam;
  expect_everywhere(
      infinite_bits<H>,
      [](int i) { return std::array<double, 2>{H::from_bits(i), -H::from_bits(i)}; },
      [](int i) { return std::array{defined_value<H>(i), -defined_value<H>(i)}; });
}

TYPED_TEST(Float16Test, RoundsOnceOnEitherSideOfEveryTie) {
  using H = TypeParam;
  expect_everywhere(
      infinite_bits<H>,
      [](int i) {
        const double tie = (defined_value<H>(i) + defined_value<H>(i + 1)) / 2;
        const auto narrow = static_cast<float>(tie);
        return std::array<int, 7>{
            H(std::nextafter(tie, 0.0)).bits(),         H(tie).bits(),
            H(std::nextafter(tie, 1e300)).bits(),       H(std::nextafter(-tie, -1e300)).bits(),
            H(std::nextafter(narrow, 0.0F)).bits(),     H(narrow).bits(),
            H(std::nextafter(narrow, HUGE_VALF)).bits()};
      },
      [](int i) {
        return std::array{i, i + (i % 2), i + 1, 0x8000 + i + 1, i, i + (i % 2), i + 1};
      });
}

TYPED_TEST(Float16Test, RoundsIntegersOnce) {
  using H = TypeParam;
  // Ties of both formats at every scale, and their neighbours.
  const auto number = [](int i) {
    const std::uint64_t tie = i % 2 == 0 ? 0x101 + (i & 2) : 0x801 + (i & 2);
    return (tie << (i / 12 % 56)) + (i / 4 % 3) - 1;
  };
  expect_everywhere(
      12 * 56,
      [=](int i) {
        const std::uint64_t n = number(i);
        return std::array<int, 4>{H(n).bits(), H(static_cast<Index>(0 - n)).bits(),
                                  H(static_cast<int>(n)).bits(),
                                  H(static_cast<std::int16_t>(n)).bits()};
      },
      [=](int i) {
        const std::uint64_t n = number(i);
        return std::array{nearest_bits<H>(n), nearest_bits<H>(static_cast<Index>(0 - n)),
                          nearest_bits<H>(static_cast<int>(n)),
                          nearest_bits<H>(static_cast<std::int16_t>(n))};
      });
}

/// A finite value that is not zero. Two calls with one `i` have exponents close enough to interact.
template <class H>
H operand(int i, unsigned which) {
  const std::uint64_t random = scramble(i);
  const auto near = (random >> 48U) + ((random >> (12 * which)) & 0xfffU);
  return H::from_bits((1 + (near % (infinite_bits<H> - 1))) |
                      (((random >> (40 + which)) & 1U) << 15U));
}

TYPED_TEST(Float16Test, ArithmeticIsCorrectlyRounded) {
  using H = TypeParam;
  expect_everywhere(
      10'000,
      [](int i) {
        const H a = operand<H>(i, 0);
        const H b = operand<H>(i, 1);
        return std::array<int, 7>{(a + b).bits(), (a - b).bits(),      (a * b).bits(),
                                  (a / b).bits(), sqrt(abs(a)).bits(), a < b,
                                  a == b};
      },
      [](int i) {
        const long double a = operand<H>(i, 0);
        const long double b = operand<H>(i, 1);
        const auto n = nearest_bits<H>;
        return std::array<int, 7>{
            n(a + b), n(a - b), n(a * b), n(a / b), n(std::sqrt(std::fabs(a))), a < b, a == b};
      });
}

TYPED_TEST(Float16Test, OnlyFmaSkipsARounding) {
  using H = TypeParam;
  using Limits = std::numeric_limits<H>;
  // 1.5 * (1 + epsilon) is a tie that rounds up, unless the least nudge downwards is seen.
  expect_everywhere(
      3,
      [](int i) {
        const H factor = Limits::epsilon() + 1;
        const H nudge = Limits::denorm_min() * (i - 1);
        return std::array<int, 2>{fma(H(1.5), factor, nudge).bits(),
                                  ((H(1.5) * factor) + nudge).bits()};
      },
      [](int i) { return std::array{H(1.5).bits() + (i == 0 ? 1 : 2), H(1.5).bits() + 2}; });
}

TYPED_TEST(Float16Test, SpecialValuesSurvive) {
  using H = TypeParam;
  using Limits = std::numeric_limits<H>;
  expect_everywhere(
      1,
      [](int zero) {
        const H none = zero;
        const H nan = std::bit_cast<float>(0x7f80'0001U + zero);
        return std::array{isnan(nan),
                          isnan(none / none),
                          !(nan == H(nan)),
                          isinf(1 / none),
                          signbit(-none),
                          none == -none,
                          isinf(H(1e300 + zero)),
                          H(1e-300 + zero) == 0,
                          isnan(H(std::nan("") + zero)),
                          nextafter(none, H(1)) == Limits::denorm_min(),
                          fmin(nan, none) == 0};
      },
      [](int) {
        return std::array{true, true, true, true, true, true, true, true, true, true, true};
      });
}

TYPED_TEST(Float16Test, MathsIsWithinOneStep) {
  using H = TypeParam;
  const auto functions = [](auto x) {
    return std::array{sin(x),          cos(x),      tan(x),     exp(x),   log(x),
                      tanh(x),         erf(x),      cbrt(x),    floor(x), pow(x, x),
                      atan2(x, x + x), hypot(x, x), ldexp(x, 3)};
  };
  const auto got = per_thread(100, [=](int t) { return functions(H((t + 1) / 32.0)); });
  for (int t = 0; t < 100; ++t) {
    const auto right = functions((t + 1) / 32.0);
    for (std::size_t f = 0; f < right.size(); ++f) {
      EXPECT_NEAR(got[t][f].bits(), nearest_bits<H>(right[f]), 1)
          << "function " << f << ", case " << t;
    }
  }
}

TEST(Float16, LimitsAreThePublishedOnes) {
  using Half = std::numeric_limits<half>;
  using Brain = std::numeric_limits<bfloat16>;
  const auto limits = []<class L>(L) {
    return std::array<double, 5>{L::max(), L::lowest(), L::min(), L::denorm_min(), L::epsilon()};
  };
  EXPECT_EQ(limits(Half{}), (std::array<double, 5>{65504, -65504, 0x1p-14, 0x1p-24, 0x1p-10}));
  EXPECT_EQ(limits(Brain{}), (std::array{0x1.fep127, -0x1.fep127, 0x1p-126, 0x1p-133, 0x1p-7}));
  EXPECT_TRUE(isinf(Half::infinity()) && isinf(Brain::infinity()));
  EXPECT_TRUE(isnan(Half::quiet_NaN()) && isnan(Brain::signaling_NaN()));
}

TEST(Float16, StreamsAndHashes) {
  std::stringstream text;
  text << half(0.1) << ' ' << bfloat16(-300);
  EXPECT_EQ(text.str(), "0.0999756 -300");
  half a{};
  bfloat16 b{};
  text >> a >> b;
  EXPECT_TRUE(a == half(0.1) && b == -300);
  EXPECT_EQ((std::unordered_set<half>{0.0F, -0.0F, 1.0F, 1.0001F}).size(), 2U);
}

TEST(Float16, KernelsPrintThem) {
  testing::internal::CaptureStdout();
  launch({}, [](half a, bfloat16 b) { println("{} {}", a, b); }, half(1.5), bfloat16(-0.25));
  synchronize();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "1.5 -0.25\n");
}

}  // namespace
}  // namespace ingot::test
