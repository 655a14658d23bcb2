#pragma once

#include <llvm/IR/Module.h>

#include "plugin/embed.hpp"

namespace ingot::plugin {

/// Adds a `detail::Unit` to the host's module, registered for as long as the file is loaded.
llvm::Constant* emit_unit(llvm::Module& module, const Embedding& embedding);

/// Adds a `detail::KernelSource`.
llvm::Constant* emit_kernel_source(llvm::Module& module, llvm::Constant* unit, std::size_t index);

}  // namespace ingot::plugin
