#pragma once

#include <llvm/IR/Module.h>

#include "compiler/backend.hpp"

namespace ingot::compiler {

/// Defines the module's libm functions from NVIDIA's libdevice.
void link_libdevice(llvm::Module& module, const Variant& variant);

/// Where fast math allows, turns a division by a square root into one special function, not two.
void use_reciprocal_roots(llvm::Function& function);

}  // namespace ingot::compiler
