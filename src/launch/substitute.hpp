#pragma once

// What a launch does when its own variant is not built.

#include <atomic>

#include "launch/attempt.hpp"

namespace ingot::launcher {

/// Submits a variant that gives the same bits as the launch's own, and has that compiled in the
/// background. `own` is its program, if that is analysed. Returns whether it could.
bool substitute(Attempt& attempt, const std::shared_ptr<Program>& own);

/// Compiles the launch's own variant, and leaves the attempt observed for it.
std::shared_ptr<const Variant> wait_for_variant(Attempt& attempt,
                                                const std::shared_ptr<Program>& own,
                                                bool coalesces);

/// Those in which `launch_either` is only looking at a launch. Mostly 0.
inline constinit std::atomic<int> sketching_threads = 0;
/// If this thread is one of them, leaves the launch by an exception.
void divert_to_sketch(Attempt& attempt);

}  // namespace ingot::launcher
