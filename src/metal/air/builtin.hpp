#pragma once

// Replaces the calls of AIR's built-ins, whose names are "air.<operation>.<types>".

#include <llvm/IR/IRBuilder.h>

namespace ingot::metal {

/// Thrown for a built-in that Ingot lacks, or that is called with other types than expected.
struct UnknownBuiltin {};

/// One call, and a builder that stands before it.
class Builtin : public llvm::IRBuilder<> {
 public:
  /// `library` is the bitcode of the folder `builtins`.
  Builtin(llvm::CallInst& call, const llvm::Module& library);

  /// Without "air." and "fast_".
  [[nodiscard]] llvm::StringRef operation() const { return words_.front(); }
  /// A part of the name, of which the operation is the first; empty past the last.
  [[nodiscard]] llvm::StringRef word(unsigned i) const {
    return i < words_.size() ? words_[i] : "";
  }
  [[nodiscard]] bool has_word(llvm::StringRef word) const { return is_contained(words_, word); }
  [[nodiscard]] llvm::Type* type() const { return call_.getType(); }
  [[nodiscard]] unsigned argument_count() const { return call_.arg_size(); }
  [[nodiscard]] llvm::Value* argument(unsigned i) const;

  /// The library's "air_<name>", declared in the call's module; or null.
  [[nodiscard]] llvm::Function* find(const llvm::Twine& name) const;
  llvm::Value* call_library(const llvm::Twine& name, llvm::ArrayRef<llvm::Value*> arguments = {});
  /// Widens or narrows an integer or a floating-point number.
  llvm::Value* resize(llvm::Value* value, llvm::Type* to);

 private:
  llvm::CallInst& call_;
  const llvm::Module& library_;
  llvm::SmallVector<llvm::StringRef> words_;
};

// Each returns the call's result, or any value if it has none.
llvm::Value* lower_atomic(Builtin& builtin);
llvm::Value* lower_elementwise(Builtin& builtin);
llvm::Value* lower_matrix(Builtin& builtin);

/// Leaves, of each SIMD-group matrix, only the two elements that a lane holds.
void narrow_matrices(llvm::Module& module);

/// Needs: one address space. Leaves: calls of the library, which is not yet linked.
void lower_builtins(llvm::Module& module);

}  // namespace ingot::metal
