#pragma once

#include <string>

#include "support/expect.hpp"

namespace ingot::test {

/// Runs `check(config)` for the compiler's choice of threads, and for several SIMD-groups. The CPU
/// then lays tiles out as a GPU does.
template <class Check>
void with_each_crew(Dim3 blocks, const Check& check) {
  for (const int threads : {1, 128}) {
    SCOPED_TRACE(threads == 1 ? "the compiler's threads" : "128 threads");
    check(Launch{.groups = blocks, .threads = threads});
  }
}

/// A number from -`most` to `most` that looks random.
inline int scrambled(Index i, int most = 50) {
  const auto bits = static_cast<std::uint32_t>(i + 1) * 0x9E3779B1U;
  return static_cast<int>((bits ^ (bits >> 15U)) * 0x85EBCA77U >> 8U) % ((2 * most) + 1) - most;
}

template <class T, class... Dims>
auto scrambled_array(int most, Dims... dims) {
  const auto values =
      tabulate((dims * ...), [=](Index i) { return static_cast<T>(scrambled(i, most)); });
  return to_device(values).reshape(dims...);
}

}  // namespace ingot::test
