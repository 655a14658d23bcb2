#pragma once

#include <llvm/IR/Function.h>

namespace ingot::compiler {

/// Moves loads, and stores to threadgroup memory, below the checks that follow them.
void sink_past_checks(llvm::Function& entry);

}  // namespace ingot::compiler
