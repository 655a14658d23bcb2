#pragma once

#include <llvm/IR/IRBuilder.h>

#include <vector>

namespace ingot::compiler {

/// Collects pieces of a function's code, and turns those that differ only in their operands into
/// calls of one function. The vector form of an access or a check is ten to a hundred instructions,
/// and a long kernel has few kinds of them.
class SharedCode {
 public:
  SharedCode() = default;
  SharedCode(const SharedCode&) = delete;
  SharedCode& operator=(const SharedCode&) = delete;
  ~SharedCode();

  /// Runs `emit` with `builder` in a new piece. That may use any value at hand, and gives back only
  /// its result, which is null if it has none. A piece inside another is part of it.
  llvm::Value* add(llvm::IRBuilderBase& builder, llvm::function_ref<llvm::Value*()> emit);
  /// Puts the calls in. The function is not valid before this.
  void finish();

  struct Piece {
    llvm::Function* code;
    llvm::Instruction* place;  ///< A `freeze`, whose operand becomes the call.
  };

 private:
  std::vector<Piece> pieces_;
  bool open_ = false;
};

}  // namespace ingot::compiler
