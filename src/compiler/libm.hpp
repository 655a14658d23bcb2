#pragma once

// The functions of the C maths library that every target provides. All are pure.

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace ingot::compiler {

bool is_libm(llvm::StringRef name);

/// Whether this is an intrinsic that `call_libm` may turn into a call of one of those.
bool is_inexact_intrinsic(const llvm::CallInst& call);

/// Marks the calls of either kind whose arguments follow from the launch's alone. A target may
/// compute those differently, so the choice is made once for all of a program's variants.
void mark_common_maths(llvm::Function& entry);
bool is_common_maths(const llvm::Instruction& instruction);

/// Turns the intrinsics and instructions that no target has in hardware into calls of libm, or
/// into plain arithmetic.
void call_libm(llvm::Module& module);

/// Turns calls of libm that LLVM understands into intrinsics, and marks the rest as pure. Maths on
/// vectors becomes maths on their elements.
void canonicalize_libm(llvm::Module& module);

/// The part of that which turns calls of `floor` and its kin into intrinsics. It is needed again
/// when a pointer to one becomes a constant. Returns whether there was such a call.
bool call_intrinsics(llvm::Module& module);

}  // namespace ingot::compiler
