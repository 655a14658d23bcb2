#pragma once

// Shares arrays with other libraries through DLPack, with no copy. This header needs DLPack's own,
// 0.6 or later, so <ingot/ingot.hpp> leaves it out. `Managed` is `DLManagedTensor`, or from DLPack
// 1.0 on `DLManagedTensorVersioned`.

#include <dlpack/dlpack.h>

#include <cstdint>
#include <type_traits>

#include <ingot/array/create.hpp>
#include <ingot/exchange/foreign.hpp>
#include <ingot/runtime/queue.hpp>

namespace ingot {
namespace detail {

/// The letter of `ElementType` for each of DLPack's type codes. The last is newer than DLPack 0.6.
inline constexpr char dlpack_kinds[] = {'i', 'u', 'f', '?', 'B', 'c', 'b'};
inline constexpr std::uint64_t dlpack_read_only = 1;

template <class Managed>
concept Versioned = requires(Managed managed) { managed.version.major; };

inline DLDataType to_dlpack_type(ElementType type) {
  std::uint8_t code = 0;
  while (dlpack_kinds[code] != type.kind) ++code;
  return {code, static_cast<std::uint8_t>(8 * type.bytes), 1};
}

inline ElementType from_dlpack_type(DLDataType type) {
  const bool known = type.code < sizeof(dlpack_kinds) && type.lanes == 1 && type.bits % 8 == 0;
  return {known ? dlpack_kinds[type.code] : '?', std::size_t{type.bits} * type.lanes / 8};
}

/// A tensor that was handed out, and what it borrows.
template <class Managed, class T, int N>
struct Exported {
  Managed managed;
  Array<T, N> array;
  Shape<N> extents;
  Shape<N> strides;
};

}  // namespace detail

/// Waits for this thread's queue, and gives a tensor that keeps `array`'s memory alive. Whoever
/// takes it calls its `deleter`, once their own work on it has ended.
template <class Managed = DLManagedTensor, class T, int N>
[[nodiscard]] Managed* to_dlpack(const Array<T, N>& array) {
  using Exported = detail::Exported<Managed, T, N>;
  using Element = std::remove_cv_t<T>;
  const Device device = array.device();
  global_queue(device).synchronize();
  detail::await_users(detail::Erased(array.view()));
  const DLDeviceType on_gpu = array.storage() == Storage::shared ? kDLCUDAHost : kDLCUDA;
  const DLDevice place{device.is_gpu() ? on_gpu : kDLCPU,
                       on_gpu == kDLCUDA ? detail::gpu_ordinal(device) : 0};

  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the device is set below.
  auto* exported = new Exported{{}, array, array.extents(), array.strides()};
  Managed& managed = exported->managed;
  managed.dl_tensor = {const_cast<Element*>(array.data()),
                       place,
                       N,
                       detail::to_dlpack_type(detail::element_type_of<Element>()),
                       exported->extents.data(),
                       exported->strides.data(),
                       0};
  managed.manager_ctx = exported;
  managed.deleter = [](Managed* self) { delete static_cast<Exported*>(self->manager_ctx); };
  if constexpr (detail::Versioned<Managed>) {
    managed.version = {1, 0};
    managed.flags = std::is_const_v<T> ? detail::dlpack_read_only : 0;
  }
  return &managed;
}

/// An array over `tensor`'s memory, whose producer must have finished with it. The array takes the
/// tensor over and calls its `deleter`; if this throws, the tensor is still the caller's.
template <class T, int N = 1, class Managed>
Array<T, N> from_dlpack(Managed* tensor) {
  if (tensor == nullptr) detail::refuse_tensor("it is a null pointer");
  if constexpr (detail::Versioned<Managed>) {
    if (tensor->version.major != 1) detail::refuse_tensor("its major version is not 1");
    if (!std::is_const_v<T> && (tensor->flags & detail::dlpack_read_only) != 0) {
      detail::refuse_tensor("it is read-only. Ask for const elements");
    }
  }
  const DLTensor& inner = tensor->dl_tensor;
  const auto place = static_cast<int>(inner.device.device_type);
  const bool on_gpu = place == kDLCUDA || place == kDLCUDAManaged;
  if (!on_gpu && place != kDLCPU && place != kDLCUDAHost) {
    detail::refuse_tensor("it lies on neither the CPU nor an NVIDIA GPU");
  }
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(inner.data) + inner.byte_offset;
  detail::check_tensor(detail::from_dlpack_type(inner.dtype), inner.shape, inner.ndim,
                       detail::element_type_of<std::remove_cv_t<T>>(), N,
                       address % alignof(T) == 0);

  Shape<N> extents{};
  for (std::size_t d = 0; d < extents.size(); ++d) extents[d] = inner.shape[d];
  Shape<N> strides = detail::dense_strides<N>(extents, Layout::row_major);
  for (std::size_t d = 0; d < strides.size() && inner.strides != nullptr; ++d) {
    strides[d] = inner.strides[d];
  }
  const View<T, N> view(reinterpret_cast<T*>(address), extents, strides);
  const Deleter deleter{[](void* context) {
                          auto* managed = static_cast<Managed*>(context);
                          if (managed->deleter != nullptr) managed->deleter(managed);
                        },
                        tensor};
  if (on_gpu) return wrap_device(view, detail::gpu_with_ordinal(inner.device.device_id), deleter);
  return wrap(view, place == kDLCPU ? Device() : device(), deleter);
}

}  // namespace ingot
