#pragma once

// Copies that the device's own engine makes, and the pinned buffers that the host's data pass
// through.

#include <functional>

#include "runtime/device/backend.hpp"
#include "runtime/queue/queue_state.hpp"
#include "runtime/queue/this_thread.hpp"

namespace ingot::runtime {

/// An address, and the allocation that it lies in.
struct Place {
  Allocation* allocation;
  std::byte* data;
};

inline Place advanced(const Place& place, std::size_t bytes) {
  return {place.allocation, place.data + bytes};
}

/// A block of shared storage for a transfer to pass through.
class Staging {
 public:
  Staging(QueueState& queue, std::size_t bytes)
      : block_(queue.backend().pool().take(bytes, Storage::shared)), owner_(&block_) {}

  [[nodiscard]] Place place() const { return {&block_, block_.data}; }

 private:
  Allocation& block_;
  detail::Owner owner_;
};

inline Command copy_command(const void* from, void* to, std::size_t bytes) {
  return {.kind = Command::Kind::copy, .to = to, .from = from, .bytes = bytes};
}

inline void post_transfer(QueueState& queue, const Place& from, const Place& to,
                          std::size_t bytes) {
  const std::array uses{Use{from.allocation, false}, Use{to.allocation, true}};
  post(queue, copy_command(from.data, to.data, bytes), uses);
}

/// A GPU copies pinned memory several times faster than pageable. So large transfers pass through
/// two pinned buffers of this size: the cores work on one while the GPU works on the other.
inline constexpr std::size_t chunk_bytes = std::size_t{16} << 20U;
/// Smaller for mid-sized transfers, whose first and last chunk overlap with nothing.
std::size_t chunk_for(std::size_t bytes);

/// Done with `from` on return.
void upload_in_chunks(QueueState& queue, const std::byte* from, const Place& to, std::size_t bytes);

/// Gets `size` bytes from `at` of each source, one after the other.
using TakeChunk = std::function<void(const std::byte* chunk, std::size_t at, std::size_t size)>;
/// `wait` must wait for the queue.
void fetch_in_chunks(QueueState& queue, std::span<const Place> sources, std::size_t bytes,
                     const std::function<void()>& wait, const TakeChunk& take);

}  // namespace ingot::runtime
