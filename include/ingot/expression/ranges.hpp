#pragma once

// Arrays of evenly spaced numbers. After its numbers, each function takes a `Storage` or a
// `Device`.

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <ingot/expression/assign.hpp>
#include <ingot/expression/expression.hpp>
#include <ingot/kernel/numbers.hpp>

namespace ingot {
namespace fused {

template <class T>
concept Number = detail::Integer<T> || detail::Real<T>;

/// `T`, or `Natural` if it was left out.
template <class T, class Natural>
using Chosen = std::conditional_t<std::is_void_v<T>, Natural, T>;

/// The arguments' common type, or `Index` if that is unsigned and an end may be negative.
template <class A, class B, class Step, class Common = std::common_type_t<A, B, Step>>
using RangeOf = std::conditional_t<detail::SignsClash<A, Common> || detail::SignsClash<B, Common>,
                                   Index, Common>;

/// `function(i)` for each `i` below `count`.
template <class T, class F, class... Options>
Array<T> tabulated(Index count, F function, Options... options) {
  Array<T> result(count, options...);
  result.assign(ingot::map(function, counter<1>({count}, {1})));
  return result;
}

template <class T>
struct IntegerSteps {
  std::uint64_t first;
  std::uint64_t step;

  T operator()(Index i) const {
    return static_cast<T>(first + (static_cast<std::uint64_t>(i) * step));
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

/// `Steps`, rounded to `T` but never past `limit`.
template <class T, class Steps>
struct StopsAt {
  Steps steps;
  T limit;
  bool rises;

  T operator()(Index i) const {
    const auto value = static_cast<T>(steps(i));
    const bool passes = rises ? value > limit : value < limit;
    return passes ? limit : value;
  }
};

/// Whether `value` is one of `T`'s, once it is rounded.
template <class T>
bool in_range_of(long double value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (detail::Integer<T>) {
    return value > Limits::min() - 1.0L && value < Limits::max() + 1.0L;
  } else if constexpr (detail::Real<T>) {
    return std::isfinite(detail::widened(static_cast<T>(value)));
  } else {
    return true;
  }
}

/// The values of `steps` that come before `last`, as `T`s.
template <class T, class Steps, class... Options>
Array<T> range(const Steps& steps, long double first, long double last, long double step,
               Options... options) {
  constexpr bool integers = std::integral<decltype(steps(0))>;
  Index count = count_range(first, last, step, integers);
  const bool rises = step > 0;
  const auto reaches = [&](long double value) { return rises ? value >= last : value <= last; };
  const auto at = [&](Index i) -> long double {
    return integers ? first + (static_cast<long double>(i) * step) : steps(i);
  };
  if constexpr (!integers) {
    // A last element that was meant to be the end, and missed it only by a rounding error.
    using Rounded = std::conditional_t<detail::Real<T>, T, double>;
    if (count > 1 && reaches(at(count - 1) + (step / 2)) &&
        (reaches(at(count - 1)) ||
         static_cast<Rounded>(at(count - 1)) == static_cast<Rounded>(last))) {
      --count;
    }
  }
  for (const long double end : {first, at(count - 1)}) {
    if (count > 0 && !(in_range_of<T>(end) && in_range_of<decltype(steps(0))>(end)))
      refuse_range(end);
  }
  if constexpr (detail::Real<T>) {
    auto limit = static_cast<T>(last);
    const T infinity = std::numeric_limits<T>::infinity();
    if (reaches(limit)) limit = nextafter(limit, rises ? -infinity : infinity);
    return tabulated<T>(count, StopsAt<T, Steps>{steps, limit, rises}, options...);
  } else {
    return tabulated<T>(count, steps, options...);
  }
}

}  // namespace fused

/// `first`, `first + step` and so on, up to but excluding `last`. Throws if the element type cannot
/// hold them.
template <class T = void, fused::Number A, fused::Number B, fused::Number S,
          detail::ArrayOption... Options>
auto arange(A first, B last, S step, Options... options) {
  using Natural = fused::RangeOf<A, B, S>;
  using Element = fused::Chosen<T, Natural>;
  if constexpr (std::integral<Natural>) {
    using Exact = std::conditional_t<std::integral<Element>, Element, Natural>;
    const fused::IntegerSteps<Exact> steps{static_cast<std::uint64_t>(+first),
                                           static_cast<std::uint64_t>(+step)};
    return fused::range<Element>(steps, first, last, step, options...);
  } else {
    const fused::RealSteps steps{static_cast<double>(first), static_cast<double>(step)};
    return fused::range<Element>(steps, first, last, step, options...);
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
