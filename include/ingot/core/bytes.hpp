#pragma once

#include <type_traits>
#include <utility>

namespace ingot {
namespace detail {

/// One of Eigen's values, as opposed to a reference to one, which may point into itself.
template <class T>
concept EigenValue = requires {
  typename T::Scalar;
} && (!requires { typename T::PlainObject; } || std::is_base_of_v<typename T::PlainObject, T>);

template <class T>
inline constexpr bool is_tuple_of_bytes = false;

}  // namespace detail

/// Whether a copy of a `T`'s bytes is as good as a copy of the object, so that arrays can hold it.
/// Specialise it for a class of your own that owns nothing and does not point into itself.
template <class T>
inline constexpr bool moves_as_bytes =
    std::is_trivially_copyable_v<T> ||
    (std::is_trivially_destructible_v<T> && !std::is_polymorphic_v<T> &&
     (std::is_trivially_copy_constructible_v<T> || std::is_aggregate_v<T> ||
      detail::EigenValue<T> || detail::is_tuple_of_bytes<T>));

template <template <class...> class Tuple, class... Parts>
  requires requires { std::tuple_size<Tuple<Parts...>>::value; }
inline constexpr bool detail::is_tuple_of_bytes<Tuple<Parts...>> =
    (moves_as_bytes<std::remove_cv_t<Parts>> && ...);

}  // namespace ingot
