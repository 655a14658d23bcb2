#pragma once

// A launch cannot refuse a null pointer, which the kernel may test, nor a doubtful one: a union's
// bytes may look like a host pointer and be another member. The variant for such a launch fails
// where a thread goes through the pointer instead.

#include <cstdint>

#include "abi/facts.hpp"

namespace ingot::abi {

/// Values of `Facts::Pointer::allocation`.
inline constexpr std::uint16_t stray_pointer = Facts::unknown - 3;
inline constexpr std::uint16_t null_pointer = Facts::unknown - 4;

constexpr bool is_stray(std::uint16_t allocation) {
  return allocation == stray_pointer || allocation == null_pointer;
}

inline constexpr const char* null_message = "access through a null pointer";

/// Of a kernel's last two sites.
inline constexpr const char* stray_messages[] = {
    null_message,
    "an argument, such as a std::any or a union, hides a pointer to host memory, to a freed array "
    "or to another device. Hold host data by a reference, a container or a std::span"};

}  // namespace ingot::abi
