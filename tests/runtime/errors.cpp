#include <cassert>
#include <stdexcept>
#include <thread>

#include "runtime/work.hpp"

namespace ingot::test {
namespace {

using Errors = Loaded;

template <class E = KernelException>
E caught(const auto& wait) {
  try {
    wait();
  } catch (const E& error) {
    return error;
  }
  throw std::logic_error("nothing was thrown");
}

TEST_F(Errors, ABoundsErrorCarriesItsFactsAndIsThrownOnce) {
  fail_on(a);
  const KernelException error = caught(synchronize);
  EXPECT_THAT(error.kernel(), HasSubstr("poke"));
  EXPECT_EQ(error.device(), device().name());
  EXPECT_EQ(error.kind(), FailureKind::bounds);
  EXPECT_EQ(error.index(), 1'000'000);
  EXPECT_EQ(error.extent(), 4);
  EXPECT_FALSE(error.thread());
  EXPECT_THAT(error.what(), HasSubstr("debug_level"));
  synchronize();
  affine(a, a, 2, 0);
  EXPECT_THAT(a.to_vector(), Each(2));
}

TEST_F(Errors, TheKindSaysWhatHappened) {
  launch({}, [](View<unsigned> v) { assert(v[0] == 0); }, a);
  const KernelException assertion = caught(synchronize);
  EXPECT_EQ(assertion.kind(), FailureKind::assertion);
  EXPECT_THAT(assertion.what(), HasSubstr("v[0] == 0"));

  launch({}, [] { throw std::domain_error("no such root"); });
  const KernelException thrown = caught(synchronize);
  EXPECT_EQ(thrown.kind(), FailureKind::exception);
  EXPECT_THAT(thrown.what(), HasSubstr("no such root"));
  EXPECT_FALSE(thrown.index());
}

TEST_F(Errors, TheDebugLevelSetsTheDetail) {
  const auto kernel = [](View<unsigned> v) { poke(v, thread_position_in_grid().x == 70 ? -1 : 0); };
  const int line = __LINE__ - 1;
  launch({.groups = 2, .threads = 64, .options = {.debug_level = 2}}, kernel, a);
  const KernelException error = caught(synchronize);
  EXPECT_EQ(error.thread(), (std::array<Index, 3>{70, 0, 0}));
  EXPECT_THAT(error.backtrace(), HasSubstr("work.hpp:"));
  EXPECT_THAT(error.backtrace(), HasSubstr("errors.cpp:" + std::to_string(line)));
  EXPECT_THAT(error.what(), HasSubstr(error.backtrace()));

  fail_on(a, {.options = {.debug_level = 0}});
  EXPECT_FALSE(caught(synchronize).index());
}

TEST_F(Errors, TheFirstFailureBeforeAWaitIsTheOneThrown) {
  launch<poke>({}, a, 11);
  launch<poke>({}, a, 12);
  affine(b, b, 3, 0);
  EXPECT_EQ(caught(synchronize).index(), 11);
  EXPECT_EQ(b[0], 3U);
}

TEST_F(Errors, EveryImplicitWaitThrows) {
  fail_on(a);
  EXPECT_THROW((void)b.to_vector(), KernelException);
  fail_on(a);
  EXPECT_THROW(a[0], KernelException);
  fail_on(a);
  EXPECT_THROW(std::ostringstream() << a, KernelException);
  EXPECT_THROW(timed([&] { fail_on(a); }), KernelException);
}

TEST_F(Errors, StayWithTheirQueue) {
  const Queue other;
  fail_on(a, {.queue = other});
  while (!other.done()) Gate::pause(1);
  affine(b, b, 2, 0);
  synchronize();
  EXPECT_THROW(other.synchronize(), KernelException);
}

TEST_F(Errors, ReachWorkThatDependedOnTheFailedKernel) {
  const Queue first;
  const Queue second;
  fail_on(a, {.queue = first});
  affine(b, a, 1, 0, {.queue = second});
  EXPECT_THROW((void)b.to_vector(), KernelException);
  first.synchronize();
}

TEST_F(Errors, OfAnEndedThreadReachTheNextWait) {
  std::thread([&] {
    fail_on(a);
    while (!global_queue().done()) Gate::pause(1);
  }).join();
  EXPECT_THROW(synchronize(), KernelException);
}

TEST_F(Errors, OfSeveralQueuesComeTogether) {
  const Queue other;
  fail_on(a);
  fail_on(b, {.queue = other});
  const auto both = caught<CompositeException>([] { device().synchronize(); });
  ASSERT_EQ(both.errors().size(), 2U);
  EXPECT_THROW(std::rethrow_exception(both.errors()[1]), KernelException);
  EXPECT_THAT(both.what(), HasSubstr("index 1000000"));
}

TEST(HostCalls, OfKernelFunctionsAreRefused) {
  EXPECT_TRUE(throws<Error>([] { (void)thread_position_in_grid().x; }, {"only inside a kernel"}));
  EXPECT_TRUE(throws<Error>([] { threadgroup_barrier(); }, {"only inside a kernel"}));
}

}  // namespace
}  // namespace ingot::test
