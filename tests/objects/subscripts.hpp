#pragma once

#include "support/expect.hpp"

namespace ingot::test {

/// `f` is as on the host below `count`, and at `count` is a failure that names `index` and
/// `extent`.
void expect_checked(Index count, auto f, Index index, Index extent) {
  const auto out = zeros<int>(count + 1);
  const auto kernel = [=](Index i) { out[i] = static_cast<int>(f(i)); };
  parallel_for(count, kernel);
  EXPECT_EQ(out.to_vector(),
            tabulate(count + 1, [&](Index i) { return i < count ? static_cast<int>(f(i)) : 0; }));
  try {
    parallel_for(count + 1, kernel);
    synchronize();
    ADD_FAILURE() << "nothing was thrown";
  } catch (const KernelException& error) {
    EXPECT_EQ(error.kind(), FailureKind::bounds) << error.what();
    EXPECT_EQ(error.index(), index);
    EXPECT_EQ(error.extent(), extent);
  }
}

void expect_checked(Index extent, auto f) { expect_checked(extent, f, extent, extent); }

}  // namespace ingot::test
