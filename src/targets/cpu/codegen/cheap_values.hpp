#pragma once

#include <llvm/IR/IRBuilder.h>

namespace ingot::compiler {

/// Whether `value` follows in a few steps from the arguments and the thread's position, so that
/// computing it again is cheaper than keeping it.
bool is_cheap(const llvm::Value* value);
/// Needs: `is_cheap(value)`.
llvm::Value* compute_again(llvm::Value* value, llvm::IRBuilderBase& builder);

}  // namespace ingot::compiler
