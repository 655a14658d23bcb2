#include <array>
#include <complex>
#include <cstring>
#include <random>

#include <gmock/gmock.h>

#include "numerics/compare.hpp"

using namespace ingot;
using namespace ingot::test;

namespace {

using Long = long double;
using Limits = std::numeric_limits<Long>;

/// The ends of every type's range, ties, and numbers of any size whose digits have long runs.
Array<Long> awkward_numbers(int random_ones) {
  std::vector<Long> numbers{0,
                            1,
                            2,
                            3,
                            0.5,
                            1.5,
                            2.5,
                            1 + 0x1p-63L,
                            1 - 0x1p-64L,
                            0x1p-64L,
                            1 + 0x1p-53L,
                            1 + 0x1p-24L + 0x1p-63L,
                            0x1p63L + 2,
                            0x1p64L - 1,
                            0x1p-1075L,
                            0x1p1024L,
                            0.1L,
                            24.9L,
                            25.1L,
                            1755.5L,
                            11356.5L,
                            M_PIl,
                            Limits::min(),
                            Limits::denorm_min(),
                            Limits::max(),
                            Limits::infinity(),
                            Limits::quiet_NaN()};
  std::mt19937_64 engine(random_ones);
  for (int k = 0; k < random_ones; ++k) {
    const std::uint64_t mask = engine();
    const std::uint64_t digits = k % 3 == 0 ? mask & engine() : engine();
    const auto range = std::array{8, 130, 32800, 8}[k % 4];
    numbers.push_back(std::ldexp(static_cast<Long>(digits),
                                 static_cast<int>(engine() % range) - (range / 2) - 64));
  }
  for (const Long x : std::vector(numbers)) numbers.push_back(-x);
  return to_device(numbers, Storage::shared);
}

template <class F>
void expect_for_pairs(F f, Long ulps = 0) {
  const Array<Long> in = awkward_numbers(40);
  const Index n = in.size();
  expect_as_on_host(n * n, [=](Index i) { return f(in[i / n], in[i % n]); }, ulps);
}

template <class F>
void expect_for_each(F f, Long ulps = 0, Long least = 0) {
  const Array<Long> in = awkward_numbers(400);
  expect_as_on_host(in.size(), [=](Index i) { return f(in[i]); }, ulps, least);
}

TEST(LongDouble, ArithmeticGivesTheHostsBits) {
  expect_for_pairs([](Long x, Long y) {
    int quotient = 0;
    const Long rest = std::remquo(x, y, &quotient);
    const int order = (x < y) + (2 * (x >= y)) + (4 * (x == y)) + (8 * (x != y));
    return std::array<Long, 15>{x + y,
                                x - y,
                                x * y,
                                x / y,
                                (x * y) + x,
                                std::fma(x, y, -(x * y)),
                                std::fmod(x, y),
                                rest,
                                std::fdim(x, y),
                                std::copysign(x, y),
                                std::nextafter(x, y),
                                std::nexttoward(static_cast<float>(x), y),
                                x == y ? 0 : std::fmin(x, y),
                                x == y ? 0 : std::fmax(x, y),
                                static_cast<Long>(order)};
  });
}

TEST(LongDouble, ConversionsAndExactFunctionsGiveTheHostsBits) {
  expect_for_each([](Long x) {
    int exponent = 0;
    Long whole = 0;
    const Long digits = std::frexp(x, &exponent);
    const Long part = std::modf(x, &whole);
    const Long small = std::fabs(x) < 0x1p62L ? x : 7;
    const Long large = std::fabs(x) < 0x1p126L ? x : 7;
    return std::array<Long, 22>{std::sqrt(x),
                                std::floor(x),
                                std::ceil(x),
                                std::trunc(x),
                                std::round(x),
                                std::rint(x),
                                std::logb(x),
                                std::ldexp(x, -16400),
                                std::scalbln(x, 1L << 40U),
                                digits,
                                part,
                                whole,
                                significandl(x),
                                static_cast<double>(x),
                                static_cast<float>(x),
                                static_cast<_Float16>(x),
                                static_cast<Long>(exponent + std::fpclassify(x)),
                                static_cast<Long>(std::ilogb(x)),
                                static_cast<Long>(std::lround(small)),
                                static_cast<Long>(static_cast<std::int64_t>(small)),
                                static_cast<Long>(static_cast<std::uint64_t>(std::fabs(4 * small))),
                                static_cast<Long>(static_cast<__int128>(large) + 1)};
  });
}

TEST(LongDouble, FunctionsAreWithinAFewUlpOfTheHosts) {
  expect_for_each(
      [](Long x) {
        return std::array{
            std::exp(x),   std::exp2(x),  exp10l(x),     std::expm1(x),  std::log(x),
            std::log2(x),  std::log10(x), std::log1p(x), std::cbrt(x),   std::sin(x),
            std::cos(x),   std::tan(x),   std::asin(x),  std::acos(x),   std::atan(x),
            std::sinh(x),  std::cosh(x),  std::tanh(x),  std::asinh(x),  std::acosh(x),
            std::atanh(x), std::erf(x),   std::erfc(x),  std::tgamma(x), std::lgamma(x)};
      },
      5);
  expect_for_pairs(
      [](Long x, Long y) { return std::array{std::pow(x, y), std::atan2(x, y), std::hypot(x, y)}; },
      2);
  expect_as_on_host(
      64,
      [](Index i) {
        const Long x = 60 * fraction(i);
        return std::array{j0l(x), j1l(-x), y0l(x), y1l(x), jnl(9, x), ynl(3, x)};
      },
      16, 0.125);
}

TEST(LongDouble, ComplexNumbersWork) {
  expect_as_on_host(
      64,
      [](Index i) {
        const std::complex<Long> z(fraction(i), 2);
        const std::complex<Long> w = std::exp(z) * std::sqrt(z) / std::log(z);
        return std::array{w.real(), w.imag(), std::abs(z), std::arg(z)};
      },
      16, 1);
}

struct Mixed {
  char tag;
  Long value;
  int count;
};

constexpr std::array<Mixed, 3> table{{{'a', 0.1L, 1}, {'b', 0.2L, 2}, {'c', 0.3L, 3}}};
Long global_factor = 1.0L / 7;

void scale(View<Mixed> items, Long factor) {
  const Index i = thread_position_in_grid().x;
  auto shared = threadgroup_array<Long, 3>();
  shared[i] = table[i].value * factor * global_factor;
  threadgroup_barrier(mem_flags::threadgroup);
  items[i].value = shared[2 - i] + table[i].count;
}

TEST(LongDouble, HasTheHostsLayoutEverywhere) {
  std::vector<Mixed> before(3);
  std::memset(before.data(), 0x5a, 3 * sizeof(Mixed));
  const auto items = to_device(before);
  launch<scale>({.threads = 3}, items, 1.0L / 3);
  const std::vector<Mixed> after = items.to_vector();
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(after[i].value, (table[2 - i].value * (1.0L / 3) * global_factor) + table[i].count);
    EXPECT_EQ(after[i].tag, before[i].tag);
    EXPECT_EQ(after[i].count, before[i].count);
  }
}

