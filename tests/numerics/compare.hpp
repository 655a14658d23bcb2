#pragma once

#include <cmath>
#include <iomanip>
#include <limits>
#include <type_traits>

#include "support/expect.hpp"

namespace ingot::test {

/// Within `ulps` of the larger of `wanted` and `least`. Zeros and infinities must be the same.
template <class T>
bool is_close(T got, T wanted, long double ulps, long double least) {
  if constexpr (std::is_integral_v<T>) {
    return got == wanted;
  } else {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(wanted)) return std::isnan(got);
    if (got == wanted) return std::signbit(got) == std::signbit(wanted);
    const auto size = std::max<long double>({std::fabs(wanted), least, Limits::min()});
    return std::isfinite(wanted) && std::fabs(got - wanted) / size <= ulps * Limits::epsilon();
  }
}

/// `f` gives an array of results for an index. A kernel's must be close to a host loop's.
template <class F>
void expect_as_on_host(Index count, F f, long double ulps = 0, long double least = 0) {
  const Array<decltype(f(0))> out(count);
  parallel_for(count, [=](Index i) { out[i] = f(i); });
  const auto got = out.to_vector();
  for (Index i = 0; i < count; ++i) {
    const auto wanted = f(i);
    for (std::size_t k = 0; k < wanted.size(); ++k) {
      ASSERT_TRUE(is_close(got[i][k], wanted[k], ulps, least))
          << std::setprecision(21) << "result " << k << " of index " << i << " is " << got[i][k]
          << ", not " << wanted[k];
    }
  }
}

/// The middle of one of 64 equal parts of (0, 1). Small multiples of it are exact.
inline double fraction(Index i) { return static_cast<double>((2 * i) + 1) / 128; }

}  // namespace ingot::test
