#pragma once

#include <llvm/IR/Function.h>

#include "abi/kernel_info.hpp"
#include "compiler/generator.hpp"
#include "targets/cpu/codegen/passes.hpp"

namespace ingot::compiler {

/// Decides how many threads run at once, and notes that and its reasons in `binary`. The result's
/// function runs so many: it is `entry`, or a vector form that has taken its place.
Vectorized apply_strategy(llvm::Function& entry, const Variant& variant, abi::Binary& binary);

}  // namespace ingot::compiler
