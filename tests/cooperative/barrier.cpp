#include <array>
#include <atomic>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "cooperative/per_thread.hpp"

namespace ingot::test {
namespace {

void meet() { threadgroup_barrier(mem_flags::threadgroup); }

/// Each thread reads what the opposite thread wrote before `wait`.
template <class Wait>
void expect_reversal(int threads, int width, Wait wait) {
  const auto got = per_thread(threads, [=](int t) {
    const auto shared = threadgroup_array<int, 256>();
    shared[t] = t * 7;
    wait();
    return shared[t ^ (width - 1)];
  });
  EXPECT_EQ(got, tabulate(threads, [&](int t) { return (t ^ (width - 1)) * 7; }));
}

TEST(Barrier, TakesEveryFlagOrderAndScope) {
  constexpr auto all = mem_flags::device | mem_flags::threadgroup | mem_flags::texture |
                       mem_flags::threadgroup_imageblock;
  const auto every_form = [](auto barrier) {
    barrier();
    barrier(mem_flags::device);
    barrier(all, thread_scope::device);
    barrier(mem_flags::texture, std::memory_order_relaxed, thread_scope::thread);
    barrier(mem_flags::threadgroup, std::memory_order_release, thread_scope::simdgroup);
    barrier(mem_flags::threadgroup, std::memory_order_acquire, thread_scope::threadgroup);
    barrier(all, std::memory_order_acq_rel, thread_scope::device);
    barrier(all, std::memory_order_seq_cst);
  };
  expect_reversal(256, 256, [=] { every_form([](auto... a) { threadgroup_barrier(a...); }); });
  expect_reversal(96, 32, [=] { every_form([](auto... a) { simdgroup_barrier(a...); }); });
}

TEST(Barrier, FencesTakeEveryOrderAndScope) {
  expect_reversal(64, 64, [] {
    const auto every_order = [](mem_flags flags, thread_scope scope) {
      atomic_thread_fence(flags, std::memory_order_relaxed, scope);
      atomic_thread_fence(flags, std::memory_order_acquire, scope);
      atomic_thread_fence(flags, std::memory_order_release, scope);
      atomic_thread_fence(flags, std::memory_order_acq_rel, scope);
      atomic_thread_fence(flags, std::memory_order_seq_cst, scope);
    };
    every_order(mem_flags::none, thread_scope::device);
    every_order(mem_flags::device, thread_scope::thread);
    every_order(mem_flags::device, thread_scope::simdgroup);
    every_order(mem_flags::threadgroup, thread_scope::threadgroup);
    every_order(mem_flags::device | mem_flags::texture, thread_scope::device);
    meet();
  });
}

TEST(Barrier, OrdersDeviceMemory) {
  const auto scratch = zeros<int>(200);
  const auto got = per_thread(200, [=](int t) {
    scratch[t] = t + 1;
    threadgroup_barrier(mem_flags::device);
    return scratch[199 - t];
  });
  EXPECT_EQ(got, tabulate(200, [](int t) { return 200 - t; }));
}

TEST(Barrier, SimdGroupsWaitWithinABranch) {
  const auto got = per_thread(64, [](int t) {
    const auto shared = threadgroup_array<int, 64>();
    if (t % 2 != 0) return -1;
    shared[t] = t;
    simdgroup_barrier(mem_flags::threadgroup);
    return shared[t ^ 30];
  });
  EXPECT_EQ(got, tabulate(64, [](int t) { return t % 2 != 0 ? -1 : t ^ 30; }));
}

TEST(Barrier, AFailedThreadDoesNotHoldUpTheRest) {
  const auto few = zeros<int>(99);
  const auto out = zeros<int>(100);
  const auto kernel = [=](Index reach) {
    const auto t = thread_index_in_threadgroup();
    few[std::min<Index>(t, reach)] = 1;
    meet();
    out[t] = simd_sum(1);
  };
  EXPECT_TRUE(throws<KernelException>([&] { launch({.threads = 100}, kernel, 99); }, {"99"}));
  EXPECT_EQ(out.to_vector()[99], 0);
  launch({.threads = 100}, kernel, 98);
  EXPECT_EQ(out.to_vector(), tabulate(100, [](int t) { return t < 96 ? 32 : 4; }));
}

TEST(Barrier, EveryThreadMayThrowBeforeOne) {
  const auto kernel = [](bool fail) {
    if (fail) throw std::runtime_error("all of us");
    meet();
  };
  EXPECT_TRUE(throws<KernelException>([&] { launch({.groups = 3, .threads = 70}, kernel, true); },
                                      {"all of us"}));
  expect_reversal(64, 64, [] { meet(); });
}

TEST(Barrier, AnErrorPathThatIsNeverTakenLeavesItInPlace) {
  const auto seed = opaque(42);
  const auto got = per_thread(128, [=](int t) {
    const auto shared = threadgroup_array<int, 1>();
    if (t == 0) {
      if (seed[0] < 0) throw std::domain_error("negative");
      shared[0] = seed[0];
    }
    meet();
    return shared[0];
  });
  EXPECT_EQ(got, std::vector<int>(128, 42));
}

TEST(Barrier, ValuesStayWithTheirThreadInALoop) {
  const auto run = [](auto trips) {
    return per_thread(5, [=](int t) {
      const auto shared = threadgroup_array<int, 5>();
      shared[t] = 10 * t;
      int value = -1;
      for (int i = 0; i < trips; ++i) {
        value = shared[t];
        meet();
      }
      return value;
    });
  };
  EXPECT_EQ(run(2), (std::vector{0, 10, 20, 30, 40}));
  EXPECT_EQ(run(specialize(2)), (std::vector{0, 10, 20, 30, 40}));
}

TEST(Barrier, WorksInNestedLoops) {
  const auto trips = opaque(3);
  const auto got = per_thread(50, [=](int t) {
    const auto shared = threadgroup_array<int, 50>();
    int value = t;
    for (int i = 0; i < trips[0]; ++i) {
      for (int j = 0; j <= i; ++j) {
        shared[t] = value;
        meet();
        value = shared[(t + 1) % 50];
        meet();
      }
    }
    return value;
  });
  EXPECT_EQ(got, tabulate(50, [](int t) { return (t + 6) % 50; }));
}

TEST(Barrier, ALargeGroupKeepsLargePrivateArraysAcrossOne) {
  constexpr int words = 4096;
  const auto step = opaque(5);
  const auto got = per_thread(1024, [=](int t) {
    std::array<int, words> mine;
    for (int i = 0; i < words; ++i) mine[i * step[0] % words] = t + i;
    meet();
    return mine[t * step[0] % words];
  });
  EXPECT_EQ(got, tabulate(1024, [](int t) { return 2 * t; }));
}

constexpr int first_line = __LINE__ + 4;
void mismatched(View<int> out, int split) {
  const auto t = static_cast<int>(thread_index_in_threadgroup());
  if (t < split) {
    threadgroup_barrier();
    out[t] = 1;
  } else {
    out[t] = 2;
    threadgroup_barrier();
  }
}

TEST(Barrier, TheCpuNamesBothPlacesOfAMismatch) {
  if (!on_cpu()) GTEST_SKIP() << "only the CPU detects mismatched barriers";
  const auto out = zeros<int>(64);
  const std::string first = "barrier.cpp:" + std::to_string(first_line);
  const std::string second = "barrier.cpp:" + std::to_string(first_line + 4);
  for (const int split : {5, 32}) {
    EXPECT_TRUE(throws<KernelException>([&] { launch<mismatched>({.threads = 64}, out, split); },
                                        {first, second}));
  }
  launch<mismatched>({.threads = 64}, out, 64);
  EXPECT_EQ(out.to_vector(), std::vector<int>(64, 1));
}

TEST(Barrier, TheCpuSeesAMismatchBetweenIdenticalArms) {
  if (!on_cpu()) GTEST_SKIP() << "only the CPU detects mismatched barriers";
  const auto kernel = [] {
    if (thread_index_in_threadgroup() < 32) {  // NOLINT(bugprone-branch-clone)
      threadgroup_barrier();
    } else {
      threadgroup_barrier();
    }
  };
  EXPECT_TRUE(throws<KernelException>([&] { launch({.threads = 64}, kernel); }, {"barrier"}));
}

}  // namespace
}  // namespace ingot::test
