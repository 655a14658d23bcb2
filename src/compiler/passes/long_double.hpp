#pragma once

// The passes that give kernels `long double`. Each does nothing to a kernel without it.

#include "compiler/job.hpp"

namespace ingot::compiler {

/// Adds the functions of `long double` that are to be inlined, such as `frexpl`. Returns whether
/// any was wanted.
bool link_long_double(llvm::Module& module);

/// Returns whether it changed anything.
bool fold_long_double(llvm::Module& module);

void soften_long_double(Job& job);
/// Whether that has left calls of arithmetic in software.
bool is_softened(const llvm::Module& module);

/// `log` for a call of `logl`, of `llvm.log.f80`, and so on. Empty unless it calls libm or an
/// intrinsic with a `long double` first.
llvm::StringRef long_double_function(const llvm::CallInst& call);

}  // namespace ingot::compiler
