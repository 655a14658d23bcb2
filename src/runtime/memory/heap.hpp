#pragma once

// The memory from which a launch's threads allocate. Each launch takes it from the pool, and has
// its lists cleared first, which frees whatever an earlier launch left there.

#include <cstddef>
#include <string>

#include <ingot/array/storage.hpp>

#include "abi/heap.hpp"

namespace ingot::runtime {

class Backend;

struct OwnedHeap {
  detail::Owner owner;
  abi::Heap description;
  std::size_t cleared_bytes;  ///< At the start of the owner's memory.
};

/// For a launch of this many threads. Throws `OutOfMemory`.
OwnedHeap take_heap(Backend& backend, const std::string& kernel, Index threads);

}  // namespace ingot::runtime
