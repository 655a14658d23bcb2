// Ranges so large that a GPU's thread takes several indices, and tests their checks together.

#include "support/expect.hpp"

namespace ingot::test {
namespace {

int pattern(Index i) { return static_cast<int>(i % 1009); }

TEST(LargeRange, OnlyTheIndicesThatFailAreLeftUndone) {
  constexpr Index n = (1 << 20) + 777;
  const auto in = to_device(tabulate(n - 300, pattern));
  const auto out = full(-1, n);
  const auto taps = specialize(3);
  EXPECT_TRUE(throws<KernelException>(
      [&] {
        parallel_for(n, [=](Index i) {
          int sum = 0;
          for (int k = 0; k < taps; ++k) sum += in[i + k];
          out[i] = sum;
        });
      },
      {std::to_string(n - 300)}));
  EXPECT_TRUE(out.to_vector() == tabulate(n, [](Index i) {
                return i + 2 < n - 300 ? pattern(i) + pattern(i + 1) + pattern(i + 2) : -1;
              }));
}

TEST(LargeRange, ChecksOnPathsNotTakenDoNotFail) {
  constexpr Index side = 1027;
  const auto in = to_device(tabulate(side * side, pattern)).reshape(side, side);
  const Array<int, 2> out(side, side);
  parallel_for({side, side}, [=](Index row, Index column) {
    const int above = row > 0 ? in(row - 1, column) : 0;
    const int below = row + 1 < side ? in(row + 1, column) : 0;
    out(row, column) = above + below + in(0, in(row, column));
  });
  EXPECT_TRUE(out.to_vector() == tabulate(side * side, [](Index i) {
                return (i >= side ? pattern(i - side) : 0) +
                       (i + side < side * side ? pattern(i + side) : 0) + pattern(i);
              }));
}

}  // namespace
}  // namespace ingot::test
