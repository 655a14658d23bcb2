// Which threads are active together: those that part at a branch meet again after it.

#include <array>
#include <cstdint>

#include "cooperative/per_thread.hpp"

namespace ingot::test {
namespace {

std::uint64_t active() { return simd_ballot(true); }

template <class Predicate>
std::uint64_t lanes_where(Predicate holds) {
  std::uint64_t lanes = 0;
  for (int t = 0; t < 32; ++t) lanes |= holds(t) ? 1ULL << t : 0;
  return lanes;
}

TEST(Convergence, IdenticalCallsInTwoArmsStayApart) {
  const auto got = per_thread(32, [](int t) {
    int count = 0;
    if (t % 3 == 0) {  // NOLINT(bugprone-branch-clone)
      count = simd_sum(1);
    } else {
      count = simd_sum(1);
    }
    return std::array{count, simd_sum(1)};
  });
  EXPECT_EQ(got, tabulate(32, [](int t) { return std::array{t % 3 == 0 ? 11 : 21, 32}; }));
}

TEST(Convergence, ThreadsMeetBetweenTwoTestsOfOneCondition) {
  const auto got = per_thread(32, [](int t) {
    std::array<std::uint64_t, 3> seen{};
    if (t < 5) seen[0] = active();
    seen[1] = active();
    if (t < 5) seen[2] = active();
    return seen;
  });
  EXPECT_EQ(got, tabulate(32, [](int t) {
              const std::uint64_t inside = t < 5 ? 0x1f : 0;
              return std::array<std::uint64_t, 3>{inside, 0xffff'ffff, inside};
            }));
}

TEST(Convergence, EachIterationHasTheThreadsStillLooping) {
  const auto got = per_thread(32, [](int t) {
    std::uint64_t history = 0;
    for (int i = 0; i < t % 5; ++i) {
      if ((t + i) % 2 == 0) continue;
      history = (history * 3) + active();
    }
    return std::array{history, active()};
  });
  EXPECT_EQ(got, tabulate(32, [](int t) {
              std::uint64_t history = 0;
              for (int i = 0; i < t % 5; ++i) {
                if ((t + i) % 2 == 0) continue;
                history = (history * 3) +
                          lanes_where([&](int u) { return i < u % 5 && (u + i) % 2 != 0; });
              }
              return std::array<std::uint64_t, 2>{history, 0xffff'ffff};
            }));
}

TEST(Convergence, SwitchCasesThatFallThroughMeet) {
  const auto got = per_thread(32, [](int t) {
    std::uint64_t seen = 0;
    switch (t % 4) {
      case 0:
        seen = active() << 32U;
        [[fallthrough]];
      case 1:
        seen |= active();
        break;
      default:
        seen = active();
    }
    return seen;
  });
  const std::uint64_t by_case[] = {0x1111'1111'3333'3333, 0x3333'3333, 0xcccc'cccc, 0xcccc'cccc};
  EXPECT_EQ(got, tabulate(32, [&](int t) { return by_case[t % 4]; }));
}

TEST(Convergence, CodeThatAlwaysLeavesALoopLiesAfterIt) {
  const auto turns = to_device(tabulate(32, [](int t) { return t % 4; }));
  const auto got = per_thread(32, [=](int t) {
    int together = 0;
    for (int i = 0; i < turns.size(); ++i) {
      if (i == turns[t]) {
        together = simd_sum(1);
        break;
      }
    }
    return together;
  });
  EXPECT_EQ(got, std::vector<int>(32, 32));
}

TEST(Convergence, CodeAfterALoopThatDoesNothingStillRuns) {
  const auto kernel = [](View<unsigned> out, unsigned p) {
    const unsigned g = thread_position_in_grid().x;
    [[maybe_unused]] unsigned never_read[8] = {g, p, 3};
    for (int i = 0, n = 1 + static_cast<int>(g % 4); i < n; ++i) {
      if ((i & p) % 5 == 0) never_read[p % 8] += g;
    }
    out[g] = g + 1;
  };
  const auto out = zeros<unsigned>(48);
  launch({.groups = 3, .threads = 16, .options = {.bounds_checks = false}}, kernel, out, 529U);
  EXPECT_EQ(out.to_vector(), tabulate(48, [](unsigned g) { return g + 1; }));
}

TEST(Convergence, ReturnedThreadsAreInactive) {
  const auto out = zeros<int>(64);
  launch({.threads = 64}, [=] {
    const auto t = thread_index_in_threadgroup();
    if (t >= 40 || t == 3) return;
    out[t] = simd_sum(1);
  });
  EXPECT_EQ(out.to_vector(), tabulate(64, [](int t) {
              if (t >= 40 || t == 3) return 0;
              return t < 32 ? 31 : 8;
            }));
}

TEST(Convergence, AValueIsShuffledEvenWhereOnlySomeLanesUseIt) {
  const auto got = per_thread(32, [](int t) {
    const int above = simd_shuffle_down(t * t, 16);
    return t < 16 ? above : -1;
  });
  EXPECT_EQ(got, tabulate(32, [](int t) { return t < 16 ? (t + 16) * (t + 16) : -1; }));
}

TEST(Convergence, LanesTakeTurnsByElection) {
  const auto got = per_thread(40, [](int t) {
    int turn = 0;
    bool waiting = true;
    while (waiting) {
      const int leader = __builtin_ctzll(active());
      waiting = simd_shuffle(t % 3, leader) != t % 3;
      ++turn;
    }
    return turn;
  });
  EXPECT_EQ(got, tabulate(40, [](int t) { return (t % 32 % 3) + 1; }));
}

}  // namespace
}  // namespace ingot::test
