// Threads that wait for each other through memory.

#include <atomic>
#include <cstdint>

#include "cooperative/per_thread.hpp"

namespace ingot::test {
namespace {

void await(const int& flag, int value) {
  while (atomic_load_explicit(&flag, std::memory_order_acquire) != value) {
  }
}
void publish(int& flag, int value) {
  atomic_store_explicit(&flag, value, std::memory_order_release);
}

TEST(Spin, ThreadsTakeTurnsFromLastToFirst) {
  const auto got = per_thread(70, [](int t) {
    const auto shared = threadgroup_array<int, 2>();
    if (t == 0) {
      shared[0] = 69;
      shared[1] = 0;
    }
    threadgroup_barrier(mem_flags::threadgroup);
    await(shared[0], t);
    const int position = shared[1]++;
    publish(shared[0], t - 1);
    return position;
  });
  EXPECT_EQ(got, tabulate(70, [](int t) { return 69 - t; }));
}

TEST(Spin, AllWaitForOneThreadOfTheirGroup) {
  for (const int writer : {0, 17, 95}) {
    const auto cells = zeros<int>(2);
    const auto got = per_thread(96, [=](int t) {
      if (t != writer) {
        await(cells[0], 1);
      } else {
        cells[1] = 42;
        publish(cells[0], 1);
      }
      return cells[1];
    });
    EXPECT_EQ(got, std::vector<int>(96, 42));
  }
}

TEST(Spin, AWaiterComesBeforeTheWriterInTheCode) {
  const auto cells = zeros<int>(2);
  const auto got = per_thread(32, [=](int t) {
    int seen = 0;
    if (t == 0) {
      await(cells[0], 1);
      seen = cells[1];
    }
    if (t == 1) {
      cells[1] = 42;
      publish(cells[0], 1);
    }
    return seen;
  });
  EXPECT_EQ(got[0], 42);
}

TEST(Spin, AWaitMayEndInSeveralWays) {
  const auto flag = zeros<int>(1);
  const auto got = per_thread(32, [=](int t) {
    if (t == 31) publish(flag[0], 1);
    for (;;) {
      switch (atomic_load_explicit(flag.data(), std::memory_order_acquire)) {
        case 0:
          continue;
        case 1:
          return t;
        case 2:
          return simd_sum(t);
        default:
          __builtin_unreachable();
      }
    }
  });
  EXPECT_EQ(got, tabulate(32, [](int t) { return t; }));
}

TEST(Spin, EachGroupWaitsForTheOneBefore) {
  constexpr int groups = 500;
  const auto ready = zeros<int>(groups);
  const auto totals = zeros<int>(groups);
  launch({.groups = groups, .threads = 48}, [=] {
    const auto group = threadgroup_position_in_grid().x;
    const int mine = simd_sum(1);
    if (thread_index_in_threadgroup() == 40) {
      if (group > 0) await(ready[group - 1], 1);
      totals[group] = mine + (group > 0 ? totals[group - 1] : 0);
      publish(ready[group], 1);
    }
    threadgroup_barrier(mem_flags::device);
  });
  EXPECT_EQ(totals.to_vector(), tabulate(groups, [](int g) { return 16 * (g + 1); }));
}

TEST(Spin, ASimdGroupPollsTogether) {
  const auto flags = zeros<int>(32);
  const auto got = per_thread(64, [=](int t) {
    if (t >= 32) {
      publish(flags[t - 32], t);
      return 0;
    }
    int seen = 0;
    do {
      seen = atomic_load_explicit(&flags[t], std::memory_order_acquire);
    } while (simd_vote_any(simd_ballot(seen == 0)));
    return simd_sum(seen);
  });
  EXPECT_EQ(got, tabulate(64, [](int t) { return t < 32 ? (32 + 63) * 16 : 0; }));
}

template <class Acquire>
void expect_mutual_exclusion(Acquire try_lock) {
  const auto cells = zeros<int>(2);
  launch({.groups = 6, .threads = 50}, [=] {
    while (!try_lock(cells.data())) {
    }
    cells[1] += 1;
    publish(cells[0], 0);
  });
  EXPECT_EQ(cells.to_vector(), (std::vector{0, 300}));
}

TEST(Spin, LocksExcludeThreadsOfOneSimdGroup) {
  constexpr auto acquire = std::memory_order_acquire;
  expect_mutual_exclusion(
      [](int* lock) { return atomic_exchange_explicit(lock, 1, acquire) == 0; });
  expect_mutual_exclusion(
      [](int* lock) { return atomic_compare_exchange_weak_explicit(lock, 0, 1, acquire) == 0; });
  expect_mutual_exclusion([](int* lock) {
    int expected = 0;
    return std::atomic_ref(*lock).compare_exchange_weak(expected, 1, acquire);
  });
}

TEST(Spin, WaitersGiveUpWhenTheWriterFails) {
  const auto flag = zeros<int>(1);
  const auto kernel = [=](int index) {
    if (thread_position_in_grid().x == 33) publish(flag[index], 1);
    await(flag[0], 1);
  };
  EXPECT_TRUE(
      throws<KernelException>([&] { launch({.groups = 3, .threads = 64}, kernel, 7); }, {"7"}));
  launch({.groups = 3, .threads = 64}, kernel, 0);
  EXPECT_EQ(flag.to_vector()[0], 1);
}

TEST(Spin, TheLastGroupToFinishSeesEveryResult) {
  constexpr int groups = 200;
  const auto partial = zeros<int>(groups);
  const auto cells = zeros<int>(2);
  launch({.groups = groups, .threads = 32}, [=] {
    const auto group = static_cast<int>(threadgroup_position_in_grid().x);
    if (thread_index_in_threadgroup() != 0) return;
    partial[group] = group;
    if (atomic_fetch_add_explicit(cells.data(), 1, std::memory_order_acq_rel) < groups - 1) return;
    for (const int value : partial) cells[1] += value;
  });
  EXPECT_EQ(cells.to_vector()[1], groups * (groups - 1) / 2);
}

}  // namespace
}  // namespace ingot::test
