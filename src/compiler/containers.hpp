#pragma once

// Where the containers of libstdc++ and of Eigen keep their extents.

#include <llvm/IR/InstrTypes.h>

namespace ingot::compiler {

/// An index, and what it must stay below.
struct Bound {
  llvm::Value* index;
  llvm::Value* extent;
  bool includes_end = false;  ///< A string has a zero there.
};

/// The size of an element type of Eigen's, as the demangler writes it; or 0 if it is not known.
std::int64_t eigen_scalar_bytes(llvm::StringRef type);

/// A quick test of a function's symbol, which all that `emit_bounds` knows pass.
bool may_be_a_subscript(llvm::StringRef symbol);

/// Computes before `call` what it needs of its container, if it reaches an element unchecked.
llvm::SmallVector<Bound, 2> emit_bounds(llvm::CallBase& call);

}  // namespace ingot::compiler
