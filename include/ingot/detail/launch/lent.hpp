#pragma once

// A copy of an object that owns host memory, as a `std::vector` does, would have elements of its
// own, and what a kernel wrote to those would be lost. So a block holds only such an object's
// bytes.

#include <type_traits>

#include <ingot/detail/launch/fit.hpp>
#include <ingot/launch/convert.hpp>

namespace ingot::detail {

/// The bytes of an object that outlives it. The plugin finds this class by name.
template <class T>
struct Lent {
  Lent(const T& original) {
    __builtin_memcpy(static_cast<void*>(__builtin_addressof(value)),
                     static_cast<const void*>(__builtin_addressof(original)), sizeof(T));
  }
  Lent(const Lent& other) : Lent(other.value) {}
  Lent& operator=(const Lent&) = delete;
  ~Lent() {}  // NOLINT(modernize-use-equals-default): that one would be deleted.

  union {
    T value;
  };
};

template <class T>
struct WithVirtualTable : T {
  virtual void added();
  virtual ~WithVirtualTable();
};

/// It has virtual functions or virtual bases, and so a table that tells of the whole object.
template <class T>
concept Dynamic =
    std::is_polymorphic_v<T> || (std::is_class_v<T> && !std::is_standard_layout_v<T> &&
                                 !std::is_final_v<T> && sizeof(WithVirtualTable<T>) == sizeof(T));

/// It may be part of an object of a derived class.
template <Dynamic T>
struct Lent<T> {
  Lent(const T& original) : value(original) {}

  const T& value;
};

template <class T>
const T& unwrap(const Lent<T>& lent) {
  return lent.value;
}

template <class T>
concept HasConverter = requires(const T& value) { KernelConverter<T>::convert(value); };

template <class T>
concept MayOwnMemory =
    std::is_class_v<T> && !std::is_trivially_copyable_v<T> && !std::is_empty_v<T> &&
    (!HasConverter<T> || (part_count<T> > 0 && std::is_same_v<kernel_type<T>, T>));

/// What a block holds for `value`.
template <class T>
auto to_stored(const T& value) {
  if constexpr (MayOwnMemory<T>) {
    return Lent<T>(value);
  } else {
    return kernel_convert(value);
  }
}

template <class T>
using Stored = decltype(to_stored(std::declval<const T&>()));

template <class T>
struct WithoutLoan {
  using type = T;
};
template <class T>
struct WithoutLoan<Lent<T>> {
  using type = T;
};
template <class T>
using Unlent = WithoutLoan<T>::type;

/// The object that a block holds.
template <class T>
const Unlent<T>& unlent(const T& stored) {
  if constexpr (std::is_same_v<Unlent<T>, T>) {
    return stored;  // NOLINT(bugprone-return-const-ref-from-parameter): it lies in a block.
  } else {
    return stored.value;
  }
}

}  // namespace ingot::detail
