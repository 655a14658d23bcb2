#pragma once

// A union's bytes may look like a host pointer and be another member, or stale. So a launch cannot
// refuse them; the variant for it fails where a thread goes through them instead.

#include <cstdint>

#include "compiler/facts.hpp"

namespace ingot::compiler {

/// The `Facts::Pointer::allocation` of such bytes.
inline constexpr std::uint16_t stray = Facts::unknown - 3;

/// Of the last site of a kernel that has a pointer in a union.
inline constexpr const char* stray_message =
    "a std::function, std::optional, std::variant or union holds a pointer to host memory or to a "
    "freed array. Pass the lambda itself, and keep data in an Array";

}  // namespace ingot::compiler
