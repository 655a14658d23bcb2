#pragma once

#include <llvm/IR/Constant.h>

namespace ingot::compiler {

/// The integer that each of a SIMD-group's 32 lanes has for `value`, if that follows from the
/// lane's number alone; else null.
llvm::Constant* constant_by_lane(const llvm::Value& value);

}  // namespace ingot::compiler
