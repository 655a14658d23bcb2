#pragma once

#include <cstdint>

#include "support/expect.hpp"

namespace ingot::test {

/// Runs `f` for each index on the device and in a host loop.
template <class F>
void expect_as_on_host(F f, Index count = 300) {
  const Array<decltype(f(count))> out(count);
  parallel_for(count, [=](Index i) { out[i] = f(i); });
  EXPECT_EQ(out.to_vector(), tabulate(count, f));
}

/// A number below `limit` that looks random.
inline int draw(Index i, Index k, int limit) {
  const auto bits = static_cast<std::uint64_t>((i * 1000) + k + 1) * 0x9e3779b97f4a7c15;
  return static_cast<int>(((bits ^ (bits >> 29U)) * 0xbf58476d1ce4e5b9 >> 33U) % limit);
}

/// Depends on the elements and on their order.
template <class Range>
std::uint64_t digest(const Range& range) {
  std::uint64_t sum = 1;
  for (const auto& element : range) sum = (sum * 31) + static_cast<std::uint64_t>(element);
  return sum;
}

}  // namespace ingot::test
