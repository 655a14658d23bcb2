#pragma once

// What reductions and scans combine with. A monoid has a `State`, an `identity()`, an associative
// call operator, `lift` from elements to states, and `finish` from a state to a result.

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <ingot/core/index.hpp>
#include <ingot/kernel/combine.hpp>
#include <ingot/kernel/half.hpp>

namespace ingot::fused {

/// The type in which `T`s are added up: 64 bits for integers, and `float` for the 16-bit reals.
template <class T>
using Total = std::conditional_t<
    std::integral<T>,
    std::conditional_t<std::is_unsigned_v<T> && !std::is_same_v<T, bool>, std::uint64_t, Index>,
    std::conditional_t<is_float16<T>, float, T>>;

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

/// A sum that keeps the sign of a zero, as a scan does.
template <class T, class Result>
struct RunningSum : Sum<T> {
  static T identity() { return std::is_floating_point_v<T> ? static_cast<T>(-T{}) : T{}; }
  static Result finish(const T& state) { return static_cast<Result>(state); }
};

template <class T>
struct Mean : Sum<T> {
  Index count;

  [[nodiscard]] T finish(const T& state) const { return state / static_cast<T>(count); }
};

template <class T>
struct Product : Plain<T> {
  static T identity() { return static_cast<T>(1); }
  T operator()(const T& a, const T& b) const {
    if constexpr (std::integral<T>) {
      return static_cast<T>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
    } else {
      return a * b;
    }
  }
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

/// `Monoid`, with a value that comes before every element.
template <class Monoid>
struct Seeded : Monoid {
  using State = typename Monoid::State;

  State seed;

  [[nodiscard]] auto finish(const State& state) const {
    return Monoid::finish((*this)(seed, state));
  }
};

template <class Monoid>
struct Lift {
  template <class... Elements>
  typename Monoid::State operator()(const Elements&... elements) const {
    return Monoid::lift(elements...);
  }
};

template <class Monoid>
using Finished = decltype(std::declval<const Monoid&>().finish(Monoid::identity()));

}  // namespace ingot::fused
