#pragma once

// Chooses the monoid for a caller's start and operator: the type of the results, and the type that
// they are computed in, which loses nothing of the start or the elements.

#include <concepts>
#include <type_traits>

#include <ingot/expression/monoids.hpp>
#include <ingot/expression/operators.hpp>
#include <ingot/kernel/numbers.hpp>

namespace ingot::fused {

template <class T>
concept Complex = std::floating_point<typename T::value_type> && requires(T z) {
  z.real();
  z.imag();
};

/// The results' type: the start's, unless that is an integer and the elements are real.
template <class X, class Start>
using Accumulated =
    std::conditional_t<detail::Integer<Start> && detail::Real<typename X::value_type>,
                       Total<typename X::value_type>, Start>;

template <class Op, class T>
concept Adds = (detail::Integer<T> || detail::Real<T> || Complex<T>) &&
               (std::is_same_v<Op, Plus> || detail::is_addition<Op, T>);

/// A value of the type in which `Op` combines `Element`s into a `T`.
template <class Element, class T, class Op>
auto working_type() {
  if constexpr (detail::Integer<Element> && detail::Integer<T>) {
    constexpr bool by_value =
        Adds<Op, T> || std::is_same_v<Op, detail::Lesser> || std::is_same_v<Op, detail::Greater>;
    using Limits = std::numeric_limits<Element>;
    constexpr bool holds = detail::fits<T>(Limits::min()) && detail::fits<T>(Limits::max());
    // A hash or a checksum wants the bits of a negative element, as C++ would give them.
    constexpr bool modular = !by_value && std::is_unsigned_v<T> && sizeof(T) >= sizeof(Element);
    if constexpr (holds || modular) {
      return std::type_identity<T>{};
    } else if constexpr (!detail::SignsClash<Element, T>) {
      return std::common_type<Element, T>{};
    } else {
      return std::conditional<(largest(sizeof(Element), sizeof(T)) < 8), Index, detail::Int128>{};
    }
  } else if constexpr ((detail::Real<Element> && detail::Real<T>) ||
                       (Complex<Element> && Complex<T>)) {
    using Common = std::common_type_t<Element, T>;
    return std::conditional<Adds<Op, T>, Total<Common>, Common>{};
  } else {
    return std::conditional<Adds<Op, T> && is_float16<T>, float, T>{};
  }
}

/// The monoid that combines the elements of an `X` by `op`, and gives `T`s. Addition of numbers has
/// an identity, which makes it cheaper than any other operator.
template <class X, class T, class Op>
auto monoid_for(const Op& op) {
  using Element = typename X::value_type;
  static_assert(std::is_trivially_copyable_v<T>, "the accumulated type must be trivially copyable");
  static_assert(
      requires(Element element) { static_cast<T>(element); },
      "the elements must convert to the type of the initial value: map them first");
  static_assert(std::is_invocable_r_v<T, const Op&, const T&, const T&>,
                "the operator must take two accumulated values and return one");
  using Working = typename decltype(working_type<Element, T, Op>())::type;
  if constexpr (Adds<Op, T>) {
    return giving<T>(RunningSum<Working>{});
  } else {
    return giving<T>(Custom<Working, Op>{op});
  }
}

/// The same, with `init` before the elements.
template <class X, class Start, class Op>
auto seeded_monoid(const Start& init, const Op& op) {
  using T = Accumulated<X, Start>;
  if constexpr (!std::is_same_v<T, Start> && std::is_invocable_v<const Op&, T, T>) {
    static_assert(!detail::Integer<std::decay_t<std::invoke_result_t<const Op&, T, T>>>,
                  "the operator gives integers, but the elements are real: cast them first");
  }
  using Monoid = decltype(monoid_for<X, T>(op));
  return Seeded<Monoid>{monoid_for<X, T>(op), Monoid::lift(init)};
}

}  // namespace ingot::fused
