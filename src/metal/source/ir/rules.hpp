#pragma once

#include <llvm/IR/Module.h>

namespace ingot::metal {

/// Gives what Clang compiled as C++ Metal's meaning: for shifts, conversions, fast math and
/// positions at program scope.
void apply_metal_rules(llvm::Module& module);

}  // namespace ingot::metal
