// Loops that wait for another thread, in shapes that hide it, and what a failure does to them.

#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

constexpr auto acquire = std::memory_order_acquire;
int look(const int& flag) { return atomic_load_explicit(&flag, acquire); }
void publish(int& flag, int value) {
  atomic_store_explicit(&flag, value, std::memory_order_release);
}

/// The group's last thread sets the flag that the others wait for.
void expect_released(auto wait) {
  const auto cells = zeros<int>(2);
  const auto got = zeros<int>(40);
  launch({.threads = 40}, [=] {
    const auto t = static_cast<int>(thread_index_in_threadgroup());
    if (t < 39) {
      wait(cells[0], t);
    } else {
      cells[1] = 42;
      publish(cells[0], 1);
    }
    got[t] = cells[1];
  });
  EXPECT_EQ(got.to_vector(), std::vector<int>(40, 42));
}

// NOLINTBEGIN(cppcoreguidelines-avoid-goto)
TEST(Waiting, InALoopWithTwoEntries) {
  expect_released([](int& flag, int t) {
    if (t % 2 == 0) goto second;
  first:
    if (look(flag) == 1) return;
  second:
    if (atomic_fetch_or_explicit(&flag, 0, acquire) != 1) goto first;
  });
}
// NOLINTEND(cppcoreguidelines-avoid-goto)

TEST(Waiting, WhereTheExitDependsOnlyOnThePathTaken) {
  expect_released([](int& flag, int t) {
    for (;;) {
      if (look(flag) == 1) {
        atomic_fetch_or_explicit(&flag, 1, acquire);
        if (t < 100 - static_cast<int>(threadgroup_position_in_grid().x)) break;
      }
    }
  });
}

TEST(Waiting, WhereTheNewsTravelsThroughMemory) {
  expect_released([own = zeros<int>(40)](int& flag, int t) {
    while (own[t] < 3) {
      if (look(flag) == 1) atomic(own[t])++;
    }
  });
}

TEST(Waiting, AroundARetryLoop) {
  expect_released([](int& flag, int) {
    for (int seen = 0; seen == 0;) {
      while (!std::atomic_ref(flag).compare_exchange_weak(seen, seen, acquire)) {
      }
    }
  });
}

TEST(Waiting, ForALockThatExpectsWhatItLastSaw) {
  const auto cells = zeros<int>(2);
  launch({.groups = 2, .threads = 64}, [=] {
    int seen = 0;
    while (!std::atomic_ref(cells[0]).compare_exchange_weak(seen, 1, acquire) || seen != 0) {
    }
    cells[1] += 1;
    publish(cells[0], 0);
  });
  EXPECT_EQ(cells.to_vector(), (std::vector{0, 128}));
}

void expect_no_waiting(auto update) {
  const auto top = zeros<int>(1);
  const auto kernel = [=] { update(top[0], static_cast<int>(thread_position_in_grid().x)); };
  launch({.groups = 4, .threads = 64}, kernel);
  EXPECT_EQ(top.to_vector()[0], 255);
  EXPECT_EQ(compile({}, kernel).explain().find("waits"), std::string::npos);
}

TEST(Waiting, IsNotWhatARetryLoopDoes) {
  expect_no_waiting([](int& top, int value) {
    int seen = look(top);
    while (seen < value && !std::atomic_ref(top).compare_exchange_weak(seen, value)) {
    }
  });
  expect_no_waiting([](int& top, int value) {
    for (int seen = look(top), assumed = ~seen; seen != assumed;) {
      assumed = seen;
      seen =
          atomic_compare_exchange_weak_explicit(&top, assumed, std::max(assumed, value), acquire);
    }
  });
}

TEST(AFailure, LeavesOtherThreadsTheirWork) {
  const auto cells = zeros<int>(3);
  const auto done = zeros<int>(5000);
  const auto worker = [=] {
    for (int item = atomic(cells[0])++; item < done.size(); item = atomic(cells[0])++) {
      done[item == 5 ? -1 : item] = 1;
      while (atomic_exchange_explicit(&cells[1], 1, acquire) != 0) {
      }
      cells[2] += 1;
      publish(cells[1], 0);
    }
  };
  EXPECT_TRUE(
      throws<KernelException>([&] { launch({.groups = 4, .threads = 32}, worker); }, {"-1"}));
  EXPECT_EQ(done.to_vector(), tabulate(5000, [](Index i) { return i == 5 ? 0 : 1; }));
  EXPECT_EQ(cells.to_vector()[2], 4999);
}

TEST(AFailure, SparesThoseThatWaitForASlowGroup) {
  if (device().is_gpu()) GTEST_SKIP() << "a GPU cannot tell a slow group from one that waits";
  const auto cells = zeros<int>(3);
  const auto kernel = [=](std::int64_t steps) {
    const auto group = threadgroup_position_in_grid().x;
    if (group == 0) cells[-1] = 1;
    if (group == 2) {
      while (look(cells[0]) == 0) {
      }
      cells[2] = 1;
      return;
    }
    unsigned noise = 1;
    for (std::int64_t k = 0; k < steps; ++k) noise = (noise * 1664525) + (noise >> 7U) + 1;
    cells[1] = static_cast<int>(noise);
    publish(cells[0], 1);
  };
  EXPECT_TRUE(
      throws<KernelException>([&] { launch({.groups = 3}, kernel, 2'500'000'000); }, {"-1"}));
  EXPECT_EQ(cells.to_vector()[2], 1);
}

TEST(AFailure, EndsThreadsThatWaitForItAtABarrier) {
  const auto steps = zeros<int>(3, 8);
  const auto kernel = [=](int failing) {
    const auto done = threadgroup_array<int, 1>();
    const auto group = static_cast<int>(threadgroup_position_in_grid().x);
    const bool leads = thread_index_in_threadgroup() == 0;
    if (leads) done[0] = 0;
    threadgroup_barrier(mem_flags::threadgroup);
    while (done[0] < 8) {
      threadgroup_barrier(mem_flags::threadgroup);
      if (leads) steps(group == failing && done[0] == 4 ? -1 : group, done[0]) = 1;
      if (leads) ++done[0];
      threadgroup_barrier(mem_flags::threadgroup);
    }
  };
  EXPECT_TRUE(
      throws<KernelException>([&] { launch({.groups = 3, .threads = 64}, kernel, 1); }, {"-1"}));
  EXPECT_EQ(steps.to_vector(), tabulate(24, [](int i) { return i >= 12 && i < 16 ? 0 : 1; }));
}

TEST(AFailure, EndsEveryThreadThatWaitsForIt) {
  // The one that fails takes the only permit with it. The count keeps changing as the others try.
  const auto permits = full(1, 1);
  const auto out = zeros<int>(1);
  const auto kernel = [=] {
    while (atomic(permits[0])-- <= 0) atomic(permits[0])++;
    out[1] = 1;
  };
  EXPECT_TRUE(
      throws<KernelException>([&] { launch({.groups = 300, .threads = 32}, kernel); }, {"bounds"}));
}

}  // namespace
}  // namespace ingot::test
