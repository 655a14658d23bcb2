#pragma once

// The functions of the C maths library that every target provides. All are pure.

#include <llvm/IR/Module.h>

namespace ingot::compiler {

bool is_libm(llvm::StringRef name);

/// Turns the intrinsics and instructions that no target has in hardware into calls of libm, or
/// into plain arithmetic.
void call_libm(llvm::Module& module);

/// Turns calls of libm that LLVM understands into intrinsics, and marks the rest as pure. Maths on
/// vectors becomes maths on their elements.
void canonicalize_libm(llvm::Module& module);

}  // namespace ingot::compiler
