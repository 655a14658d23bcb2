#pragma once

// The untyped layer under `Array`. It launches no kernel from the caller's file, so any compiler
// can build code that uses it.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

#include <ingot/array/view.hpp>
#include <ingot/detail/core/api.hpp>
#include <ingot/detail/kernel/primitives.hpp>
#include <ingot/runtime/device.hpp>

namespace ingot {

/// Who can reach an array's elements.
enum class Storage : std::uint8_t {
  device,  ///< Kernels alone; the host copies.
  shared,  ///< The host too. On a GPU this is host memory, which kernels reach over the bus.
};

/// Frees foreign memory, once no array and no queued work uses it.
struct Deleter {
  void (*function)(void* context) = nullptr;
  void* context = nullptr;
};

namespace detail {

/// One reference to an allocation. The plugin finds this class by name, and kernels ignore it.
class Owner {
 public:
  Owner() = default;
  /// Takes over a reference.
  explicit Owner(void* allocation) noexcept : allocation_(allocation) {}
  Owner(const Owner& other) noexcept : allocation_(other.allocation_) { ingot_retain(allocation_); }
  Owner(Owner&& other) noexcept : allocation_(other.allocation_) { other.allocation_ = nullptr; }
  Owner& operator=(Owner other) noexcept {
    std::swap(allocation_, other.allocation_);
    return *this;
  }
  ~Owner() { ingot_release(allocation_); }

  [[nodiscard]] void* get() const noexcept { return allocation_; }

 private:
  void* allocation_ = nullptr;
};

/// Where and how a new array lies.
struct Placement {
  Storage storage = Storage::device;
  Layout layout = Layout::row_major;
  Device device{};
  bool names_device = false;  ///< Otherwise it is this thread's.

  void set(Storage value) { storage = value; }
  void set(Layout value) { layout = value; }
  void set(Device value) {
    device = value;
    names_device = true;
  }
};

template <class A>
concept ArrayOption =
    std::same_as<A, Storage> || std::same_as<A, Layout> || std::same_as<A, Device>;

/// A view with its type erased. It borrows the extents and strides.
struct Elements {
  void* data;
  std::size_t element_bytes;
  int rank;
  const Index* extents;
  const Index* strides;
};

/// Holds what `Elements` borrows.
template <class T, int N>
class Erased {
 public:
  explicit Erased(const View<T, N>& view)
      : data_(view.data()), extents_(view.extents()), strides_(view.strides()) {}

  operator Elements() const {
    return {const_cast<std::remove_cv_t<T>*>(data_), sizeof(T), N, extents_.data(),
            strides_.data()};
  }

 private:
  T* data_;
  Shape<N> extents_;
  Shape<N> strides_;
};

struct Allocated {
  void* allocation;  ///< One reference, for an `Owner`.
  void* data;
};

[[noreturn]] INGOT_API void refuse_extent(std::uint64_t value);

template <std::integral I>
Index as_extent(I value) {
  if constexpr (std::unsigned_integral<I> && sizeof(I) >= sizeof(Index)) {
    if (static_cast<Index>(value) < 0) refuse_extent(value);
  }
  return static_cast<Index>(value);
}

INGOT_API Allocated allocate(const Index* extents, int rank, std::size_t element_bytes,
                             std::size_t alignment, const Placement& placement);
/// Makes the caller's memory known to `device`, and returns one reference.
INGOT_API void* wrap_memory(const Elements& elements, Device device, Storage storage,
                            Deleter deleter);

INGOT_API Device device_of(void* allocation);
INGOT_API Storage storage_of(void* allocation) noexcept;

/// Throws if the elements start in an array and end outside it, or if that array is freed.
INGOT_API void check_fits(const Elements& elements);
/// Throws unless the elements lie in this allocation.
INGOT_API void check_same_memory(void* allocation, const Elements& elements);

INGOT_API void fill_elements(const Elements& to, const void* value);
INGOT_API void copy_elements(const Elements& from, const Elements& to);
/// These two take `count` elements in row-major order, and are done with the host's on return.
INGOT_API void copy_from_host(const void* from, Index count, const Elements& to);
INGOT_API void copy_to_host(const Elements& from, void* to, Index count);

/// Room on the host for elements that need not have a default constructor.
template <class T>
class HostBuffer {
 public:
  explicit HostBuffer(Index count)
      : data_(static_cast<T*>(::operator new(static_cast<std::size_t>(count) * sizeof(T),
                                             std::align_val_t{alignof(T)}))) {}
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;
  ~HostBuffer() { ::operator delete(data_, std::align_val_t{alignof(T)}); }

  [[nodiscard]] T* data() const { return data_; }

 private:
  T* data_;
};

}  // namespace detail
}  // namespace ingot
