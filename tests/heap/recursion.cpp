// On a GPU, threads that recurse deeply take turns at the stacks that their launch has.

#include "heap/as_on_host.hpp"

namespace ingot::test {
namespace {

/// Each call reads its caller's variable, so frames must stay where they are.
// NOLINTNEXTLINE(misc-no-recursion)
Index descend(const Index* above, Index depth) {
  const Index own = (*above * 3 % 1000) + depth;
  return depth == 0 ? own : (descend(&own, depth - 1) * 7 % 1001) + *above;
}

void descend_in(View<Index> out, Index deepest) {
  parallel_for(out.size(), [=](Index i) { out[i] = descend(&i, i % deepest); });
}

TEST(Recursion, GoesDeepInManyThreadsAndAfterFailures) {
  const Array<Index> out(100'000);
  EXPECT_TRUE(throws<KernelException>([&] { descend_in(out, 1000); }, {"nested more than"}));
  descend_in(out, 200);
  EXPECT_EQ(out.to_vector(), tabulate(out.size(), [](Index i) { return descend(&i, i % 200); }));
}

TEST(Recursion, LetsGoOfItsStackBeforeABarrier) {
  const Array<Index> out(256 * 256);
  launch({.groups = 256, .threads = 256}, [=] {
    auto results = threadgroup_array<Index, 256>();
    const Index i = thread_position_in_grid().x;
    results[i % 256] = descend(&i, 100);
    threadgroup_barrier(mem_flags::threadgroup);
    out[i] = results[255 - (i % 256)];
  });
  EXPECT_EQ(out.to_vector(), tabulate(out.size(), [](Index i) {
              const Index other = i ^ 255;
              return descend(&other, 100);
            }));
}

}  // namespace
}  // namespace ingot::test
