#pragma once

#include <ingot/array/storage.hpp>
#include <ingot/detail/launch/block.hpp>

namespace ingot::fused {

/// Whether the kernel may read `memory` through a global variable, or through a pointer that it
/// finds in an array.
bool reaches_otherwise(const detail::Call& call, const Launch& config,
                       const detail::Elements& memory);

}  // namespace ingot::fused
