#pragma once

#include <llvm/IR/Function.h>

namespace ingot::compiler {

void expand_copies(llvm::Function& function);

}  // namespace ingot::compiler
