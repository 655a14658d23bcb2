#pragma once

#include <atomic>
#include <cstddef>

#include "runtime/device/host.hpp"

namespace ingot::fake {

/// A device's own memory. The addresses that it gives out are of pages that nobody may touch, so an
/// access by the host is a segmentation fault. The bytes lie at a fixed distance from them, which
/// only the streams add. No address is given twice, so an access after `free` faults too.
///
/// It takes no lock, from which the thread sanitizer would conclude that its callers are in order.
class Memory {
 public:
  /// A quarter of `bytes` is taken, as if by another process, so the pool cannot foresee a refusal.
  explicit Memory(std::size_t bytes);

  [[nodiscard]] runtime::Capacity capacity() const;
  /// Null if there is too little.
  void* allocate(std::size_t bytes);
  void free(void* memory, std::size_t bytes);

  [[nodiscard]] bool has(const void* address) const;
  /// Where the bytes of an address lie. The host's addresses stay as they are.
  [[nodiscard]] std::byte* reach(const void* address) const;
  /// The inverse of `reach`.
  [[nodiscard]] void* address_of(void* bytes) const;

 private:
  std::size_t total_;
  std::byte* start_;
  std::atomic<std::size_t> used_;
  std::atomic<std::size_t> next_ = 0;
};

}  // namespace ingot::fake
