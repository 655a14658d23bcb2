#pragma once

#include <llvm/IR/DerivedTypes.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace ingot::compiler {

/// Replaces some types wherever they occur, inside others too. A subclass says which, and makes
/// the constants that LLVM cannot.
class Retyper : public llvm::ValueMapTypeRemapper, public llvm::ValueMaterializer {
 public:
  Retyper() = default;
  Retyper(const Retyper&) = delete;
  Retyper& operator=(const Retyper&) = delete;
  ~Retyper() override = default;

  llvm::Type* remapType(llvm::Type* type) final;

 protected:
  /// What stands for a type without parts.
  virtual llvm::Type* replacement(llvm::Type& type) = 0;

  llvm::Constant* retype(const llvm::Constant& constant);
  void retype(llvm::Function& function);

  /// The globals that stand for others.
  llvm::ValueToValueMapTy& copies() { return copies_; }

 private:
  llvm::ValueToValueMapTy copies_;
  llvm::DenseMap<llvm::Type*, llvm::Type*> types_;
};

}  // namespace ingot::compiler
