#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/EquivalenceClasses.h>

#include "compiler/analysis/origins.hpp"
#include "targets/apple/codegen/export.hpp"

namespace ingot::apple {

enum class Space : std::uint8_t { device, constant, threadgroup, thread };

/// The address spaces of a function's pointers. One whose origin is lost points into device memory.
class Spaces {
 public:
  explicit Spaces(const Export& state);

  /// Empty for a null or undefined pointer.
  [[nodiscard]] llvm::SmallVector<Space, 2> candidates(const llvm::Value* pointer) const;
  /// After `separate_spaces`.
  [[nodiscard]] Space of(const llvm::Value* pointer) const;
  [[nodiscard]] const compiler::Origins& origins() const { return origins_; }

 private:
  compiler::Origins origins_;
};

/// What a pointer is declared to point at.
struct Pointee {
  Space space = Space::device;
  /// What all accesses through the pointer and its relatives use, or else a byte.
  llvm::Type* element = nullptr;
  bool mixed = false;  ///< Accesses are of several types, so each casts.
  bool written = false;

  friend bool operator==(const Pointee&, const Pointee&) = default;
};

/// Gives one `Pointee` to all pointers that are computed from each other.
class Pointees {
 public:
  explicit Pointees(const Export& state);

  [[nodiscard]] Pointee of(const llvm::Value* pointer) const;

 private:
  Pointee& family_of(const llvm::Value* pointer);
  void note_access(const llvm::Instruction& instruction);
  void note_steps(const llvm::GetElementPtrInst& step);

  llvm::EquivalenceClasses<const llvm::Value*> relatives_;
  llvm::DenseMap<const llvm::Value*, Pointee> families_;
};

/// The bytes that an address adds to its base: `constant`, and each index times its scale.
struct Offset {
  std::int64_t constant = 0;
  llvm::SmallVector<std::pair<const llvm::Value*, std::int64_t>, 2> terms;

  static Offset of(const llvm::GetElementPtrInst& step);
};

/// The operand that a load, a store or an atomic reads or writes through; null for the rest.
llvm::Value* address_of(const llvm::Instruction& instruction);
/// The type that it reads or writes.
llvm::Type* accessed_type(const llvm::Instruction& access);
llvm::AtomicOrdering order_of(const llvm::Instruction& access);

}  // namespace ingot::apple
