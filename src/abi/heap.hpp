#pragma once

// The heap of one launch. The runtime provides it, and compiler/support/heap.cpp allocates from it.

#include <cstddef>
#include <cstdint>

namespace ingot::abi {

/// In the argument block of a kernel that allocates.
struct Heap {
  /// Blocks are counted and aligned in these bytes.
  static constexpr std::uint64_t unit = 16;
  static constexpr std::uint64_t most_bytes = std::uint64_t{32} << 30U;
  static constexpr std::uint32_t most_shards = 4096;
  static constexpr std::uint32_t size_classes = 128;
  static constexpr std::uint32_t cached_classes = 32;

  /// Free blocks, by size. Threads are spread over several of these, so that they seldom meet.
  struct alignas(128) Shard {
    /// The first block of each list, below a count of the list's changes.
    std::uint64_t lists[size_classes];
    /// Short lists that need no atomics, if only one core uses this shard.
    struct Cache {
      std::uint32_t first;
      std::uint32_t length;
    } caches[cached_classes];
  };

  /// Zero when the launch starts, like the shards that follow it.
  struct alignas(128) Control {
    std::uint64_t top;                   ///< No block starts at this unit or above.
    alignas(128) std::uint32_t waiting;  ///< Threads that have found no room, and take turns.
    std::uint32_t tickets;
    alignas(128) std::uint32_t turn;
    /// A bit for each shard that has been given a block since free blocks were last merged.
    alignas(128) std::uint64_t stocked[most_shards / 64];
  };

  Control* control;
  Shard* shards;
  std::byte* data;
  std::uint32_t units;
  std::uint32_t shard_mask;
  std::uint32_t salt;  ///< Tells this launch's blocks from those that the memory held before.
  bool has_caches;     ///< Each core has a shard of its own.
};

}  // namespace ingot::abi
