// On a GPU, threads that recurse deeply take turns at the stacks that their launch has.

#include <cstdint>
#include <cstdio>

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

struct alignas(64) Line {
  Index value;
};

// NOLINTNEXTLINE(misc-no-recursion)
Index sum_lines(const Line& above, Index depth) {
  const Line own{above.value + depth};
  // Through a volatile, or the compiler would take the alignment on trust.
  const volatile auto address = reinterpret_cast<std::uintptr_t>(&own);
  if (address % alignof(Line) != 0) return -1;
  return depth == 0 ? own.value : (sum_lines(own, depth - 1) * 7 % 1001) + above.value;
}

TEST(Recursion, AlignsItsVariablesAsWideVectorsNeed) {
  const Array<Index> out(50);
  parallel_for(50, [=](Index i) { out[i] = sum_lines({i}, i); });
  EXPECT_EQ(out.to_vector(), tabulate(50, [](Index i) { return sum_lines({i}, i); }));
}

// NOLINTNEXTLINE(misc-no-recursion)
int read_tree(Index n) { return n < 2 ? std::getchar() : read_tree(n - 1) * read_tree(n - 2); }
int read_forest(Index n) { return read_tree(n) + 1; }

TEST(Recursion, ThatIsRefusedNamesItsCallers) {
  const Array<int> out(9);
  EXPECT_TRUE(
      throws<CompileError>([&] { parallel_for(9, [=](Index i) { out[i] = read_forest(i); }); },
                           {"getchar", "in read_tree", "called from read_forest"}));
}

}  // namespace
}  // namespace ingot::test
