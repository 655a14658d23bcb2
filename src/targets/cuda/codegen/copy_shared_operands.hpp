#pragma once

#include <llvm/IR/Function.h>

namespace ingot::compiler {

/// Needs: matrices lowered, and loop-invariant code moved out of its loops.
void copy_shared_operands(llvm::Function& function);

}  // namespace ingot::compiler