void third(View<double> x) { x[0] = static_cast<double>(x[0] / 3.1L); }
void folded(View<double> x) { x[0] *= static_cast<double>(std::pow(std::sqrt(5.0L), 0.3L)); }

TEST(LongDouble, IsExplainedAsSlowUnlessItIsAllOnConstants) {
  EXPECT_THAT(compile<third>().explain(), testing::HasSubstr("long double, as in third"));
  EXPECT_THAT(compile<folded>().explain(), Not(testing::HasSubstr("long double")));
}

TEST(LongDouble, WhatHasNoFormIsRefused) {
  const auto x = zeros<Long>(1);
  EXPECT_TRUE(throws<CompileError>(
      [=] { parallel_for(1, [=](Index i) { x[i] = static_cast<__float128>(x[i]) / 3; }); },
      {"__float128", "Use double or long double"}));
  __extension__ using Huge = _BitInt(200);
  EXPECT_TRUE(throws<CompileError>(
      [=] {
        parallel_for(1, [=](Index i) { x[i] = static_cast<Huge>(x[i]) * static_cast<Huge>(x[i]); });
      },
      {"more than 128 bits"}));
  EXPECT_TRUE(throws<CompileError>([] { compile<third>({.target = AppleTarget{}}); },
                                   {"long double, which Metal does not have"}));
}

}  // namespace
