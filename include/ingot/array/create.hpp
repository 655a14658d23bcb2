#pragma once

// Ways to make an array. After the extents, each takes any of a `Storage`, a `Layout` and a
// `Device`, as `Array`'s constructor does.

#include <initializer_list>
#include <type_traits>

#include <ingot/array/array.hpp>
#include <ingot/array/copy.hpp>

namespace ingot {

/// A new array in which every element is `value`.
template <class T, detail::ArrayArgument... Args>
Array<T, detail::rank_of<Args...>> full(const T& value, const Args&... arguments) {
  Array<T, detail::rank_of<Args...>> array(Shape<0>{}, arguments...);
  array.fill(value);
  return array;
}

/// The same for a number of another type, which is converted as in a kernel.
template <class T, detail::RoundsTo<T> U, detail::ArrayArgument... Args>
Array<T, detail::rank_of<Args...>> full(U value, const Args&... arguments) {
  return ingot::full(detail::converted_by_default<T>(value), arguments...);
}

/// Elements that are `T{}`, with zeros wherever that leaves them unset, as Eigen's types do.
template <class T, detail::ArrayArgument... Args>
Array<T, detail::rank_of<Args...>> zeros(const Args&... arguments) {
  if constexpr (std::is_trivially_default_constructible_v<T>) {
    return ingot::full(T{}, arguments...);
  } else if constexpr (requires { T::Zero(); }) {
    return ingot::full<T>(T::Zero(), arguments...);
  } else {
    alignas(T) unsigned char bytes[sizeof(T)]{};
    return ingot::full(*::new (bytes) T{}, arguments...);
  }
}

/// Elements that are 1, converted to `T`.
template <class T, detail::ArrayArgument... Args>
Array<T, detail::rank_of<Args...>> ones(const Args&... arguments) {
  if constexpr (requires { T::Ones(); }) {
    return ingot::full<T>(T::Ones(), arguments...);  // To Eigen, T(1) is a size.
  } else {
    return ingot::full(static_cast<T>(1), arguments...);
  }
}

/// Uninitialised elements, of type `U` if given, with `array`'s extents, device, storage and
/// layout.
template <class U = void, class T, int N, detail::ArrayOption... Options>
auto similar(const Array<T, N>& array, Options... options) {
  using Element = std::conditional_t<std::is_void_v<U>, std::remove_cv_t<T>, U>;
  const bool by_column = !array.is_contiguous() && array.is_contiguous(Layout::column_major);
  return Array<Element, N>(array.extents(), array.device(), array.storage(),
                           by_column ? Layout::column_major : Layout::row_major, options...);
}

/// A copy of a host range on this thread's device.
template <detail::HostRange R, detail::ArrayOption... Options>
Array<detail::range_value<R>> to_device(R&& range, Options... options) {
  Array<detail::range_value<R>> array(detail::count_of(range), options...);
  ingot::copy(range, array);
  return array;
}

/// The same for values in braces: `to_device({1, 2, 3})`.
template <class T, detail::ArrayOption... Options>
Array<T> to_device(std::initializer_list<T> values, Options... options) {
  Array<T> array(values.size(), options...);
  ingot::copy(values, array);
  return array;
}

/// A copy on this thread's device of an array or view from any device.
template <detail::ArrayOrView A, detail::ArrayOption... Options>
Array<typename A::value_type, A::rank> to_device(const A& source, Options... options) {
  Array<typename A::value_type, A::rank> array(source.extents(), options...);
  ingot::copy(source, array);
  return array;
}

/// A shared array over the caller's host memory, which must outlive it. Work on it is
/// ordered as on any array, but the caller's own pointers wait for none. Dropping it does.
template <class T, int N>
Array<T, N> wrap(const View<T, N>& host, Device where = device(), Deleter deleter = {}) {
  return {host, detail::Owner(
                    detail::wrap_memory(detail::Erased(host), where, Storage::shared, deleter))};
}

/// The same for a `std::span`, a `std::vector` or another contiguous range.
template <detail::HostRange R>
  requires detail::is_contiguous_range<R>
auto wrap(R&& host, Device where = device()) {
  static_assert(
      std::is_lvalue_reference_v<R> || requires { std::remove_cvref_t<R>::extent; },
      "wrap: this temporary would be gone before the array; use to_device");
  return wrap(View(std::data(host), std::size(host)), where);
}

/// Like `wrap`, for memory that another library allocated on the device. Dropping it does not wait
/// for work on an adopted stream.
template <class T, int N>
Array<T, N> wrap_device(const View<T, N>& memory, Device where = device(), Deleter deleter = {}) {
  return {memory, detail::Owner(detail::wrap_memory(detail::Erased(memory), where, Storage::device,
                                                    deleter))};
}

}  // namespace ingot
