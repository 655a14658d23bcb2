// Makes arrays' memory, and answers questions about it.

#include <algorithm>
#include <limits>

#include <ingot/array/storage.hpp>
#include <ingot/core/errors.hpp>

#include "base/text.hpp"
#include "runtime/device/backend.hpp"
#include "runtime/memory/layout.hpp"

namespace ingot::detail {
namespace {

using runtime::Allocation;
using runtime::Backend;

std::size_t bytes_for(const Index* extents, int rank, std::size_t element_bytes, Device where) {
  const auto refusal = [&] {
    return "cannot allocate an array of " + describe_shape(extents, rank) + " elements";
  };
  if (std::any_of(extents, extents + rank, [](Index extent) { return extent < 0; })) {
    throw Error(refusal() + ": an extent cannot be negative");
  }
  // The other extents of an empty array must fit too, since its strides are their products.
  auto bytes = static_cast<Index>(element_bytes);
  for (int d = 0; d < rank; ++d) {
    if (__builtin_mul_overflow(bytes, std::max<Index>(extents[d], 1), &bytes)) {
      const std::size_t free = where.memory().free;
      throw OutOfMemory(refusal() + " of " + std::to_string(element_bytes) +
                            " bytes: its size overflows 63 bits, and " + describe_bytes(free) +
                            " are free on " + where.id(),
                        std::numeric_limits<std::size_t>::max(), free);
    }
  }
  return std::count(extents, extents + rank, 0) > 0 ? 0 : static_cast<std::size_t>(bytes);
}

}  // namespace

Allocated allocate(const Index* extents, int rank, std::size_t element_bytes, std::size_t alignment,
                   const Placement& placement) {
  if (alignment > runtime::Pool::alignment) {
    throw Error("cannot allocate elements aligned to " + std::to_string(alignment) +
                " bytes: the limit is " + std::to_string(runtime::Pool::alignment));
  }
  const Device where = placement.names_device ? placement.device : device();
  Allocation& block = Backend::of(where).pool().take(bytes_for(extents, rank, element_bytes, where),
                                                     placement.storage);
  return {&block, block.data};
}

void* wrap_memory(const Elements& elements, Device device, Storage storage, Deleter deleter) {
  Backend& backend = Backend::of(device);
  backend.check_usable();
  const runtime::Span span = runtime::span_of(elements);
  if (elements.data == nullptr && span.size() > 0) {
    throw Error("cannot wrap " + describe_bytes(span.size()) + " at a null pointer");
  }
  auto wrap = std::make_unique<Allocation>();
  wrap->backend = &backend;
  wrap->data = span.first;
  wrap->capacity = wrap->bytes = span.size();
  wrap->storage = storage;
  wrap->foreign = true;
  wrap->deleter = deleter;
  wrap->references = 1;
  backend.map(span.first, span.size(), storage);
  runtime::for_each_within(span, [&](Allocation& other) {
    if (!other.holds(span)) other.overrun_by = 0;
  });
  runtime::publish(*wrap);
  return wrap.release();
}

Device device_of(void* allocation) {
  return allocation == nullptr ? device() : static_cast<Allocation*>(allocation)->backend->device();
}

Storage storage_of(void* allocation) noexcept {
  return allocation == nullptr ? Storage::device : static_cast<Allocation*>(allocation)->storage;
}

}  // namespace ingot::detail
