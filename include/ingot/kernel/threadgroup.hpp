#pragma once

#include <cstdint>

#include <ingot/array/view.hpp>
#include <ingot/core/bytes.hpp>
#include <ingot/detail/kernel/primitives.hpp>

namespace ingot {

/// An uninitialised array that the threads of a group share. Each call path has its own.
template <class T, Index... dims>
View<T, sizeof...(dims)> threadgroup_array() {
  static_assert(((dims > 0) && ...), "threadgroup_array: every extent must be positive");
  static_assert(moves_as_bytes<T>, "threadgroup_array: T must move as bytes, and so own nothing");
  void* memory = ingot_threadgroup_memory((sizeof(T) * ... * dims), alignof(T));
  constexpr Shape<sizeof...(dims)> extents{dims...};
  constexpr auto strides = detail::dense_strides<sizeof...(dims)>(extents, Layout::row_major);
  return {detail::Vouched{}, static_cast<T*>(memory), extents, strides};
}

/// The threadgroup array whose size in bytes is entry `slot` of `Launch::threadgroup_memory`.
template <class T>
View<T> dynamic_threadgroup_array(std::uint32_t slot = 0) {
  static_assert(alignof(T) <= 16, "dynamic_threadgroup_array: memory is aligned to 16 bytes");
  static_assert(moves_as_bytes<T>,
                "dynamic_threadgroup_array: T must move as bytes, and so own nothing");
  const auto size = static_cast<Index>(ingot_dynamic_memory_size(slot) / sizeof(T));
  return {detail::Vouched{}, static_cast<T*>(ingot_dynamic_memory(slot)), {size}, {1}};
}

}  // namespace ingot
