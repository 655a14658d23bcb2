#pragma once

// What reductions and scans combine with. A monoid has a `State`, an `identity()`, an associative
// call operator, `lift` from elements to states, and `finish` from a state to a result.
//
// One that rounds says so with `inexact`. One that wraps around has `overflows`, with which a scan
// checks each step.

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <ingot/core/index.hpp>
#include <ingot/detail/kernel/combine.hpp>
#include <ingot/detail/kernel/numbers.hpp>
#include <ingot/kernel/half.hpp>

namespace ingot::fused {

/// The type in which `T`s are added up: 64 bits for narrower integers, and `float` for the 16-bit
/// reals.
template <class T>
using Total = std::conditional_t<
    std::integral<T> && !detail::Integer128<T>,
    std::conditional_t<std::is_unsigned_v<T> && !std::is_same_v<T, bool>, std::uint64_t, Index>,
    detail::Widened<T>>;

/// A monoid whose states are its results.
template <class T>
struct Plain {
  using State = T;
  static constexpr bool commutes = true;

  static T lift(const auto& element) { return static_cast<T>(element); }
  static T finish(const T& state) { return state; }
};

template <class T>
struct Sum : Plain<T> {
  static T identity() { return T{}; }
  T operator()(const T& a, const T& b) const { return detail::Add{}(a, b); }

  /// The same, but the compiler may regroup a run of these.
  static T in_any_order(T a, T b)
    requires std::floating_point<T>
  {
#ifdef __clang__
#pragma clang fp reassociate(on)
#endif
    return a + b;
  }
};

template <class Monoid>
concept Inexact = Monoid::inexact;

template <class Monoid>
concept NeverWraps = Monoid::exact;

template <class Monoid>
concept Checked = requires(const Monoid& monoid, typename Monoid::State state) {
  monoid.overflows(state, state);
};

/// Whether the step of a scan from `before` to `after` gave a result that does not fit.
template <class Monoid, class State>
bool overflows(const Monoid& monoid, const State& before, const State& after) {
  if constexpr (Checked<Monoid>) {
    return monoid.overflows(before, after);
  } else {
    return false;
  }
}

/// Some neighbouring elements of a scan.
template <class State>
struct Stretch {
  State before;  ///< The running total before the first.
  State whole;   ///< Their own total.
  State after;   ///< The running total after the last, which may have been rounded in another way.

  /// The running total after some of them, whose own total is `part`.
  template <class Monoid>
  [[nodiscard]] State through(const Monoid& monoid, const State& part) const {
    if constexpr (requires { Monoid::bounded(part, part, part, part); }) {
      return Monoid::bounded(monoid(before, part), part, whole, after);
    } else {
      return monoid(before, part);
    }
  }

  /// False if `through` is known to need no bound.
  template <class Monoid>
  [[nodiscard]] bool may_overshoot(const Monoid& monoid) const {
    if constexpr (std::floating_point<State>) {
      return monoid(before, whole) > after;
    } else {
      return true;
    }
  }
};

/// A sum that keeps the sign of a zero, as a scan does.
template <class T>
struct RunningSum : Sum<T> {
  static constexpr bool inexact = !detail::Whole<T>;

  static T identity() { return static_cast<T>(-T{}); }

  static bool overflows(T before, T after)
    requires detail::Integer<T>
  {
    using Unsigned = detail::UnsignedOf<T>;
    return detail::wrapped(
        after, static_cast<T>(static_cast<Unsigned>(after) - static_cast<Unsigned>(before)));
  }

  /// Keeps a running total within a `Stretch` from passing the one at its end by a rounding error.
  static T bounded(T total, T part, T whole, T after)
    requires std::floating_point<T>
  {
    return part <= whole ? std::fmin(total, after) : total;
  }
};

/// A sum of integers no wider than `Bits`, in 64 bits more, whose result must fit a `T`.
template <class T, class Bits = detail::WideBits<T>>
struct ExactSum {
  struct State {
    Bits low;
    std::int64_t high;
  };
  static constexpr bool commutes = true;
  static constexpr bool exact = true;

  static State identity() { return {0, 0}; }
  template <detail::Whole Element>
  static State lift(Element element) {
    return {static_cast<Bits>(+element), element < Element{} ? -1 : 0};
  }
  static T finish(const State& state) {
    const auto result = static_cast<T>(state.low);
    const State back = lift(result);
    detail::require_sum_fits(back.low == state.low && back.high == state.high);
    return result;
  }

  State operator()(const State& a, const State& b) const {
    const Bits low = a.low + b.low;
    return {low, a.high + b.high + (low < a.low ? 1 : 0)};
  }
};

template <class T>
struct Mean : Sum<T> {
  Index count;

