#pragma once

#include <llvm/IR/IRBuilder.h>

namespace ingot::compiler {

/// Whether the hardware's atomic addition of this `float` gives the rounded sum, whatever it is
/// added to.
llvm::Value* adds_exactly(llvm::IRBuilderBase& builder, llvm::Value* term);

/// Needs: atomic additions relaxed, with their order in fences.
void keep_subnormal_sums(llvm::Function& kernel);

}  // namespace ingot::compiler
