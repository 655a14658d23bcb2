#pragma once

#include <new>
#include <type_traits>
#include <vector>  // Declares what ranges need, and costs less than <iterator>.

#include <ingot/array/array.hpp>

namespace ingot {
namespace detail {

template <class T, int N>
View<T, N> view_of(const View<T, N>& view) {
  return view;
}
template <class T, int N>
View<T, N> view_of(const Array<T, N>& array) {
  return array.view();
}

template <class A>
concept ArrayOrView = requires(const A& array) { detail::view_of(array); };

template <class R>
concept HostRange = !ArrayOrView<std::remove_cvref_t<R>> && requires(R& range) {
  std::begin(range);
  std::end(range);
};

template <class R>
using range_value = std::iter_value_t<decltype(std::begin(std::declval<R&>()))>;

template <class R>
inline constexpr bool is_contiguous_range = requires(R& range) {
  std::data(range);
  std::size(range);
};

template <class R>
Index count_of(R& range) {
  if constexpr (requires { std::size(range); }) {
    return static_cast<Index>(std::size(range));
  } else {
    static_assert(std::forward_iterator<decltype(std::begin(range))>,
                  "this range can be read only once and has no size: collect it in a vector first");
    Index count = 0;
    for (auto it = std::begin(range); it != std::end(range); ++it) ++count;
    return count;
  }
}

template <class From, class To>
constexpr void require_copyable() {
  static_assert(!std::is_const_v<To>, "copy: the destination's elements are const");
  static_assert(std::is_same_v<std::remove_cv_t<From>, std::remove_cv_t<To>>,
                "copy: the element types differ; convert with assign or a kernel");
}

}  // namespace detail

/// Queues a copy between arrays or views of the same extents, on any devices. If they overlap, the
/// result is as if `from` were read first.
template <detail::ArrayOrView From, detail::ArrayOrView To>
void copy(const From& from, const To& to) {
  detail::require_copyable<typename From::element_type, typename To::element_type>();
  static_assert(From::rank == To::rank, "copy: the ranks differ; reshape one side");
  detail::copy_elements(detail::Erased(detail::view_of(from)), detail::Erased(detail::view_of(to)));
}

/// Copies a host range of the same size, in row-major order. The range is free again on return.
template <detail::HostRange From, detail::ArrayOrView To>
void copy(From&& from, const To& to) {
  using T = detail::range_value<From>;
  detail::require_copyable<T, typename To::element_type>();
  const Index count = detail::count_of(from);
  if constexpr (detail::is_contiguous_range<From>) {
    detail::copy_from_host(std::data(from), count, detail::Erased(detail::view_of(to)));
  } else {
    const detail::HostBuffer<T> buffer(count);
    T* next = buffer.data();
    for (auto&& value : from) new (next++) T(value);
    detail::copy_from_host(buffer.data(), count, detail::Erased(detail::view_of(to)));
  }
}

/// Waits, and copies to a host range of the same size, in row-major order.
template <detail::ArrayOrView From, detail::HostRange To>
void copy(const From& from, To&& to) {
  using T = detail::range_value<To>;
  detail::require_copyable<typename From::element_type, T>();
  const Index count = detail::count_of(to);
  if constexpr (detail::is_contiguous_range<To>) {
    detail::copy_to_host(detail::Erased(detail::view_of(from)), std::data(to), count);
  } else {
    const detail::HostBuffer<T> buffer(count);
    detail::copy_to_host(detail::Erased(detail::view_of(from)), buffer.data(), count);
    const T* next = buffer.data();
    for (auto&& value : to) value = *next++;
  }
}

}  // namespace ingot
