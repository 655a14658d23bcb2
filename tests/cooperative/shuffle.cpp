#include <array>
#include <cstdint>
#include <limits>

#include "cooperative/per_thread.hpp"

namespace ingot::test {
namespace {

/// Which threads of a group take part.
struct Pattern {
  Dim3 threads;
  std::uint64_t taking_part;

  [[nodiscard]] bool has(int t) const {
    return t < threads.count() && ((taking_part >> t) & 1) != 0;
  }
};

constexpr Pattern patterns[] = {
    {64, ~0ULL}, {64, 0x9d3a'0001'5a5a'f0e7}, {45, ~0ULL}, {45, 0x0aaa'8000'0003}, {{9, 5}, ~0ULL}};

/// The thread at `place` in `t`'s run of `width`, or `t` if that one does not take part.
int source(const Pattern& pattern, int t, int width, int place) {
  const int other = t - (t % width) + place;
  return place >= 0 && place < width && pattern.has(other) ? other : t;
}

/// Checks `on_device(t, k)` against `on_host(pattern, t, k)` for operands in and out of range.
template <class OnDevice, class OnHost>
void check(OnDevice on_device, OnHost on_host) {
  for (const Pattern& pattern : patterns) {
    for (const int k : {0, 1, 2, 3, 4, 7, 16, 31, 32, 33, 1000}) {
      using Result = decltype(on_device(0, 0));
      const auto got = per_thread(pattern.threads, [=, mask = pattern.taking_part](int t) {
        return ((mask >> t) & 1) != 0 ? on_device(t, k) : Result{};
      });
      ASSERT_EQ(got,
                tabulate(pattern.threads.count(),
                         [&](int t) { return pattern.has(t) ? on_host(pattern, t, k) : Result{}; }))
          << "operand " << k << ", lanes " << std::hex << pattern.taking_part;
    }
  }
}

template <int width>
std::array<int, 4> expected_shuffles(const Pattern& pattern, int t, int k) {
  const int place = t % width;
  return {source(pattern, t, width, (t * 5 % 3) + k), source(pattern, t, width, place ^ k),
          source(pattern, t, width, place + k), source(pattern, t, width, place - k)};
}

TEST(Shuffle, SimdGroupsExchangeBetweenActiveLanes) {
  check(
      [](int t, int k) {
        return std::array{simd_shuffle(t, (t * 5 % 3) + k), simd_shuffle_xor(t, k),
                          simd_shuffle_down(t, k), simd_shuffle_up(t, k)};
      },
      expected_shuffles<32>);
}

TEST(Shuffle, QuadGroupsExchangeBetweenActiveLanes) {
  check(
      [](int t, int k) {
        return std::array{quad_shuffle(t, (t * 5 % 3) + k), quad_shuffle_xor(t, k),
                          quad_shuffle_down(t, k), quad_shuffle_up(t, k)};
      },
      expected_shuffles<4>);
}

/// The data is `t` and the filling data `100 + t`.
std::array<int, 2> expected_fills(const Pattern& pattern, int t, int k, int modulo) {
  const auto read = [&](int place) {
    const int other = t - (t % modulo) + ((place + modulo) % modulo);
    if (!pattern.has(other)) return t;
    return place >= 0 && place < modulo ? other : 100 + other;
  };
  const int delta = std::min(k, modulo);
  return {read((t % modulo) + delta), read((t % modulo) - delta)};
}

TEST(Shuffle, FillsWithinEveryModulo) {
  for (const int modulo : {2, 4, 8, 16, 32}) {
    check(
        [=](int t, int k) {
          return std::array{simd_shuffle_and_fill_down(t, 100 + t, k, modulo),
                            simd_shuffle_and_fill_up(t, 100 + t, k, modulo)};
        },
        [=](const Pattern& pattern, int t, int k) {
          return expected_fills(pattern, t, k, modulo);
        });
  }
  for (const int modulo : {2, 4}) {
    check(
        [=](int t, int k) {
          return std::array{quad_shuffle_and_fill_down(t, 100 + t, k, modulo),
                            quad_shuffle_and_fill_up(t, 100 + t, k, modulo)};
        },
        [=](const Pattern& pattern, int t, int k) {
          return expected_fills(pattern, t, k, modulo);
        });
  }
}

TEST(Shuffle, TheModuloDefaultsToTheWholeGroup) {
  const auto got = per_thread(32, [](int t) {
    return std::array{
        simd_shuffle_and_fill_down(t, 100 + t, 2), simd_shuffle_and_fill_up(t, 100 + t, 2),
        quad_shuffle_and_fill_down(t, 100 + t, 1), quad_shuffle_and_fill_up(t, 100 + t, 1)};
  });
  EXPECT_EQ(got[0], (std::array{2, 130, 1, 103}));
  EXPECT_EQ(got[31], (std::array{101, 29, 128, 30}));
}

TEST(Shuffle, NegativeAndHugeOperandsNameNoLane) {
  const auto got = per_thread(32, [](int t) {
    return std::array{simd_shuffle(t, -1), simd_shuffle_down(t, std::int8_t{-1}),
                      simd_shuffle_up(t, (1LL << 32) + 1), quad_shuffle(t, -3)};
  });
  EXPECT_EQ(got, tabulate(32, [](int t) { return std::array{t, t, t, t}; }));
}

struct Padded {
  char tag;
  double weight;
  std::array<std::uint8_t, 3> colour;
  friend bool operator==(const Padded&, const Padded&) = default;
};

struct Everything {
  std::int8_t i8;
  std::uint8_t u8;
  std::int16_t i16;
  std::uint16_t u16;
  std::int64_t i64;
  bool flag;
  float f32;
  double f64;
  half f16;
  bfloat16 bf16;
  std::array<std::uint8_t, 3> bytes;
  Padded padded;
  friend bool operator==(const Everything&, const Everything&) = default;
};

Everything made_by(int t) {
  const auto byte = static_cast<std::uint8_t>(200 + t);
  return {static_cast<std::int8_t>(-t),
          byte,
          static_cast<std::int16_t>(-300 * t),
          static_cast<std::uint16_t>(2000 * t),
          -(Index{t} << 40) + t,
          t % 3 == 0,
          t * 0.25F,
          t / 3.0,
          t * 0.5F,
          -t,
          {byte, 1, byte},
          {static_cast<char>(t), t / 7.0, {2, byte, 3}}};
}

TEST(Shuffle, MovesAnySmallTriviallyCopyableType) {
  const auto expected = tabulate(32, [](int t) { return made_by(t ^ 5); });
  EXPECT_EQ(per_thread(32, [](int t) { return simd_shuffle_xor(made_by(t), 5); }), expected);
  const auto field_by_field = per_thread(32, [](int t) {
    const auto s = [](auto value) { return simd_shuffle_xor(value, 5); };
    const Everything e = made_by(t);
    return Everything{s(e.i8),  s(e.u8),  s(e.i16), s(e.u16),  s(e.i64),   s(e.flag),
                      s(e.f32), s(e.f64), s(e.f16), s(e.bf16), s(e.bytes), s(e.padded)};
  });
  EXPECT_EQ(field_by_field, expected);
}

template <int width>
std::array<std::uint64_t, 5> expected_votes(const Pattern& pattern, int t, int k) {
  std::uint64_t active = 0;
  std::uint64_t ballot = 0;
  for (int place = 0; place < width; ++place) {
    const int other = t - (t % width) + place;
    if (!pattern.has(other)) continue;
    active |= 1ULL << place;
    if (other % 17 < k) ballot |= 1ULL << place;
  }
  return {ballot, ballot == active, ballot != 0, (active & ~0xeULL) == 0, (active & 0xe) != 0};
}

TEST(Vote, SimdGroupsCountOnlyActiveLanes) {
  check(
      [](int t, int k) {
        const std::uint64_t ballot = simd_ballot(t % 17 < k);
        return std::array<std::uint64_t, 5>{ballot, simd_vote_all(ballot), simd_vote_any(ballot),
                                            simd_vote_all(0xe), simd_vote_any(0xe)};
      },
      expected_votes<32>);
}

TEST(Vote, QuadGroupsCountOnlyActiveLanes) {
  check(
      [](int t, int k) {
        const std::uint64_t ballot = quad_ballot(t % 17 < k);
        return std::array<std::uint64_t, 5>{ballot, quad_vote_all(ballot), quad_vote_any(ballot),
                                            quad_vote_all(0xe), quad_vote_any(0xe)};
      },
      expected_votes<4>);
}

TEST(Reduce, SumsAndExtremesCoverExactlyTheActiveLanes) {
  const auto value = [](int t, int k) { return ((t * 37) + k) % 61 - 30; };
  check(
      [=](int t, int k) {
        const int v = value(t, k);
        return std::array{simd_sum(v), simd_min(v), simd_max(v), simd_prefix_inclusive_sum(v),
                          simd_prefix_exclusive_sum(v)};
      },
      [=](const Pattern& pattern, int t, int k) {
        std::array<int, 5> result{0, value(t, k), value(t, k), 0, 0};
        for (int other = t / 32 * 32; other < (t / 32 * 32) + 32; ++other) {
          if (!pattern.has(other)) continue;
          const int v = value(other, k);
          result = {result[0] + v, std::min(result[1], v), std::max(result[2], v),
                    result[3] + (other <= t ? v : 0), result[4] + (other < t ? v : 0)};
        }
        return result;
      });
}

/// x -> scale * x + shift. Composing these is associative, but order matters.
using Affine = std::array<std::uint32_t, 2>;
Affine then(Affine f, Affine g) { return {f[0] * g[0], (f[1] * g[0]) + g[1]}; }
Affine affine_of(int t, int k) {
  return {static_cast<std::uint32_t>((2 * t) + 3), static_cast<std::uint32_t>(t ^ k)};
}

TEST(Reduce, AnyAssociativeOperationRunsInLaneOrder) {
  check(
      [](int t, int k) {
        const auto op = [](Affine f, Affine g) { return then(f, g); };
        return std::array{simd_reduce(affine_of(t, k), op),
                          simd_prefix_inclusive(affine_of(t, k), op)};
      },
      [](const Pattern& pattern, int t, int k) {
        std::array<Affine, 2> result{{{1, 0}, {1, 0}}};
        for (int other = t / 32 * 32; other < (t / 32 * 32) + 32; ++other) {
          if (!pattern.has(other)) continue;
          result[0] = then(result[0], affine_of(other, k));
          if (other <= t) result[1] = result[0];
        }
        return result;
      });
}

float awkward(int t, int k) { return 1.0F / static_cast<float>(t + k + 3); }

float pairwise_sum(const Pattern& pattern, int first, int count, int k) {
  if (count == 1) return pattern.has(first) ? awkward(first, k) : 0.0F;
  return pairwise_sum(pattern, first, count / 2, k) +
         pairwise_sum(pattern, first + (count / 2), count / 2, k);
}

TEST(Reduce, FloatSumsArePairwiseToTheBit) {
  check([](int t, int k) { return simd_sum(awkward(t, k)); },
        [](const Pattern& pattern, int t, int k) {
          return pairwise_sum(pattern, t / 32 * 32, 32, k);
        });
}

TEST(Reduce, OnlyThreadsThatExistTakePart) {
  EXPECT_EQ(per_thread(48, [](int) { return simd_sum(1); }),
            tabulate(48, [](int t) { return t < 32 ? 32 : 16; }));
}

TEST(Reduce, ExtremesPropagateNanAndOrderZeros) {
  for (const int odd_one : {0, 13, 31}) {
    const auto got = per_thread(32, [=](int t) {
      const float x =
          t == odd_one ? std::numeric_limits<float>::quiet_NaN() : static_cast<float>(t);
      const float zero = t == odd_one ? -0.0F : 0.0F;
      return std::array{isnan(simd_min(x)), isnan(simd_max(x)), signbit(simd_min(zero)),
                        !signbit(simd_max(zero))};
    });
    EXPECT_EQ(got, tabulate(32, [](int) { return std::array{true, true, true, true}; }));
  }
}

TEST(Reduce, TakesNarrowAndWideNumbers) {
  const auto got = per_thread(32, [](int t) {
    return std::array<double, 6>{static_cast<double>(simd_sum(std::int8_t{5})),
                                 static_cast<double>(simd_sum(Index{t} << 40)),
                                 simd_sum(t * 0.5),
                                 simd_sum(half(t)),
                                 simd_max(bfloat16(t)),
                                 static_cast<double>(simd_sum(std::numeric_limits<int>::max()))};
  });
  EXPECT_EQ(got, tabulate(32, [](int) {
              return std::array<double, 6>{-96, 496 * 0x1p40, 248, 496, 31, -32};
            }));
}

}  // namespace
}  // namespace ingot::test
