#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <set>
#include <vector>

#include "cooperative/per_thread.hpp"

namespace ingot::test {
namespace {

using detail::philox_block;

// From the file kat_vectors of Random123, with the first word of each block in the low half.
static_assert(philox_block(0, 0, 0) == 0x6cd1'0df2'ff1d'ae59);
static_assert(philox_block(0xffff'ffff, 0xffff'ffff, 0xffff'ffff) == 0xab4f'd7ad'2c3f'628b);
static_assert(philox_block(0x243f'6a88, 0x85a3'08d3, 0x1319'8a2e) == 0xf62a'4c12'dd7c'e038);

template <class F>
auto draw(Index count, F f) {
  const Array<decltype(f())> out(count);
  parallel_for(count, [=](Index i) { out[i] = f(); });
  return out.to_vector();
}

TEST(ThreadRandom, KernelsGiveTheKnownAnswers) {
  const auto in = to_device<std::array<std::uint32_t, 3>>(
      {{~0U, ~0U, ~0U}, {0x243f'6a88, 0x85a3'08d3, 0x1319'8a2e}});
  EXPECT_EQ(per_thread(2, [=](int t) { return philox_block(in[t][0], in[t][1], in[t][2]); }),
            (std::vector<std::uint64_t>{0xab4f'd7ad'2c3f'628b, 0xf62a'4c12'dd7c'e038}));
  const auto words = draw(1, [] {
    thread_seed(0);
    return std::array{thread_rand<std::uint32_t>(), thread_rand<std::uint32_t>()};
  });
  EXPECT_EQ(words[0], (std::array{0xff1d'ae59U, 0x6cd1'0df2U}));
}

TEST(ThreadRandom, TheCounterIsTheDrawAndTheRank) {
  const Array<std::uint64_t> out(6 * 35);
  launch({.groups = 6, .threads = 35}, [=] {
    const auto i = thread_position_in_grid().x;
    thread_seed(77);
    for (unsigned skipped = 0; skipped < i % 3; ++skipped) thread_rand<std::uint64_t>();
    out[i] = thread_rand<std::uint64_t>();
  });
  EXPECT_EQ(out.to_vector(), tabulate(6 * 35, [](Index i) { return philox_block(i % 3, i, 77); }));
}

TEST(ThreadRandom, OneSeedGivesTheSameValuesAtAnySize) {
  const auto f = [] {
    thread_seed(5);
    return thread_rand<std::uint32_t>();
  };
  const auto many = draw(1'000'000, f);
  EXPECT_EQ(draw(1'000'000, f), many);
  EXPECT_EQ(draw(1001, f), std::vector(many.begin(), many.begin() + 1001));
}

TEST(ThreadRandom, SeedingRestartsTheStream) {
  const auto got = draw(1, [] {
    const auto sample = [](std::uint64_t seed) {
      thread_seed(seed);
      return std::array<double, 3>{thread_rand(), thread_randn(), thread_randn<double>()};
    };
    return std::array{sample(1), sample(1), sample(1 + (1ULL << 32U))};
  })[0];
  EXPECT_EQ(got[0], got[1]);
  EXPECT_NE(got[0], got[2]);
}

TEST(ThreadRandom, EveryLaunchDrawsNewValues) {
  std::set<std::uint64_t> seen;
  for (int launches = 0; launches < 20; ++launches) {
    const auto values = draw(100, [] { return thread_rand<std::uint64_t>(); });
    seen.insert(values.begin(), values.end());
    draw(10, [] {
      thread_seed(1);
      return thread_rand();
    });
  }
  EXPECT_EQ(seen.size(), 2000U);
}

TEST(ThreadRandom, TheStreamContinuesAcrossABarrier) {
  const auto got = per_thread(70, [](int) {
    thread_seed(9);
    const std::uint64_t low = thread_rand<std::uint32_t>();
    threadgroup_barrier();
    return low | (std::uint64_t{thread_rand<std::uint32_t>()} << 32U);
  });
  EXPECT_EQ(got, tabulate(70, [](int t) { return philox_block(0, t, 9); }));
}

/// Kolmogorov and Smirnov's distance between a sample and a distribution.
template <class Cdf>
double distance(std::vector<double> sample, Cdf cdf) {
  std::sort(sample.begin(), sample.end());
  double most = 0;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    most = std::max(most, std::abs(cdf(sample[i]) - ((i + 0.5) / sample.size())));
  }
  return most;
}

TEST(ThreadRandom, EveryTypeHasItsDistribution) {
  constexpr Index count = 20'000;
  const auto rows = draw(count, [] {
    thread_seed(2024);
    return std::array<double, 11>{thread_rand(),
                                  thread_rand<double>(),
                                  thread_rand<half>(),
                                  thread_rand<bfloat16>(),
                                  thread_rand<std::uint8_t>() / 256.0,
                                  (thread_rand<std::int64_t>() * 0x1p-64) + 0.5,
                                  thread_randn(),
                                  thread_randn(),
                                  thread_randn<double>(),
                                  thread_randn<double>(),
                                  thread_randn<half>()};
  });
  for (int column = 0; column < 11; ++column) {
    const auto sample = tabulate(count, [&](Index i) { return rows[i][column]; });
    const auto cdf = [&](double x) {
      return column < 6 ? x : std::erfc(-x / std::numbers::sqrt2) / 2;
    };
    EXPECT_LT(distance(sample, cdf), 0.015) << "column " << column;
    if (column < 6) {
      EXPECT_GE(*std::min_element(sample.begin(), sample.end()), 0);
      EXPECT_LT(*std::max_element(sample.begin(), sample.end()), 1);
    }
  }
  const auto flags = draw(count, [] {
    thread_seed(1);
    return static_cast<int>(thread_rand<bool>());
  });
  EXPECT_NEAR(std::count(flags.begin(), flags.end(), 1), count / 2.0, 300);
}

TEST(ThreadRandom, NormalsHaveTheSameBitsAsOnTheHost) {
  const auto got = draw(5000, [] {
    thread_seed(3);
    return std::array<double, 4>{thread_randn(), thread_randn(), thread_randn<double>(),
                                 thread_randn<double>()};
  });
  EXPECT_EQ(got, tabulate(5000, [](Index i) {
              const std::uint64_t words = philox_block(0, i, 3);
              const auto narrow = detail::box_muller<float>(words, words >> 32U);
              const auto wide =
                  detail::box_muller<double>(philox_block(1, i, 3), philox_block(2, i, 3));
              return std::array<double, 4>{narrow.first, narrow.second, wide.first, wide.second};
            }));
}

template <class T>
void expect_box_muller_within(long double tolerance) {
  using Bits = detail::RandomBits<T>;
  const T step = std::ldexp(T{1}, -8 * static_cast<int>(sizeof(T)));
  for (std::uint32_t i = 0; i < 20'000; ++i) {
    const Bits radius_bits =
        i == 0 ? ~Bits{0} : static_cast<Bits>(philox_block(i, 0, 0)) >> (i % (8 * sizeof(T)));
    const auto angle_bits = static_cast<Bits>(philox_block(i, 1, 0));
    const long double uniform = std::fma(static_cast<T>(radius_bits), step, step / 2);
    const long double radius = std::sqrt(-2 * std::log(uniform));
    const long double offset = static_cast<std::make_signed_t<Bits>>((angle_bits & ~Bits{3}) + 2);
    const long double angle =
        ((angle_bits % 4) + (offset * step)) * std::numbers::pi_v<long double> / 2;
    const auto pair = detail::box_muller<T>(radius_bits, angle_bits);
    ASSERT_LE(std::hypot(pair.first - (radius * std::cos(angle)),
                         pair.second - (radius * std::sin(angle))),
              tolerance * radius)
        << "case " << i;
  }
}

TEST(ThreadRandom, NormalsFollowTheBoxMullerFormula) {
  expect_box_muller_within<float>(0x1p-21);
  expect_box_muller_within<double>(0x1p-50);
}

}  // namespace
}  // namespace ingot::test
