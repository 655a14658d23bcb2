#pragma once

// The memory from which a launch's threads allocate. Each launch takes it from the pool, and has
// its lists cleared first, which frees whatever an earlier launch left there.

#include <string>

#include "abi/heap.hpp"
#include "runtime/memory/workspace.hpp"

namespace ingot::runtime {

/// For a launch of this many threads. Throws `OutOfMemory`.
LaunchMemory<abi::Heap> take_heap(QueueState& queue, const std::string& kernel, Index threads);

}  // namespace ingot::runtime
