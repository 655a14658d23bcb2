#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <thread>

#include "cooperative/per_thread.hpp"

namespace ingot::test {
namespace {

/// Every function in turn on one cell, and what each returned.
template <class T>
std::array<T, 16> walk(T* cell) {
  const auto times = [](T a, int b) { return a * b; };
  std::array<T, 16> seen{};
  atomic_store_explicit(cell, 5);
  seen[0] = atomic_load_explicit(cell);
  seen[1] = atomic_exchange_explicit(cell, 7, std::memory_order_acq_rel);
  seen[2] = atomic_compare_exchange_weak_explicit(cell, 6, 1);
  seen[3] = atomic_compare_exchange_weak_explicit(cell, 7, 9, std::memory_order_release,
                                                  std::memory_order_acquire, mem_flags::device);
  seen[4] = atomic_fetch_add_explicit(cell, 4, std::memory_order_seq_cst);
  seen[5] = atomic_fetch_sub_explicit(cell, 3, std::memory_order_release);
  seen[6] = atomic_fetch_min_explicit(cell, 8, std::memory_order_acquire);
  seen[7] = atomic_fetch_max_explicit(cell, 12);
  seen[8] = atomic_fetch_op_explicit(cell, times, 3, std::memory_order_acq_rel);
  atomic_min_explicit(cell, 30);
  seen[9] = atomic_load_explicit(cell, std::memory_order_acq_rel);
  atomic_max_explicit(cell, 44);
  seen[10] = atomic_load_explicit(cell, std::memory_order_seq_cst, mem_flags::threadgroup);
  if constexpr (std::is_integral_v<T>) {
    seen[11] = atomic_fetch_and_explicit(cell, 0x0f);
    seen[12] = atomic_fetch_or_explicit(cell, 0x30);
    seen[13] = atomic_fetch_xor_explicit(cell, 0x0f);
    seen[14] = atomic_fetch_min_explicit(cell, static_cast<T>(-1));
    seen[15] = atomic_load_explicit(cell);
  }
  return seen;
}

template <class T>
class Atomics : public testing::Test {};
using Numbers = testing::Types<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t,
                               std::uint8_t, std::int16_t, float, double, half, bfloat16>;
TYPED_TEST_SUITE(Atomics, Numbers, testing::internal::DefaultNameGenerator);

TYPED_TEST(Atomics, ReturnTheOldValueInEveryKindOfMemory) {
  using T = TypeParam;
  std::array<T, 16> expected{5, 5, 7, 7, 9, 13, 10, 8, 12, 30, 44};
  if constexpr (std::is_integral_v<T>) {
    expected = {5,  5,  7,  7,  9,  13, 10, 8,
                12, 30, 44, 44, 12, 60, 51, std::is_signed_v<T> ? static_cast<T>(-1) : T{51}};
  }
  T on_host{};
  EXPECT_EQ(walk(&on_host), expected);
  const Array<T> cells(3);
  const auto got = per_thread(
      3, [=](int t) { return std::array{walk(&cells[t]), walk(&threadgroup_array<T, 3>()[t])}; });
  EXPECT_EQ(got, tabulate(3, [&](int) { return std::array{expected, expected}; }));
}

TYPED_TEST(Atomics, LoseNoUpdateUnderContention) {
  using T = TypeParam;
  // Each cell ends at 240, which every type holds exactly.
  const auto cells = zeros<T>(48);
  launch({.groups = 60, .threads = 96}, [=] {
    const auto t = thread_index_in_threadgroup();
    const auto partial = threadgroup_array<T, 24>();
    if (t < 24) partial[t] = 0;
    threadgroup_barrier(mem_flags::threadgroup);
    atomic(cells[t % 24]) += 1;
    ++atomic(partial[t / 4]);
    threadgroup_barrier(mem_flags::threadgroup);
    if (t < 24) atomic(cells[24 + t]) += partial[t];
  });
  EXPECT_EQ(cells.to_vector(), std::vector<T>(48, 240));
}

TEST(Atomic, TicketsAreUnique) {
  constexpr Index count = 100'000;
  const auto next = zeros<std::uint32_t>(1);
  const auto taken = zeros<int>(count);
  parallel_for(count, [=](Index) { taken[atomic(next[0])++] += 1; });
  EXPECT_EQ(taken.to_vector(), std::vector<int>(count, 1));
}

std::array<int, 24> every_operator(int& cell) {
  const auto a = atomic(cell);
  const Modified<int> modified = (a = 3, a.modify(std::multiplies{}, 5));
  return {modified.old_value,
          modified.new_value,
          a += 5,
          a -= 2,
          a *= 3,
          a /= 4,
          a %= 7,
          a <<= 3,
          a >>= 1,
          a |= 3,
          a &= 14,
          a ^= 5,
          ++a,
          a++,
          --a,
          a--,
          a.min(4),
          a.max(9),
          a.apply(std::minus{}, 2),
          a.exchange(-1),
          a += 0.5,
          a = 6,
          a *= 1.5,
          a.load()};
}

TEST(Atomic, ElementsHaveEveryOperator) {
  const std::array expected{3,  15, 20, 18, 54, 13, 6, 48, 24, 27, 10, 15,
                            16, 16, 16, 16, 4,  9,  7, 7,  0,  6,  9,  9};
  int on_host = 0;
  EXPECT_EQ(every_operator(on_host), expected);
  const Array<int> cell(1);
  EXPECT_EQ(per_thread(1, [=](int) { return every_operator(cell[0]); })[0], expected);
}

TEST(Atomic, RetryLoopsLoseNoUpdate) {
  constexpr Index count = 3000;
  const auto cells = ones<std::uint64_t>(2);
  parallel_for(count, [=](Index i) {
    atomic(cells[0]) *= (2 * i) + 1;
    std::uint64_t expected = 0;
    while (true) {
      const auto seen = atomic_compare_exchange_weak_explicit(&cells[1], expected, expected + i);
      if (seen == expected) break;
      expected = seen;
    }
  });
  std::uint64_t product = 1;
  for (Index i = 0; i < count; ++i) product *= (2 * i) + 1;
  EXPECT_EQ(cells.to_vector(),
            (std::vector<std::uint64_t>{product, 1 + (count * (count - 1) / 2)}));
}

TEST(Atomic, FloatsAreComparedByTheirBits) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const auto cells = to_device({nan, -0.0F, 1.0F, nan});
  parallel_for(40, [=](Index i) {
    atomic_compare_exchange_weak_explicit(cells.data(), nan, 2.0F);
    atomic_compare_exchange_weak_explicit(&cells[1], 0.0F, 2.0F);
    atomic(cells[2]).max(i == 7 ? nan : static_cast<float>(i));
    atomic(cells[3]) *= 2;
  });
  const auto got = cells.to_vector();
  EXPECT_EQ(got[0], 2.0F);
  EXPECT_TRUE(got[1] == 0 && std::signbit(got[1]));
  EXPECT_TRUE(std::isnan(got[2]));
  EXPECT_TRUE(std::isnan(got[3]));
}

struct alignas(8) Best {
  float score;
  int index;
};

TEST(Atomic, UpdatesASmallStruct) {
  const auto best = opaque(Best{-1, -1});
  parallel_for(1000, [=](Index i) {
    atomic(best[0]).apply([](Best a, Best b) { return b.score > a.score ? b : a; },
                          Best{static_cast<float>(i * 7 % 1000), static_cast<int>(i)});
  });
  EXPECT_EQ(best.to_vector()[0].index, 857);
}

TEST(Atomic, StdAtomicRefWorks) {
  const auto counts = zeros<std::int64_t>(3);
  const auto total = zeros<double>(1);
  launch({.groups = 10, .threads = 50}, [=] {
    const auto shared = threadgroup_array<int, 1>();
    if (thread_index_in_threadgroup() == 0) std::atomic_ref(shared[0]).store(0);
    threadgroup_barrier(mem_flags::threadgroup);
    ++std::atomic_ref(shared[0]);
    std::atomic_ref(counts[0]).fetch_add(2, std::memory_order_relaxed);
    std::atomic_ref(total[0]) += 0.5;
    std::atomic_ref counter(counts[1]);
    for (std::int64_t old = counter.load(); !counter.compare_exchange_weak(old, old + 3);) {
    }
    std::atomic_thread_fence(std::memory_order_seq_cst);
    threadgroup_barrier(mem_flags::threadgroup);
    std::atomic_ref(counts[2]) += std::atomic_ref(shared[0]).load(std::memory_order_acquire);
  });
  EXPECT_EQ(counts.to_vector(), (std::vector<std::int64_t>{1000, 1500, 25'000}));
  EXPECT_EQ(total.to_vector()[0], 250);
}

TEST(Atomic, LoadsAndStoresUseThePartOfAnOrderThatApplies) {
  using enum std::memory_order;
  const auto steps = [](int* cell, std::memory_order order) {
    atomic_store_explicit(cell, atomic_load_explicit(cell, order) + 1, order);
    atomic_compare_exchange_weak_explicit(cell, 5, 7, relaxed, order);
    atomic_compare_exchange_weak_explicit(cell, 9, 0, relaxed, order);
  };
  for (const auto order : {relaxed, consume, acquire, release, acq_rel, seq_cst}) {
    int on_host = 4;
    steps(&on_host, order);
    EXPECT_EQ(on_host, 7);
    const auto cell = to_device({4});
    launch({}, steps, cell.data(), specialize(order));
    EXPECT_EQ(cell.to_vector()[0], 7);
  }

  const auto cell = zeros<int>(2);
  const auto code = [&](std::memory_order of_load, std::memory_order of_store) {
    const auto move = [=](std::memory_order first, std::memory_order second) {
      atomic_store_explicit(&cell[1], atomic_load_explicit(cell.data(), first), second);
    };
    return compile({.target = CudaTarget{90}}, move, specialize(of_load), specialize(of_store))
        .code(Stage::native);
  };
  const std::string both = code(acq_rel, acq_rel);
  EXPECT_NE(both.find("ld.acquire"), std::string::npos);
  EXPECT_NE(both.find("st.release"), std::string::npos);
  const std::string neither = code(release, acquire);
  EXPECT_NE(neither.find("ld.relaxed"), std::string::npos);
  EXPECT_NE(neither.find("st.relaxed"), std::string::npos);
}

TEST(Atomic, HostThreadsShareACell) {
  float total = 0;
  const auto work = [&] {
    for (int i = 0; i < 20'000; ++i) atomic(total) += 1;
  };
  std::thread other(work);
  work();
  other.join();
  EXPECT_EQ(total, 40'000);
}

TEST(AtomicBounds, CompareByValue) {
  const auto bounded = [](int bound) {
    const auto x = full(5U, 4);
    launch({}, [=] {
      atomic(x[0]).max(-bound);
      atomic(x[1]).min(Index{bound} << 32);
      atomic_max_explicit(&x[2], -1.5 * bound);
      atomic(x[3]).min(bound);
    });
    return x.to_vector();
  };
  EXPECT_EQ(bounded(1), (std::vector{5U, 5U, 5U, 1U}));
  EXPECT_TRUE(throws<KernelException>([&] { bounded(-1); }, {"does not fit"}));
}

}  // namespace
}  // namespace ingot::test
