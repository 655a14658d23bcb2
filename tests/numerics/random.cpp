#include <array>
#include <random>

#include <gmock/gmock.h>

#include "numerics/compare.hpp"

using namespace ingot;
using namespace ingot::test;

namespace {

template <class Engine>
auto draws_of(Engine engine) {
  engine.discard(700);
  const auto raw = static_cast<double>(engine() % 1'000'003);
  return std::array{raw, std::uniform_real_distribution<double>(-3, 5.1)(engine)};
}

template <class... Engines>
void expect_draws_as_on_host() {
  (expect_as_on_host(16, [](Index i) { return draws_of(Engines(i + 1)); }), ...);
}

TEST(StandardRandom, EveryKindOfEngineGivesTheHostsBits) {
  // Shuffling 64 bits takes long double.
  expect_draws_as_on_host<std::minstd_rand, std::mt19937, std::ranlux48, std::knuth_b,
                          std::shuffle_order_engine<std::mt19937_64, 7>,
                          std::independent_bits_engine<std::minstd_rand0, 40, std::uint64_t>>();
}

TEST(StandardRandom, IntegerDrawsAreTheHosts) {
  expect_as_on_host(256, [](Index i) {
    std::minstd_rand engine((i * 7919) + 1);
    const auto size = static_cast<int>(i) + 1;
    return std::array<long, 6>{std::uniform_int_distribution<long>(-5, 1L << 40U)(engine),
                               std::bernoulli_distribution(0.3)(engine),
                               std::binomial_distribution<>(size, 0.3)(engine),
                               std::negative_binomial_distribution<>(5, 0.3)(engine),
                               std::geometric_distribution<>(0.01)(engine),
                               std::poisson_distribution<>(size / 4.0)(engine)};
  });
}

TEST(StandardRandom, RealDrawsAreTheHostsToWithinRounding) {
  expect_as_on_host(
      64,
      [](Index i) {
        std::minstd_rand engine((i * 7919) + 1);
        return std::array{std::exponential_distribution<>(2)(engine),
                          std::gamma_distribution<>(0.7, 2)(engine),
                          std::weibull_distribution<>(2, 3)(engine),
                          std::extreme_value_distribution<>(1, 2)(engine),
                          std::normal_distribution<>(1, 2)(engine),
                          std::lognormal_distribution<>(0, 1)(engine),
                          std::chi_squared_distribution<>(3)(engine),
                          std::cauchy_distribution<>(0, 1)(engine),
                          std::fisher_f_distribution<>(3, 9)(engine),
                          std::student_t_distribution<>(4)(engine)};
      },
      256, 1);
}

TEST(StandardRandom, EnginesAndDistributionsArePassedByValue) {
  const std::mt19937 engine(5);  // NOLINT(bugprone-random-generator-seed)
  const std::uniform_real_distribution<float> uniform(1, 7);
  expect_as_on_host(16, [=](Index i) {
    std::mt19937 own = engine;
    own.discard(100 * i);
    return std::array{std::uniform_real_distribution(uniform)(own)};
  });
}

template <class Engine>
void draw_normal(View<double> x) {
  Engine engine(x.size());
  x[0] = std::normal_distribution<>()(engine);
}

TEST(StandardRandom, DistributionsNeedNoLongDouble) {
  const auto without = Not(testing::HasSubstr("long double"));
  EXPECT_THAT(compile<draw_normal<std::mt19937>>().explain(), without);
  EXPECT_THAT(compile<draw_normal<std::knuth_b>>().explain(), without);
}

TEST(StandardRandom, TheRandomDeviceIsRefused) {
  const auto out = zeros<unsigned>(1);
  EXPECT_TRUE(throws<CompileError>(
      [=] { parallel_for(1, [=](Index i) { out[i] = std::random_device()(); }); },
      {"std::random_device", "Draw a seed before the launch"}));
}

}  // namespace
