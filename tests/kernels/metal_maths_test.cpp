#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <type_traits>
#include <vector>

#include "support/expect.hpp"

// A program's own functions win, whatever they take.
namespace own {
using Mine = char*;
template <class T>
Mine sign(const T& x);
template <class T>
Mine fract(T x);
Mine rsqrt(float x);
Mine sinpi(double x);
Mine powr(double x, double y);
Mine dispatch_threads_per_threadgroup();
}  // namespace own

namespace user {
using namespace ingot;
using namespace own;

template <class... Results>
constexpr bool mine = (std::is_same_v<Results, Mine> && ...);
static_assert(mine<decltype(sign(1.0F)), decltype(sign(half{})), decltype(fract(1.0)),
                   decltype(rsqrt(1.0F)), decltype(rsqrt(1)), decltype(sinpi(1.0)),
                   decltype(powr(1.0, 2)), decltype(dispatch_threads_per_threadgroup())>);
}  // namespace user

namespace ingot::test {
namespace {

static_assert(std::is_same_v<decltype(cospi(1)), double>);
static_assert(std::is_same_v<decltype(powr(2.0F, 3)), float>);

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

template <class T>
std::array<T, 8> all_of(T x, T y) {
  return {sinpi(x), cospi(x), tanpi(x), erfinv(x), sign(x), fract(x), powr(x, y), rsqrt(x)};
}

template <class T>
std::vector<std::array<T, 8>> in_kernel(const std::vector<T>& xs, const std::vector<T>& ys) {
  const auto x = to_device(xs);
  const auto y = to_device(ys);
  const Array<std::array<T, 8>> out(x.size());
  parallel_for(x.size(), [=](Index i) { out[i] = all_of(x[i], y[i]); });
  return out.to_vector();
}

/// By Newton's method from below, where it cannot overshoot.
long double inverse_of_erf(long double x) {
  if (std::fabs(x) >= 1) return std::fabs(x) == 1 ? x * inf : nan;
  const long double size = std::fabs(x);
  long double y = 0;
  for (int step = 0; step < 50; ++step) {
    const long double miss = size < 0.5 ? size - std::erf(y) : std::erfc(y) - (1 - size);
    y += miss * std::exp(y * y) / (2 * std::numbers::inv_sqrtpi_v<long double>);
  }
  return std::copysign(y, x);
}

long double sine_of_half_turns(long double x) {
  const long double nearest = std::round(x);
  const long double sine = std::sin((x - nearest) * std::numbers::pi_v<long double>);
  return std::fmod(nearest, 2) == 0 ? sine : -sine;
}

template <class T>
class MetalMaths : public testing::Test {};
using Reals = testing::Types<float, double, half, bfloat16>;
TYPED_TEST_SUITE(MetalMaths, Reals, testing::internal::DefaultNameGenerator);

TYPED_TEST(MetalMaths, IsAccurateInKernelsAndOnTheHost) {
  using T = TypeParam;
  using L = std::numeric_limits<T>;
  std::vector<T> xs;
  for (int i = 1; i <= 500; ++i) {
    const double tail = std::exp2(-L::digits * i / 500.0);
    for (const double x : {i / 501.0, -tail, 1 - tail, i * 0.0377, i * -19.13}) xs.push_back(T(x));
  }
  const std::vector<T> ys(xs.size(), T(1.25));
  const auto got = in_kernel(xs, ys);
  const double tolerance = is_float16<T> ? 0.51 : 4;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const long double x = xs[i];
    const long double sine = sine_of_half_turns(x);
    const long double cosine = sine_of_half_turns(0.5L - std::fabs(x));
    const std::array<long double, 8> want{sine,
                                          cosine,
                                          sine / cosine,
                                          inverse_of_erf(x),
                                          x == 0 ? 0 : x / std::fabs(x),
                                          x - std::floor(x),
                                          std::pow(x, 1.25L),
                                          1 / std::sqrt(x)};
    for (const auto& results : {got[i], all_of(xs[i], ys[i])}) {
      for (std::size_t k = 0; k < want.size(); ++k) {
        const long double result = results[k];
        ASSERT_EQ(std::isnan(result), std::isnan(want[k])) << "function " << k << " of " << x;
        if (!std::isfinite(want[k])) continue;
        const long double ulp = std::max<long double>(std::fabs(want[k]), L::min()) * L::epsilon();
        ASSERT_LE(std::fabs(result - want[k]), tolerance * ulp) << "function " << k << " of " << x;
      }
    }
  }
}

TYPED_TEST(MetalMaths, IsExactAtTheSpecialPoints) {
  using T = TypeParam;
  using L = std::numeric_limits<T>;
  struct Row {
    double x;
    double y;
    std::array<double, 8> want;
  };
  constexpr double any = 99;
  const double below_one = 1 - (static_cast<double>(L::epsilon()) / 2);
  // sinpi, cospi, tanpi, erfinv, sign, fract, powr and rsqrt. The first three and powr are C23's.
  const std::vector<Row> rows{
      {0, 0, {0, 1, 0, 0, 0, 0, nan, inf}},
      {-0.0, -1, {-0.0, 1, -0.0, -0.0, -0.0, 0, inf, -inf}},
      {0.25, 0, {any, any, 1, any, 1, 0.25, 1, 2}},
      {0.5, inf, {1, 0, inf, any, 1, 0.5, 0, any}},
      {0.75, nan, {any, any, -1, any, 1, 0.75, nan, any}},
      {1, inf, {0, -1, -0.0, inf, 1, 0, nan, 1}},
      {-1, 2, {-0.0, -1, 0, -inf, -1, 0, nan, nan}},
      {1.5, -inf, {-1, 0, -inf, nan, 1, 0.5, 0, any}},
      {-2.5, 0, {-1, 0, -inf, nan, -1, 0.5, nan, nan}},
      {4, 0, {0, 1, 0, nan, 1, 0, 1, 0.5}},
      {-L::min(), 1, {any, 1, any, any, -1, below_one, nan, nan}},
      {L::max(), 0, {0, 1, 0, nan, 1, 0, 1, any}},
      {inf, 0, {nan, nan, nan, nan, 1, nan, nan, 0}},
      {nan, 0, {nan, nan, nan, nan, 0, nan, nan, nan}},
  };
  const auto size = static_cast<Index>(rows.size());
  const auto got = in_kernel(tabulate(size, [&](Index i) { return T(rows[i].x); }),
                             tabulate(size, [&](Index i) { return T(rows[i].y); }));
  for (Index i = 0; i < size; ++i) {
    for (std::size_t k = 0; k < got[i].size(); ++k) {
      const double want = rows[i].want[k];
      const double result = got[i][k];
      const bool same = result == want && std::signbit(result) == std::signbit(want);
      EXPECT_TRUE(want == any || same || (std::isnan(want) && std::isnan(result)))
          << "function " << k << " of " << rows[i].x << " is " << result;
    }
  }
}

}  // namespace
}  // namespace ingot::test
