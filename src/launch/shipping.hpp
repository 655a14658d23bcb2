#pragma once

// A run with INGOT_SHIP writes what its launches need on that target to the program's own folder.

#include <functional>

#include "launch/attempt.hpp"
#include "launch/background.hpp"

namespace ingot::launcher {

/// Ships the launch's variant and a general one, and then calls `run`. If the CPU plays another
/// target and cannot compile the kernel, the launch is left out with a warning.
void ship_and_run(Attempt& attempt, const std::function<void()>& run);

/// For `compile`, whose facts `facts_of` gives.
void ship_kernel(const detail::Call& call, const CompileOptions& options, Device device,
                 const std::function<abi::Facts(const Program&, bool coalesces)>& facts_of);

void ship_sketch(const Sketch& launch);

}  // namespace ingot::launcher
