#pragma once

// Chooses the type in which `parallel_reduce` combines, and its monoid. Numbers follow `reduce`.

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <ingot/expression/reduce.hpp>

namespace ingot::fused {

/// What one of Eigen's expressions evaluates to, and any other type itself.
template <class T>
auto evaluated_type() {
  if constexpr (requires { typename T::PlainObject; }) {
    return std::type_identity<std::remove_cv_t<typename T::PlainObject>>{};
  } else {
    return std::type_identity<T>{};
  }
}
template <class T>
using Evaluated = decltype(evaluated_type<std::remove_cvref_t<T>>())::type;

template <class Start, class Element>
concept BothNumbers = (detail::is_number<Start> && detail::is_number<Element>) ||
                      (Complex<Start> && Summable<Element>);

/// The type that holds both a start and an element: the start's, unless that would lose something.
template <class Start, class Element>
struct Joint : std::conditional<!detail::is_number<Start> && std::is_convertible_v<Element, Start>,
                                Start, Element> {};
template <class Start, class Element>
  requires(detail::is_number<Start> && detail::is_number<Element>)
struct Joint<Start, Element> : std::common_type<Start, Element> {};
template <class A, class B, class X, class Y>
struct Joint<std::pair<A, B>, std::pair<X, Y>> {
  using type = std::pair<typename Joint<A, std::remove_cvref_t<X>>::type,
                         typename Joint<B, std::remove_cvref_t<Y>>::type>;
};
template <class... As, class... Xs>
  requires(sizeof...(As) == sizeof...(Xs))
struct Joint<std::tuple<As...>, std::tuple<Xs...>> {
  using type = std::tuple<typename Joint<As, std::remove_cvref_t<Xs>>::type...>;
};

/// Lets threads exchange a `T` that C++ does not call trivially copyable, such as a `std::pair`.
template <class T>
struct Bytes {
  alignas(T) unsigned char bytes[sizeof(T)];

  explicit Bytes(const T& value) {
    __builtin_memcpy(bytes, static_cast<const void*>(__builtin_addressof(value)), sizeof(T));
  }
  [[nodiscard]] const T& get() const { return *reinterpret_cast<const T*>(bytes); }
};

template <class T, class Op>
struct OnBytes {
  Op op;

  Bytes<T> operator()(const Bytes<T>& a, const Bytes<T>& b) const {
    T first = a.get();
    T second = b.get();
    return Bytes<T>(static_cast<T>(op(first, second)));
  }
};

template <class T>
T unpacked(const T& value) {
  return value;
}
template <class T>
T unpacked(const Bytes<T>& value) {
  return value.get();
}

/// Stands for an array of `T`s.
template <class T>
struct ValuesOf {
  using value_type = T;
};

/// The type that the values of a function are given.
template <class Start, class Returned>
using ElementFor = std::conditional_t<BothNumbers<Start, Returned>, std::type_identity<Returned>,
                                      Joint<Start, Returned>>::type;

/// Whether `Op` can combine a `Start` and `T`s. If not, the compiler says why, once.
template <class T, class Start, class Op>
  requires BothNumbers<Start, T>
consteval bool can_combine() {
  return true;  // `custom_reduction` sees to these.
}
template <class T, class Start, class Op>
consteval bool can_combine() {
  if constexpr (std::is_void_v<T>) {
    static_assert(sizeof(Op) == 0, "parallel_reduce: the function must return a value");
  } else if constexpr (!std::is_convertible_v<const Start&, T>) {
    static_assert(sizeof(Op) == 0,
                  "parallel_reduce: init must convert to the type that the function returns, or "
                  "that to the type of init");
  } else if constexpr (!std::is_trivially_destructible_v<T> || std::is_polymorphic_v<T>) {
    static_assert(sizeof(Op) == 0,
                  "parallel_reduce: values are copied as bytes, so they cannot own memory or have "
                  "virtual functions");
  } else if constexpr (!requires(const Op& op, T a, T b) { static_cast<T>(op(a, b)); }) {
    static_assert(sizeof(Op) == 0,
                  "parallel_reduce: the operator must take two values and return one");
  } else if constexpr (!Shuffleable<typename Custom<Bytes<T>, Op>::State>) {
    static_assert(sizeof(Op) == 0,
                  "parallel_reduce: the type is larger than the limit of 248 bytes. Add to an "
                  "array with atomics");
  } else {
    return true;
  }
  return false;
}

/// The monoid that combines `init` and then `Element`s by `op`.
template <class Element, class Start, class Op>
  requires BothNumbers<Start, Element>
auto index_monoid(const Start& init, const Op& op) {
  if constexpr (detail::Integer<Start> && !detail::SignedInteger<Start> && detail::Whole<Element> &&
                sizeof(Start) >= largest(sizeof(Element), sizeof(int)) &&
                Adds<Op, Element, Start>) {
    return Seeded<Sum<Start>>{{}, init};  // A checksum wraps round, as it does in a loop.
  } else {
    return custom_reduction<ValuesOf<Element>>(init, op).given;
  }
}

template <class T, class Start, class Op>
auto index_monoid(const Start& init, const Op& op) {
  const T start = detail::by_default([&]() -> T { return init; });
  if constexpr (Summable<T>) {
    return index_monoid<T, T, Op>(start, op);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    return Seeded<Custom<T, Op>>{{op}, {start, true}};
  } else {
    return Seeded<Custom<Bytes<T>, OnBytes<T, Op>>>{{{op}}, {Bytes<T>(start), true}};
  }
}

}  // namespace ingot::fused
