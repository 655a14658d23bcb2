#pragma once

#include <llvm/ADT/SmallPtrSet.h>

#include <optional>
#include <string>

#include "targets/apple/codegen/spaces.hpp"

namespace llvm {
class MemIntrinsic;
}

namespace ingot::apple {

/// An expression, and how tightly it binds.
struct Text {
  enum class Level : std::uint8_t { primary, unary, product, sum, loose };

  std::string code;
  Level level = Level::primary;

  /// In parentheses, if it binds more loosely than `most`.
  [[nodiscard]] std::string within(Level most) const {
    return level > most ? "(" + code + ")" : code;
  }
};

/// The bits of the type that holds a number.
unsigned room_for(const llvm::Type* type);
/// For a number. An integer is unsigned, and one of an odd width has zeros above it.
std::string type_name(const llvm::Type* type);
/// The same, for memory: a type that may alias any other.
std::string element_name(const llvm::Type* type);
std::string float_literal(float value);
std::optional<std::uint32_t> dynamic_slot_of(const llvm::GlobalVariable& array);

/// Spells a function's values in Metal. expressions.cpp has the arithmetic, memory_accesses.cpp the
/// pointers, and library_calls.cpp what <metal_stdlib> does.
class Expressions {
 public:
  explicit Expressions(const Export& state);

  [[nodiscard]] const Pointees& pointees() const { return pointees_; }
  [[nodiscard]] std::string type_of(const llvm::Value* value) const;
  void set_name(const llvm::Value* value, std::string name) { names_[value] = std::move(name); }
  const std::string& name_of(const llvm::Value* value);

  /// Whether it is written out where it is used, and so is no statement.
  [[nodiscard]] bool is_inlined(const llvm::Value* value) const { return inlined_.contains(value); }
  /// A literal, a name, or an inlined instruction.
  Text text(const llvm::Value* value);
  Text negation(const llvm::Value* condition);
  /// What the instruction does.
  Text compute(const llvm::Instruction& instruction);

 private:
  [[nodiscard]] bool needs_coherence() const;
  void choose_inlined(const llvm::BasicBlock& block);
  [[nodiscard]] std::string pointer_type(const Pointee& pointee, const std::string& element) const;
  Text signed_text(const llvm::Value* value);
  Text binary(const llvm::BinaryOperator& operation);
  Text comparison(const llvm::CmpInst& test, llvm::CmpInst::Predicate predicate);
  Text conversion(const llvm::CastInst& cast);
  Text selection(const llvm::SelectInst& choice);
  Text address_number(const llvm::Value* pointer);
  Text index(const llvm::GetElementPtrInst& step);
  Text pointer_to(const llvm::Value* pointer, const std::string& element);
  Text accessed(const llvm::Instruction& access);
  Text copy_loop(const llvm::MemIntrinsic& operation);

  Text call(const llvm::CallInst& call);
  std::optional<Text> primitive(const llvm::CallInst& call);
  std::optional<Text> maths(const llvm::CallInst& call);
  Text shuffle(const llvm::CallInst& call);
  Text atomic(const llvm::Instruction& access);
  [[nodiscard]] Text fence(const llvm::FenceInst& fence) const;
  [[nodiscard]] Text refuse(const llvm::Instruction& at, llvm::StringRef what) const;

  const Export& state_;
  Pointees pointees_;
  bool coherent_;  ///< Groups synchronise with each other through device memory.
  llvm::SmallPtrSet<const llvm::Value*, 32> inlined_;
  llvm::DenseMap<const llvm::Value*, std::string> names_;
  unsigned named_ = 0;
};

/// `name(arguments)`, which is also how a number is converted.
Text applied(const std::string& name, llvm::ArrayRef<Text> arguments);
Text infix(const Text& left, llvm::StringRef symbol, const Text& right);
Text prefix(llvm::StringRef symbol, const Text& operand);
Text integer_literal(std::uint64_t value, const llvm::Type* type);

}  // namespace ingot::apple
