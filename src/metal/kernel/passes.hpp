#pragma once

// The passes of `prepare`, one to a file.

#include <llvm/IR/Module.h>

#include "metal/kernel/kernel.hpp"

namespace ingot::metal {

/// The kernel's symbol in `Prepared::bitcode`, which no function of libm or Ingot can have.
inline std::string prepared_symbol(const Kernel& kernel) { return "kernel " + kernel.name; }

/// Makes every pointer a plain one, and threadgroup variables the compiler's declarations.
void erase_address_spaces(llvm::Module& module);

/// Defines each function constant that has a value, and leaves the others as declarations.
void define_constants(llvm::Module& module, const std::vector<FunctionConstant>& constants,
                      const ConstantBytes& values);

/// Runs `initializers` now, so that every variable is a constant. Returns those whose value could
/// not be found.
llvm::SmallVector<llvm::GlobalVariable*> evaluate_constants(
    llvm::Module& module, const std::vector<std::string>& initializers);

/// Gives LLVM's undefined results the harmless ones that Metal code counts on.
void tame_arithmetic(llvm::Function& function);

}  // namespace ingot::metal
