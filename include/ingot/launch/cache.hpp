#pragma once

#include <cstddef>
#include <string>

#include <ingot/detail/core/api.hpp>

namespace ingot {

/// The kernel cache on disk.
struct DiskCache {
  std::string folder;  ///< Empty if there is none.
  std::size_t entries = 0;
  std::size_t bytes = 0;
  std::size_t limit = 0;
};

/// How this process got the variants of its kernels, beyond those it had in memory.
struct CacheCounts {
  std::size_t compiled = 0;
  std::size_t from_disk = 0;
  /// Of those `compiled`, the ones that no launch waited for. They count from when they are begun.
  std::size_t in_background = 0;
};

/// Where the cache is, and how full. It lists the folder to find out.
INGOT_API DiskCache disk_cache();
/// Deletes the cache's entries, and nothing else in its folder. Throws an `Error` if one stays.
INGOT_API void clear_disk_cache();
/// How many variants this process has compiled so far, and how many it has loaded from disk.
INGOT_API CacheCounts cache_counts();
/// Waits for the variants that are being compiled in the background. Call it between a warm-up and
/// a timing.
INGOT_API void finish_compiling();

}  // namespace ingot
