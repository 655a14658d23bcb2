#pragma once

#include <llvm/IR/Instructions.h>

namespace ingot::compiler::ptx {

// Each writes the instructions for a primitive in front of its call.

void multiply_panels(llvm::CallInst& call, int generation);
llvm::Value* multiply_8x8(llvm::CallInst& call);

}  // namespace ingot::compiler::ptx
