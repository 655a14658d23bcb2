#pragma once

#include "compiler/job.hpp"

namespace ingot::compiler {

// Each says whether something is the same in every variant of the kernel, whichever facts and
// specialised values are compiled into it. They need `describe_block`.

/// The bits of its arithmetic.
bool rounds_alike(const Job& job);
/// What it does. It cannot tell its facts, nor the order of its threads, nor the depth of its
/// stack.
bool behaves_alike(const Job& job);

}  // namespace ingot::compiler
