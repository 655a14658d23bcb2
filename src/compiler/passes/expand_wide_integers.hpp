#pragma once

#include <llvm/IR/Function.h>

namespace ingot::compiler {

/// Whether `expand_wide_integers` rewrites this instruction, or its elements.
bool needs_wide_expansion(const llvm::Instruction& instruction);

/// Needs: no such instruction on vectors.
void expand_wide_integers(llvm::Function& function);

}  // namespace ingot::compiler
