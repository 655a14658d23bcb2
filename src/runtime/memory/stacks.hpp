#pragma once

#include "abi/kernel_info.hpp"
#include "abi/stacks.hpp"
#include "runtime/memory/workspace.hpp"

namespace ingot::runtime {

/// The stacks that this many threads share, which are fewer if memory is short. Throws
/// `OutOfMemory`.
LaunchMemory<abi::Stacks> take_stacks(QueueState& queue, const abi::KernelInfo& kernel,
                                      Index threads);

}  // namespace ingot::runtime
