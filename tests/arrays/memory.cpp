#include <algorithm>
#include <span>
#include <thread>

#include <gmock/gmock.h>

#include "support/expect.hpp"
#include "support/gate.hpp"

namespace ingot::test {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr std::size_t mebibyte = std::size_t{1} << 20U;

void add(const Array<int>& a, int amount, const Launch& config = {}) {
  parallel_for(config, a.size(), [=](Index i) { a[i] += amount; });
}

TEST(Pool, ReportsItsUseAndTrims) {
  device().trim();
  const MemoryUse before = device().memory();
  EXPECT_EQ(before.cached, 0U);
  EXPECT_GT(before.free, 0U);
  EXPECT_LE(before.free, before.total);
  {
    const auto a = zeros<char>(8 * mebibyte);
    EXPECT_NEAR(device().memory().live - before.live, 8 * mebibyte, mebibyte);
  }
  EXPECT_EQ(device().memory().live, before.live);
  EXPECT_GE(device().memory().cached, 8 * mebibyte);
  device().trim();
  EXPECT_EQ(device().memory().cached, 0U);
}

TEST(Pool, ALoopOfTemporariesStaysBounded) {
  const Queue other;
  device().trim();
  for (int i = 0; i < 200; ++i) {
    const Array<int> temporary(64 * mebibyte);
    add(temporary.slice(0, 64), 1, i < 100 ? Launch{} : Launch{.queue = other});
  }
  EXPECT_LE(device().memory().cached, 800 * mebibyte);
  device().synchronize();
}

TEST(Pool, RunningOutStatesTheSizesAndTheNextAllocationWorks) {
  const std::size_t size = std::size_t{1} << 50U;
  for (const Storage storage : {Storage::device, Storage::shared}) {
    zeros<char>(mebibyte);
    try {
      const Array<char> huge(size, storage);
      ADD_FAILURE() << size << " bytes were given";
    } catch (const OutOfMemory& error) {
      EXPECT_EQ(error.requested(), size);
      EXPECT_LT(error.available(), size);
      EXPECT_THAT(error.what(), testing::HasSubstr(std::to_string(size) + " bytes"));
      EXPECT_THAT(error.what(), testing::HasSubstr(std::to_string(error.available()) + " bytes"));
    }
    EXPECT_EQ(device().memory().cached, 0U);
    EXPECT_THAT(ones<int>(2, storage).to_vector(), ElementsAre(1, 1));
  }
}

TEST(Pool, ADroppedArrayIsNotReusedWhileAKernelHasIt) {
  for (const Storage storage : {Storage::device, Storage::shared}) {
    const Queue busy;
    Array<int> doomed = zeros<int>(5000, storage);
    add(doomed, 0);
    synchronize();

    const Gate gate(busy);
    add(doomed, 1, {.queue = busy});
    std::thread([dropped = std::move(doomed)] {}).join();
    const auto next = full(7, 5000, storage);
    synchronize();
    EXPECT_FALSE(busy.done());
    gate.open();
    busy.synchronize();
    EXPECT_THAT(next.to_vector(), Each(7));
  }
}

TEST(Pool, ABlockReusedInQueueOrderStillOrdersOtherQueues) {
  const Queue other;
  device().trim();
  Array<int> first = zeros<int>(5000);
  add(first, 0);
  const int* address = first.data();
  synchronize();

  const Gate gate;
  add(first, 1);
  first = {};
  const Array<int> second(5000);
  ASSERT_EQ(second.data(), address);
  add(second, 1, {.queue = other});
  Gate::pause(20);
  EXPECT_FALSE(other.done());
  gate.open();
  other.synchronize();
}

TEST(Wrap, KernelsWorkOnTheUsersMemory) {
  std::vector<int> host(100'000, 1);
  const Array<int> a = wrap(std::span(host));
  EXPECT_EQ(a.data(), host.data());
  add(a, 2);
  synchronize();
  EXPECT_THAT(host, Each(3));
  a.fill(4);
  EXPECT_THAT(to_device(a).to_vector(), Each(4));
  copy(std::vector(host.size(), 5), a);
  EXPECT_THAT(a.to_vector(), Each(5));
}

TEST(Wrap, TakesConstantsAndEmptyRanges) {
  static const int table[] = {1, 2, 3};
  const Array<const int> a = wrap(table);
  const auto total = zeros<int>(1);
  launch({}, [=] { total[0] = a[0] + a[1] + a[2]; });
  EXPECT_THAT(total.to_vector(), ElementsAre(6));
  EXPECT_TRUE(wrap(std::span<int>()).to_vector().empty());
}

TEST(Wrap, RangesMayOverlapNestAndTouch) {
  std::vector<int> host(30'000);
  std::vector<int> expected = host;
  const std::vector<std::pair<std::size_t, std::size_t>> ranges{
      {5000, 10}, {0, 20'000}, {10'000, 20'000}, {5010, 3000}, {0, 20'000}};
  std::vector<Array<int>> wraps;
  wraps.reserve(ranges.size());
  for (const auto& [first, count] : ranges)
    wraps.push_back(wrap(std::span(host).subspan(first, count)));
  // Each goes on working as those before it are dropped.
  for (std::size_t dropped = 0; dropped < wraps.size(); wraps[dropped++] = {}) {
    for (std::size_t w = dropped; w < wraps.size(); ++w) {
      add(wraps[w], 1);
      for (int& x : std::span(expected).subspan(ranges[w].first, ranges[w].second)) ++x;
    }
  }
  synchronize();
  EXPECT_TRUE(host == expected);
}

TEST(Wrap, DroppingWaitsAndThenCallsTheDeleter) {
  struct Memory {
    std::vector<int> values = std::vector<int>(64);
    int seen_by_deleter = -1;
  } memory;
  const Deleter deleter{[](void* context) {
                          auto* freed = static_cast<Memory*>(context);
                          freed->seen_by_deleter = freed->values[0];
                        },
                        &memory};
  Array<int> a = wrap(View(memory.values.data(), 64), device(), deleter);
  add(a, 1);
  const Gate gate;
  add(a, 1);
  gate.open_soon();
  a = {};
  EXPECT_EQ(memory.seen_by_deleter, 2);
  EXPECT_TRUE(throws<LaunchError>(
      [&] { launch({}, [](View<int> v) { v[0] = 0; }, View(memory.values.data(), 64)); }, {}));
}

TEST(Wrap, TakesTheMemoryOfAnArray) {
  const auto on_device = zeros<int>(100);
  add(wrap_device(on_device.view()), 1);
  EXPECT_THAT(on_device.to_vector(), Each(1));
  const auto shared = zeros<int>(5000, Storage::shared);
  add(wrap(shared.view()), 2);
  EXPECT_THAT(shared.to_vector(), Each(2));
}

TEST(Wrap, RefusesMemoryThatTheDeviceCannotReach) {
  EXPECT_TRUE(throws<Error>([] { wrap(View<int>(nullptr, 4)); }, {"null"}));
  if (!device().is_gpu()) return;
  std::vector<int> host(4);
  EXPECT_TRUE(throws<Error>([&] { wrap_device(View(host.data(), 4)); }, {"not that device's"}));
}

}  // namespace
}  // namespace ingot::test
