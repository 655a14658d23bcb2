#pragma once

// Arrays of evenly spaced numbers. After its numbers, each function takes a `Storage` or a
// `Device`.

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <ingot/expression/assign.hpp>
#include <ingot/expression/expression.hpp>
#include <ingot/kernel/combine.hpp>

namespace ingot {
namespace fused {

template <class T>
concept Number = detail::Integer<T> || detail::Real<T>;

/// `T`, or the common type of the arguments if it was left out.
template <class T, class... Arguments>
using Chosen = std::conditional_t<std::is_void_v<T>, std::common_type_t<Arguments...>, T>;

/// `function(i)` for each `i` below `count`.
template <class T, class F, class... Options>
Array<T> tabulated(Index count, F function, Options... options) {
  Array<T> result(count, options...);
  result.assign(ingot::map(function, counter<1>({count}, {1})));
  return result;
}

struct IntegerSteps {
  std::uint64_t first;
  std::uint64_t step;

  Index operator()(Index i) const {
    return static_cast<Index>(first + (static_cast<std::uint64_t>(i) * step));
  }
};

struct RealSteps {
  double first;
  double step;
  Index end = -1;  ///< The index, if any, whose value is exactly `last`.
  double last = 0;

  double operator()(Index i) const {
    const double distance = static_cast<double>(i) * step;  // Apart, so that it is never fused.
    return i == end ? last : first + distance;
  }
};

}  // namespace fused

/// `first`, `first + step` and so on, up to but excluding `last`.
template <class T = void, fused::Number A, fused::Number B, fused::Number S,
          detail::ArrayOption... Options>
auto arange(A first, B last, S step, Options... options) {
  using Element = fused::Chosen<T, A, B, S>;
  constexpr bool integers = std::integral<A> && std::integral<B> && std::integral<S>;
  const Index count = fused::count_range(first, last, step, integers);
  if constexpr (integers) {
    const fused::IntegerSteps steps{static_cast<std::uint64_t>(+first),
                                    static_cast<std::uint64_t>(+step)};
    return fused::tabulated<Element>(count, steps, options...);
  } else {
    const fused::RealSteps steps{static_cast<double>(first), static_cast<double>(step)};
    return fused::tabulated<Element>(count, steps, options...);
  }
}

template <class T = void, fused::Number A, fused::Number B, detail::ArrayOption... Options>
auto arange(A first, B last, Options... options) {
  return arange<T>(first, last, B{1}, options...);
}

template <class T = void, fused::Number B, detail::ArrayOption... Options>
auto arange(B last, Options... options) {
  return arange<T>(B{0}, last, B{1}, options...);
}

/// `count` numbers from `first` to `last`, both included. Integers give `double`s.
template <class T = void, fused::Number A, fused::Number B, detail::ArrayOption... Options>
auto linspace(A first, B last, Index count, Options... options) {
  using Natural =
      std::conditional_t<std::integral<A> && std::integral<B>, double, std::common_type_t<A, B>>;
  fused::RealSteps steps{static_cast<double>(first), 0, -1, static_cast<double>(last)};
  if (count > 1) {
    steps.end = count - 1;
    steps.step = (steps.last - steps.first) / static_cast<double>(steps.end);
  }
  return fused::tabulated<fused::Chosen<T, Natural>>(count, steps, options...);
}

}  // namespace ingot
