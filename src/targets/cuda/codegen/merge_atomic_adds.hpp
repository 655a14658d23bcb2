#pragma once

#include <llvm/IR/Function.h>

namespace ingot::compiler {

/// Needs: Hopper or newer, and PTX 8.1. Comes before LLVM merges the ends of branches, and so of
/// runs.
void merge_atomic_adds(llvm::Function& kernel);

}  // namespace ingot::compiler
