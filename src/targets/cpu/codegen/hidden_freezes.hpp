#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>

namespace ingot::compiler {

/// Each time a pass looks at the `freeze`, LLVM searches every branch above it for
/// proof that it is needless. The vectoriser makes one for each check. So in a long function those
/// pose as calls, for as long as this object lives.
class HiddenFreezes {
 public:
  explicit HiddenFreezes(llvm::Module& module);
  HiddenFreezes(const HiddenFreezes&) = delete;
  HiddenFreezes& operator=(const HiddenFreezes&) = delete;
  ~HiddenFreezes();

 private:
  llvm::SmallSetVector<llvm::Function*, 4> stand_ins_;
};

}  // namespace ingot::compiler
