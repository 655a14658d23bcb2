#pragma once

// A GPU's driver reserves local memory for every thread that the GPU can hold. So there a thread
// has only the start of its recursion's stack to itself. To go deeper, it waits for one of a few
// whole stacks that the launch's threads share.

#include <cstddef>
#include <cstdint>

namespace ingot::abi {

inline constexpr std::uint32_t own_stack_bytes = 1024;
/// Of every shared stack, and so the most that a variable in one can have.
inline constexpr std::uint32_t stack_alignment = 128;

/// In the argument block of a kernel that recurses.
struct Stacks {
  std::uint32_t* locks;  ///< One for each stack, and 0 when the launch starts.
  std::byte* data;
  std::uint32_t stride;
  std::uint32_t mask;  ///< Takes a thread's number to that of its stack.
};

}  // namespace ingot::abi
