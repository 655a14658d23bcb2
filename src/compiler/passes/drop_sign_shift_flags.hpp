#pragma once

#include <llvm/IR/Module.h>

namespace ingot::compiler {

void drop_sign_shift_flags(llvm::Module& module);

}  // namespace ingot::compiler
