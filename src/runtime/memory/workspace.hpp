#pragma once

// The device memory of a launch whose argument block is not passed by value. The block comes first.
// If the kernel's variables are too large for the driver, they follow it, thread after thread, for
// as many groups as run in one turn. The launch then takes as many turns as it needs.

#include <cstddef>
#include <cstdint>

#include <ingot/array/storage.hpp>

#include "base/round_up.hpp"

namespace ingot::runtime {

class QueueState;
struct Command;

inline constexpr std::size_t workspace_alignment = 256;

/// Where the threads' variables begin.
constexpr std::size_t workspace_start(std::size_t block_size) {
  return round_up(block_size, workspace_alignment);
}

/// Stands for the argument block in a `Command`. The kernel gets only `data`.
struct Workspace {
  std::byte* data;
  Index groups;  ///< The most in a turn.
};

struct OwnedWorkspace {
  detail::Owner owner;
  Workspace workspace;
};

enum class Purpose : std::uint8_t { workspace, heap, stacks };

/// Memory that only one launch uses. Those of a command buffer run one after another, so they share
/// a block for each purpose. Throws `OutOfMemory`.
detail::Owner take_for_launch(QueueState& queue, std::size_t bytes, Purpose purpose);

/// Such memory, with what the kernel is told of it in its block.
template <class Description>
struct LaunchMemory {
  detail::Owner owner;
  Description description;
  std::size_t cleared_bytes;  ///< At its start, which the launch must find zero.
};

/// For a kernel's command that still has its own block. Throws `OutOfMemory`.
OwnedWorkspace take_workspace(QueueState& queue, const Command& command);

}  // namespace ingot::runtime
