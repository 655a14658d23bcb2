#pragma once

#include <llvm/IR/Metadata.h>
#include <llvm/IR/Module.h>

namespace ingot::plugin {

/// Where the pointers, unions, extents, strides and specialised values of `type` lie.
llvm::MDNode* describe_fields(llvm::Type* type, const llvm::Module& module);

}  // namespace ingot::plugin
