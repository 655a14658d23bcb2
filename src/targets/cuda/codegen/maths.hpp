#pragma once

#include <llvm/IR/Module.h>

#include "compiler/backend.hpp"

namespace ingot::compiler {

/// Defines the module's libm functions from NVIDIA's libdevice.
void link_libdevice(llvm::Module& module, const Variant& variant);

}  // namespace ingot::compiler
