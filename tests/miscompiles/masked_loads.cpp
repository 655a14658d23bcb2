// A load under a condition must not see a store that follows it: llvm-project#215453.

#include <cstdint>
#include <utility>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

/// Runs `body(i, wanted, slots, taken)` for each `i` below `threads`, as a kernel and as a host
/// loop.
template <class T>
void check(Index threads, auto body, Index size = 75) {
  std::vector<int> wanted = tabulate(size, [](Index i) { return i % 3 == 1 ? 0 : 1; });
  std::vector<T> slots = tabulate(size, [](Index i) { return static_cast<T>(20 + i); });
  std::vector<T> taken(size);
  const Array<T> device_slots = to_device(slots);
  const Array<T> device_taken = to_device(taken);
  parallel_for(threads, body, to_device(wanted), device_slots, device_taken);
  for (Index i = 0; i < threads; ++i) {
    body(i, View(wanted.data(), size), View(slots.data(), size), View(taken.data(), size));
  }
  EXPECT_EQ(device_taken.to_vector(), taken);
  EXPECT_EQ(device_slots.to_vector(), slots);
}

template <class T>
void take_if_wanted(Index i, View<int> wanted, View<T> slots, View<T> taken) {
  T value = 7;
  if (wanted[i] != 0) {
    value = slots[i];
    slots[i] = 0;
  }
  taken[i] = value;
}

TEST(MaskedLoads, PrecedeAStoreInTheSameBranch) {
  check<int>(75, take_if_wanted<int>);
  check<double>(75, take_if_wanted<double>);
  check<std::uint8_t>(75, take_if_wanted<std::uint8_t>);
}

TEST(MaskedLoads, PrecedeAStoreWhenTheOtherValueVaries) {
  check<int>(75, [](Index i, View<int> wanted, View<int> slots, View<int> taken) {
    int value = static_cast<int>(i * i);
    if (wanted[i] != 0) value = std::exchange(slots[i], value);
    taken[i] = value;
  });
}

TEST(MaskedLoads, PrecedeAStoreInOneThreadsLoop) {
  const auto take_all = [](Index, View<int> wanted, View<int> slots, View<int> taken) {
    for (Index i = 0; i < slots.size(); ++i) {
      // LLVM's loop vectoriser leaves a loop with checks alone.
      taken.unchecked(i) = wanted.unchecked(i) != 0 ? std::exchange(slots.unchecked(i), 0) : 7;
    }
  };
  check<int>(1, take_all, 300);
}

TEST(MaskedLoads, PrecedeAStoreBeforeABarrier) {
  const Array<int> slots = to_device(tabulate(64, [](Index i) { return static_cast<int>(i); }));
  const Array<int> taken = zeros<int>(64);
  launch({.threads = 64}, [=] {
    const Index i = thread_position_in_grid().x;
    int value = -1;
    if (i % 3 != 0) value = std::exchange(slots[i], 0);
    threadgroup_barrier(mem_flags::device);
    taken[63 - i] = value;
  });
  EXPECT_EQ(taken.to_vector(),
            tabulate(64, [](Index i) { return i % 3 == 0 ? -1 : static_cast<int>(63 - i); }));
}

}  // namespace
}  // namespace ingot::test
