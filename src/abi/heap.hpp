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
  /// A core caches blocks of fewer units than this, and this many of each size.
  static constexpr std::uint32_t cached_sizes = 65;
  static constexpr std::uint32_t most_cached = 16;

  /// Free blocks, by size. Threads are spread over several of these, so that they seldom meet.
  struct alignas(128) Shard {
    /// The first block of each list, below a count of the list's changes.
    std::uint64_t lists[size_classes];
    std::uint32_t spare;                ///< The block from which its core cuts small ones.
    std::uint8_t cached[cached_sizes];  ///< How many the `Cache` of the same number has.
  };

  /// Free blocks that only one core uses, which spares it atomics.
  struct alignas(128) Cache {
    std::uint32_t blocks[cached_sizes][most_cached];
  };

  /// Zero when the launch starts, like the shards that follow it.
  struct alignas(128) Control {
    std::uint64_t top;                   ///< No block starts at this unit or above.
    alignas(128) std::uint32_t waiting;  ///< Threads that have found no room, and take turns.
    alignas(128) std::uint32_t lock;
    /// Until a block is freed, there is no room for this many units. Or 0.
    alignas(128) std::uint32_t refused;
    std::uint32_t any_stocked;
    /// A bit for each shard that has been given a block since free blocks were last merged.
    alignas(128) std::uint64_t stocked[most_shards / 64];
  };

  Control* control;
  Shard* shards;
  Cache* caches;  ///< One for each shard if each core has its own, and otherwise null.
  std::byte* data;
  std::uint32_t units;
  std::uint32_t shard_mask;
  std::uint32_t salt;  ///< Tells this launch's blocks from those that the memory held before.
};

}  // namespace ingot::abi
