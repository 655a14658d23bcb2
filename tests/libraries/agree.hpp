#pragma once

#include "support/expect.hpp"

namespace ingot::test {

/// `{f(0), ..., f(count - 1)}`, by a kernel.
template <auto f>
auto in_kernel(Index count) {
  const Array<decltype(f(count))> out(count);
  parallel_for(count, [=](Index i) { out[i] = f(i); });
  return out.to_vector();
}

/// The kernel goes first, so that it finds nothing that the host loop has left behind.
template <auto f>
void expect_as_on_host(Index count) {
  const auto computed = in_kernel<f>(count);
  EXPECT_EQ(computed, tabulate(count, f));
}

}  // namespace ingot::test
