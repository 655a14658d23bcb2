#include "runtime/memory/heap.hpp"

#include <algorithm>
#include <bit>

#include <ingot/core/errors.hpp>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "runtime/device/backend.hpp"
#include "runtime/queue/command.hpp"
#include "runtime/queue/queue_state.hpp"

namespace ingot::runtime {
namespace {

using abi::Heap;

constexpr std::size_t shard_bytes = 4096;  ///< At least, on average.

// Without INGOT_HEAP_SIZE.
constexpr std::size_t usual_bytes = std::size_t{256} << 20U;
constexpr std::size_t most_default_bytes = std::size_t{4} << 30U;
constexpr std::size_t thread_bytes = std::size_t{16} << 10U;
constexpr std::size_t share_of_memory = 16;
constexpr std::size_t least_bytes = std::size_t{1} << 20U;  ///< On a device that is nearly full.

/// Powers of two, so that the pool has few sizes to keep.
std::size_t default_bytes(Backend& backend, Index threads) {
  const std::size_t wanted =
      std::min(static_cast<std::size_t>(threads), most_default_bytes / thread_bytes) * thread_bytes;
  return std::min(std::max(std::bit_ceil(wanted), usual_bytes),
                  std::bit_floor(backend.pool().most_bytes() / share_of_memory));
}

LaunchMemory<Heap> heap_of(QueueState& queue, std::size_t bytes, Index threads) {
  const auto cores = static_cast<std::size_t>(host_cores());
  const bool has_caches = !queue.backend().abilities().has_own_memory && cores <= Heap::most_shards;
  // What a shard holds is out of the others' reach, so a small heap has few.
  const std::size_t wanted =
      has_caches ? cores : std::min(static_cast<std::size_t>(threads), bytes / shard_bytes);
  const std::size_t shards = std::bit_ceil(std::clamp<std::size_t>(wanted, 1, Heap::most_shards));
  const std::size_t lists = sizeof(Heap::Control) + (shards * sizeof(Heap::Shard));
  const std::size_t caches = has_caches ? shards * sizeof(Heap::Cache) : 0;
  detail::Owner owner = take_for_launch(queue, lists + caches + bytes, Purpose::heap);
  std::byte* data = static_cast<Allocation*>(owner.get())->data;
  return {
      .owner = std::move(owner),
      .description = {.control = reinterpret_cast<Heap::Control*>(data),
                      .shards = reinterpret_cast<Heap::Shard*>(data + sizeof(Heap::Control)),
                      .caches = has_caches ? reinterpret_cast<Heap::Cache*>(data + lists) : nullptr,
                      .data = data + lists + caches,
                      .units = static_cast<std::uint32_t>(bytes / Heap::unit),
                      .shard_mask = static_cast<std::uint32_t>(shards - 1),
                      .salt = static_cast<std::uint32_t>(next_seed())},
      .cleared_bytes = lists};
}

}  // namespace

LaunchMemory<Heap> take_heap(QueueState& queue, const std::string& kernel, Index threads) {
  Backend& backend = queue.backend();
  const std::optional<std::size_t> chosen = settings().heap_bytes;
  for (std::size_t bytes = chosen ? *chosen : default_bytes(backend, threads);; bytes /= 2) {
    try {
      return heap_of(queue, bytes, threads);
    } catch (const OutOfMemory& cause) {
      if (!chosen && bytes > least_bytes) continue;
      throw OutOfMemory("cannot launch kernel '" + kernel + "': its heap takes " +
                            describe_bytes(bytes) + ", and " + describe(backend.device()) +
                            " has " + describe_bytes(cause.available()) +
                            " free. Drop some arrays, or set a smaller INGOT_HEAP_SIZE.",
                        cause.requested(), cause.available());
    }
  }
}

}  // namespace ingot::runtime
