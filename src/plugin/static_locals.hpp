#pragma once

#include <llvm/IR/GlobalVariable.h>

namespace ingot::plugin {

/// If this is the guard of a static local whose initialiser uses none of its function's arguments
/// and variables, adds a function that does just what the declaration does. Otherwise null.
llvm::Function* outline_initializer(llvm::GlobalVariable& guard);

/// Whether nothing can change `variable` once it is initialised.
bool is_settled(llvm::GlobalVariable& variable);

}  // namespace ingot::plugin
