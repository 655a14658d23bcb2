#pragma once

// Pins the user's host memory so that every GPU reaches it. The driver pins whole pages and refuses
// to pin one twice, while wrapped ranges may overlap or share a page; so pages are pinned in
// segments, each counting the ranges that touch it.

#include <cstddef>

#include "targets/cuda/driver.hpp"

namespace ingot::cuda {

/// Both inside a scope.
Result pin(const void* memory, std::size_t bytes);
void unpin(const void* memory, std::size_t bytes);

}  // namespace ingot::cuda
