#pragma once

// Chooses the monoid for a caller's start and operator: the type of the results, and the type that
// they are computed in. A caller's own operator gets the type of the start or of the elements.

#include <concepts>
#include <limits>
#include <string_view>
#include <type_traits>

#include <ingot/core/errors.hpp>
#include <ingot/detail/core/floating_point.hpp>
#include <ingot/detail/expression/monoids.hpp>
#include <ingot/detail/kernel/numbers.hpp>
#include <ingot/detail/launch/block.hpp>
#include <ingot/expression/operators.hpp>

namespace ingot::fused {

/// A matrix of Eigen's has these members too, but they give matrices.
template <class T>
concept Complex = std::floating_point<typename T::value_type> && requires(T z) {
  requires std::floating_point<std::remove_cvref_t<decltype(z.real())>>;
  z.imag();
};

/// The results' type: the start's, unless that is an integer and the elements are real.
template <class X, class Start>
using Accumulated =
    std::conditional_t<detail::Integer<Start> && detail::Real<typename X::value_type>,
                       Total<typename X::value_type>, Start>;

template <class T>
concept Summable = detail::Whole<T> || detail::Real<T> || Complex<T>;

/// Whether `Op` is the addition of `Element`s into a `T`.
template <class Op, class Element, class T>
concept Adds = Summable<T> && (!std::is_same_v<T, bool> || detail::Whole<Element>) &&
               (std::is_same_v<Op, Plus> || detail::is_addition<Op, T> ||
                (Summable<Element> && detail::is_addition<Op, Element>));

/// `std::ranges::min` and `max` are known by name, since <algorithm> is slow to compile.
template <class Op>
concept Orders = std::is_same_v<Op, detail::Lesser> || std::is_same_v<Op, detail::Greater> ||
                 std::string_view(detail::signature_of<Op>()).find("F = std::ranges::__m") !=
                     std::string_view::npos;

/// Whether every value of the integer type `From` is a `T`.
template <class T, class From>
concept Holds = detail::fits<T>(std::numeric_limits<From>::min()) &&
                detail::fits<T>(std::numeric_limits<From>::max());

/// The type in which the library's own operators combine `Element`s into a `T`.
template <class Element, class T, bool adds>
auto lossless_type() {
  if constexpr (detail::Whole<Element> && std::is_same_v<T, bool> && adds) {
    return std::type_identity<Total<Element>>{};
  } else if constexpr (detail::Integer<Element> && detail::Integer<T>) {
    if constexpr (Holds<T, Element>) {
      return std::type_identity<T>{};
    } else if constexpr (!detail::SignsClash<Element, T>) {
      return std::common_type<Element, T>{};
    } else {
      return std::conditional<(largest(sizeof(Element), sizeof(T)) < 8), Index, detail::Int128>{};
    }
  } else if constexpr ((detail::Real<Element> && detail::Real<T>) ||
                       (Complex<Element> && Complex<T>)) {
    using Common = std::common_type_t<Element, T>;
    return std::conditional<adds, Total<Common>, Common>{};
  } else {
    return std::conditional<adds && is_float16<T>, float, T>{};
  }
}

/// The type that a caller's own operator gets.
template <class Element, class Start>
auto operand_type() {
  if constexpr (detail::Integer<Element> && detail::Integer<Start>) {
    // A hash or a checksum wants the bits of a negative element, as C++ would give them.
    constexpr bool modular = !detail::SignedInteger<Start> && sizeof(Start) >= sizeof(Element);
    return std::conditional<Holds<Start, Element> || modular, Start, Element>{};
  } else if constexpr ((detail::Real<Element> && detail::Real<Start>) ||
                       (Complex<Element> && Complex<Start>)) {
    return std::conditional<(sizeof(Start) > sizeof(Element)), Start, Element>{};
  } else {
    return std::conditional<detail::Real<Element> && detail::Integer<Start>, Element, Start>{};
  }
}

/// The type in which `Op` combines a `Start` and `Element`s into a `T`.
template <class Op, class Element, class T, class Start>
using Working = std::conditional_t<Adds<Op, Element, T> || Orders<Op>,
                                   decltype(lossless_type<Element, T, Adds<Op, Element, T>>()),
                                   decltype(operand_type<Element, Start>())>::type;

/// The monoid that combines the elements of an `X` by `op`, and gives `T`s. Addition of numbers has
/// an identity, which makes it cheaper than any other operator.
template <class X, class T, class Start = T, class Op>
auto monoid_for(const Op& op) {
  using Element = typename X::value_type;
  using W = Working<Op, Element, T, Start>;
  static_assert(std::is_trivially_copyable_v<T>, "the accumulated type must be trivially copyable");
  static_assert(
      requires(Element element) { static_cast<T>(element); },
      "the elements must convert to the type of the initial value: map them first");
  static_assert(std::is_invocable_r_v<W, const Op&, const W&, const W&>,
                "the operator must take two accumulated values and return one");
  const auto monoid = [&] {
    if constexpr (Adds<Op, Element, T>) {
      return RunningSum<W>{};
    } else {
      return Custom<W, Op>{op};
    }
  }();
  if constexpr (std::is_same_v<Element, detail::Uint128> && std::is_same_v<W, detail::Int128>) {
    return giving<T>(Guarded<std::remove_const_t<decltype(monoid)>, W>{monoid});
  } else {
    return giving<T>(monoid);
  }
}

/// Whether `start` is a `W`, once it is rounded.
template <class W, class Start>
bool start_fits(const Start& start) {
  if constexpr (detail::Whole<W> && detail::Whole<Start>) {
    return detail::fits<W>(start);
  } else if constexpr (is_float16<W> && !std::is_same_v<W, Start>) {
    const auto value = static_cast<float>(start);
    return __builtin_isinf(value) || !__builtin_isinf(detail::widened(W(value)));
  } else {
    return true;
  }
}

/// `monoid_for`, with `init` before the elements.
template <class X, class Start, class Op>
auto seeded_monoid(const Start& init, const Op& op) {
  using T = Accumulated<X, Start>;
  using W = Working<Op, typename X::value_type, T, Start>;
  if constexpr (!std::is_same_v<T, Start>) {
    static_assert(
        !requires(W real) { requires detail::Integer<std::decay_t<decltype(op(real, real))>>; },
        "the operator gives integers, but the elements are real: cast them first");
  }
  const detail::DefaultFloatingPoint environment;
  detail::DefaultFloatingPoint::hold(init);
  if (!start_fits<W>(init)) {
    throw Error(
        "the start of a reduction or scan does not fit the type in which the elements are "
        "combined: cast the elements to a type that holds both");
  }
  using Monoid = decltype(monoid_for<X, T, Start>(op));
  const Seeded<Monoid> seeded{monoid_for<X, T, Start>(op), Monoid::lift(init)};
  detail::DefaultFloatingPoint::hold(seeded);
  return seeded;
}

}  // namespace ingot::fused
