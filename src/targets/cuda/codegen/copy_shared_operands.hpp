#pragma once

#include <llvm/IR/Function.h>

namespace ingot::compiler {

/// Needs: matrices lowered. `hoisted` says that loop-invariant code has left its loops.
void copy_shared_operands(llvm::Function& function, bool hoisted);

}  // namespace ingot::compiler
