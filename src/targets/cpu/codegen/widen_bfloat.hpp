#pragma once

#include <llvm/IR/Function.h>

namespace ingot::compiler {

/// Computes with `float` what the function computes with LLVM's `bfloat`, which Metal code has.
void widen_bfloat(llvm::Function& function);

}  // namespace ingot::compiler
