#pragma once

// glibc's vector forms of libm's functions. Their last bits differ from the scalar forms', and from
// one vector length to another. So a kernel always calls the longest, however its threads are run.

#include <llvm/IR/IRBuilder.h>

namespace ingot::compiler {

/// Whether this is a call of libm on one number, for which the host has a vector form. Those that
/// `mark_common_maths` chose have none: all threads share the result, so it may be the host's.
bool has_vector_form(const llvm::CallInst& call);

/// A harmless argument, for a lane whose result is not wanted. Whatever such a lane held could send
/// the whole vector down the library's slow path.
llvm::Constant* idle_argument(llvm::Type* type);

/// What `call` gives for each lane of `arguments`, which are vectors of any length.
llvm::Value* emit_vector_form(llvm::IRBuilderBase& builder, const llvm::CallInst& call,
                              llvm::ArrayRef<llvm::Value*> arguments);

/// Lets LLVM's loop vectoriser use the vector forms. `call_vector_maths` must follow.
void offer_vector_maths(llvm::Function& function);

/// Replaces the calls on one number that remain.
void call_vector_maths(llvm::Function& function);

}  // namespace ingot::compiler