  [[nodiscard]] T finish(const T& state) const { return state / static_cast<T>(count); }
};

template <class T>
struct Product : Plain<T> {
  static T identity() { return static_cast<T>(1); }
  T operator()(const T& a, const T& b) const { return detail::Multiply{}(a, b); }
};

struct Count : Sum<Index> {
  static Index lift(const auto& element) { return static_cast<bool>(element) ? 1 : 0; }
};

/// `all` if `every`, and otherwise `any`.
template <bool every>
struct Truth : Plain<bool> {
  static bool identity() { return every; }
  bool operator()(bool a, bool b) const { return every ? a && b : a || b; }
};

template <class T, bool greatest>
struct Extreme : Plain<T> {
  static T identity() {
    using Limits = std::numeric_limits<T>;
    static_assert(Limits::is_specialized, "these elements are not numbers: use reduce");
    if constexpr (Limits::has_infinity) {
      return greatest ? -Limits::infinity() : Limits::infinity();
    } else {
      return greatest ? Limits::lowest() : Limits::max();
    }
  }
  T operator()(const T& a, const T& b) const {
    return greatest ? detail::Greater{}(a, b) : detail::Lesser{}(a, b);
  }
};

/// The index of the first NaN, or else of the first extreme.
template <class T, bool greatest>
struct ExtremeIndex {
  struct State {
    T value;
    Index index;
  };
  static constexpr bool commutes = true;

  static State identity() {
    return {Extreme<T, greatest>::identity(), std::numeric_limits<Index>::max()};
  }
  static State lift(const T& element, Index index) { return {element, index}; }
  static Index finish(const State& state) { return state.index; }

  State operator()(const State& a, const State& b) const {
    const bool second = beats(b.value, a.value) || (!beats(a.value, b.value) && b.index < a.index);
    return {second ? b.value : a.value, second ? b.index : a.index};
  }

 private:
  static bool beats(T a, T b) {
    if constexpr (detail::Real<T>) {
      if (__builtin_isnan(detail::widened(a))) return !__builtin_isnan(detail::widened(b));
    }
    return greatest ? a > b : a < b;
  }
};

/// A caller's operator, which may have no identity and may not commute.
template <class T, class Op>
struct Custom {
  struct State {
    T value;
    bool present;
  };
  static constexpr bool commutes = false;
  static constexpr bool inexact = detail::Real<T>;

  Op op;

  static State identity() {
    struct Bytes {
      unsigned char zeros[sizeof(T)];
    };
    return {std::bit_cast<T>(Bytes{}), false};
  }
  static State lift(const auto& element) { return {static_cast<T>(element), true}; }
  static T finish(const State& state) { return state.value; }

  State operator()(State a, State b) const {
    if (!a.present) return b;
    if (!b.present) return a;
    return {static_cast<T>(op(a.value, b.value)), true};
  }
};

template <class Monoid>
using Finished = decltype(std::declval<const Monoid&>().finish(Monoid::identity()));

/// `Monoid`, whose results become the narrower `T`. Reals are rounded, and integers must fit.
template <class Monoid, class T>
struct Narrowed : Monoid {
  [[nodiscard]] T finish(const typename Monoid::State& state) const {
    const auto result = Monoid::finish(state);
    if constexpr (detail::Whole<T> && detail::Whole<Finished<Monoid>>) {
      if (!detail::fits<T>(result)) {
        ingot_fail(
            "a result does not fit the integer type of the start or the operation: give that a "
            "wider type, or cast the elements to it");
      }
    }
    return static_cast<T>(result);
  }
};

template <class T, class Monoid>
auto giving(const Monoid& monoid) {
  if constexpr (std::is_same_v<Finished<Monoid>, T>) {
    return monoid;
  } else {
    return Narrowed<Monoid, T>{monoid};
  }
}

/// `Monoid` of `T`s, for integer elements of which only some are `T`s.
template <class Monoid, class T>
struct Guarded : Monoid {
  static typename Monoid::State lift(const auto& element) {
    if (!detail::fits<T>(element)) {
      ingot_fail("an element does not fit a signed integer: give the start the elements' type");
    }
    return Monoid::lift(element);
  }
};

/// `Monoid`, with a value that comes before every element.
template <class Monoid>
struct Seeded : Monoid {
  using State = typename Monoid::State;

  State seed;

  [[nodiscard]] auto finish(const State& state) const {
    return Monoid::finish((*this)(seed, state));
  }

  [[nodiscard]] bool overflows(const State& before, const State& after) const
    requires Checked<Monoid>
  {
    return Monoid::overflows((*this)(seed, before), (*this)(seed, after));
  }
};

template <class Monoid>
struct Lift {
  template <class... Elements>
  typename Monoid::State operator()(const Elements&... elements) const {
    return Monoid::lift(elements...);
  }
};

}  // namespace ingot::fused
