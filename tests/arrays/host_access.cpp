// The host sees what queued work leaves, by whatever way it reaches the memory.

#include <functional>
#include <numeric>
#include <span>

#include <gmock/gmock.h>

#include "support/expect.hpp"
#include "support/gate.hpp"

namespace ingot::test {
namespace {

using testing::Each;
using testing::ElementsAre;

/// `to = 2 * from + 1`.
void step(const Array<int>& to, const Array<int>& from, const Launch& config = {}) {
  parallel_for(config, to.size(), [=](Index i) { to[i] = 2 * from[i] + 1; });
}

/// Steps behind a gate on another queue, so that whatever does not wait finds the old values.
void while_stepping(const Array<int>& to, const Array<int>& from,
                    const std::function<void()>& action) {
  const Queue other;
  const Gate gate(other);
  step(to, from, {.queue = other});
  gate.open_soon(10);
  action();
}

/// Expects `read` to give the first element of `a` after each of two steps from 0.
void expect_waits(const Array<int>& a, const std::function<int()>& read) {
  for (const int expected : {1, 3}) {
    a.fill(0);
    if (expected == 3) step(a, a);
    synchronize();
    (void)read();
    while_stepping(a, a, [&] { EXPECT_EQ(read(), expected); });
  }
}

class HostWaits : public testing::Test {
 protected:
  // A GPU cannot load a kernel while a gate is shut.
  void SetUp() override {
    for (const Array<int>& a : {shared, wrapped, wrapped.slice(4, 8)}) step(a, a);
    step(shared, wrapped);
    step(wrapped, shared);
    synchronize();
  }

  std::vector<int> host = std::vector<int>(8);
  Array<int> wrapped = wrap(host);
  Array<int> shared = zeros<int>(8, Storage::shared);
};

TEST_F(HostWaits, InTheSubscriptsAndIteratorsOfViewsAndArrays) {
  for (const Array<int>& a : {shared, wrapped}) {
    const View<const int> view = a;
    const auto first = a.begin();
    expect_waits(a, [&] { return a[0]; });
    expect_waits(a, [&] { return view[0]; });
    expect_waits(a, [&] { return view.reshape(2, 4)(0, 0); });
    expect_waits(a, [&] { return view.unchecked(0); });
    expect_waits(a, [&] { return *first; });
  }
  expect_waits(wrapped, [&] { return View(host.data(), 8)[0]; });
}

TEST_F(HostWaits, InCopiesOfWrappedMemory) {
  expect_waits(wrapped, [&] { return wrapped.to_vector()[0]; });
  expect_waits(wrapped, [&] { return to_device(wrapped).to_vector()[0]; });
  expect_waits(wrapped, [&] { return to_device(host).to_vector()[0]; });
  expect_waits(shared, [&] { return to_device(std::span(shared.data(), 8)).to_vector()[0]; });
}

TEST_F(HostWaits, ToWriteWhatAKernelHasYetToRead) {
  const auto nines = full(9, 8);
  const std::vector<std::function<void()>> writes{
      [&] { wrapped.view()[0] = 9; }, [&] { copy(nines, host); }, [&] { Tandem().fill(host); }};
  for (const auto& write : writes) {
    wrapped.fill(2);
    synchronize();
    while_stepping(shared, wrapped, write);
    EXPECT_THAT(shared.to_vector(), Each(5));
  }
}

TEST_F(HostWaits, ThroughWrapsThatOverlap) {
  const Array<int> left = wrap(std::span(host).first(6));
  for (const Device other : devices()) {
    const Array<int> right = wrap(std::span(host).last(4), other);
    expect_waits(wrapped, [&] { return right[0]; });
    expect_waits(wrapped, [&] { return right.to_vector()[0]; });
    expect_waits(left, [&] { return right.to_vector()[0]; });
    expect_waits(shared, [&] { return wrap(shared.view(), other).to_vector()[0]; });
  }
}

TEST(Wrap, OrdersQueuesThroughOverlapsThatNoWrapCovers) {
  std::vector<int> host(12);
  const Array<int> left = wrap(std::span(host).first(8));
  const Array<int> right = wrap(std::span(host).last(8));
  step(left, left);
  step(right, right);
  synchronize();
  while_stepping(left, left, [&] { step(right, right); });
  synchronize();
  EXPECT_THAT(host, ElementsAre(3, 3, 3, 3, 15, 15, 15, 15, 3, 3, 3, 3));
}

TEST_F(HostWaits, NotForReadersNorForOtherMemory) {
  std::vector<int> plain{1, 2, 3};
  const View view(plain.data(), 3);
  wrapped.fill(4);
  synchronize();
  const Gate gate;
  step(shared, wrapped);
  EXPECT_EQ(Array<const int>(wrapped)[0], 4);
  view[0] = 5;
  EXPECT_EQ(std::accumulate(view.begin(), view.end(), 0), 10);
}

TEST(HostAccess, FollowsMemoryThatIsWrappedLater) {
  std::vector<int> host(8);
  const View view(host.data(), 8);
  EXPECT_EQ(view[7], 0);
  const Array<int> a = wrap(std::span(host).last(4));
  EXPECT_EQ(view[0], 0);
  step(a, a);
  expect_waits(a, [&] { return view[0] + view[4]; });
}

TEST(HostAccess, ThroughAViewChecksTheStorage) {
  const auto a = zeros<int>(2, 2);
  EXPECT_TRUE(throws<Error>([&] { a.view()[0] = 1; }, {"Storage::device", "to_vector"}));
  EXPECT_TRUE(throws<Error>([&] { a.view()(1, 1) = 1; }, {"Storage::device"}));
  const auto first = a.view().begin();
  EXPECT_TRUE(throws<Error>([&] { *first = 1; }, {"Storage::device"}));
  parallel_for(4, [=](int i) { first[i] = i; });
  EXPECT_EQ(a.to_vector(), (std::vector{0, 1, 2, 3}));

  Array<int> doomed = zeros<int>(4, Storage::shared);
  const View<int> view = doomed;
  EXPECT_EQ(view[0], 0);
  doomed = {};
  EXPECT_TRUE(throws<Error>([&] { view[0] = 1; }, {"freed"}));
}

TEST_F(HostWaits, AndThrowsTheErrorsOfTheWork) {
  for (const Array<int>& a : {shared, wrapped}) {
    step(a, a.slice(0, 4));
    EXPECT_THROW(a.view()[0], KernelException);
  }
}

TEST_F(HostWaits, OrRefusesInsideEncode) {
  for (const Array<int>& a : {shared, wrapped}) {
    const Array<int> out(8);
    const auto refused_after = [&](const Array<int>& to, const std::function<void()>& access) {
      const auto work = [&] {
        a[0] = 6;
        step(to, a);
        access();
      };
      return throws<Error>([&] { CommandBuffer().encode(work); }, {"encode", "has not run"});
    };
    EXPECT_TRUE(refused_after(a, [&] { (void)Array<const int>(a)[0]; }));
    EXPECT_TRUE(refused_after(a, [&] { (void)*a.view().begin(); }));
    EXPECT_TRUE(refused_after(a, [&] { copy(std::span(a.data(), 8), out); }));
    EXPECT_TRUE(refused_after(out, [&] { a[0] = 7; }));
    EXPECT_FALSE(refused_after(out, [&] { EXPECT_EQ(Array<const int>(a)[0], 6); }));
  }
}

}  // namespace
}  // namespace ingot::test
