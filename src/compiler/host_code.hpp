#pragma once

// The host's data holds addresses of the host's code: pointers to functions and to virtual tables.
// A kernel never follows one. It compares it with each of `Request::host_code`, whose addresses the
// launch leaves in the block, and goes on with its own copy of that function or table.

#include <llvm/IR/IRBuilder.h>

#include "compiler/job.hpp"

namespace ingot::compiler {

/// On the functions of a table that is host code.
inline constexpr const char* in_host_table = "ingot-in-host-table";

inline constexpr const char* unknown_function_message =
    "it calls or compares a pointer to a function that is not embedded in this kernel; pass the "
    "pointer as an argument, from a file that is compiled with Ingot's plugin";

/// A place in a virtual table that objects point at.
struct AddressPoint {
  llvm::GlobalVariable* table;
  std::uint64_t offset;

  [[nodiscard]] llvm::Constant* address() const;
  /// The word that lies this many bytes on, or null if the table has none there.
  [[nodiscard]] llvm::Constant* word(std::int64_t bytes) const;
};

/// Whether it is a virtual table, perhaps one for use during construction.
bool is_virtual_table(const llvm::Value& value);

/// The tables among the host code, each with its index there.
llvm::SmallVector<std::pair<std::size_t, AddressPoint>> host_tables(const Job& job);

llvm::Value* emit_own_table(llvm::IRBuilderBase& builder, llvm::Value* pointer);

/// Puts an instruction in a block of its own, which a thread passes by if a pointer is host code.
class Detours {
 public:
  Detours(llvm::Instruction& original, llvm::Value* pointer);

  /// For the host code at `index`, what `emit` gives takes the place of the instruction's value.
  void add(std::size_t index, llvm::function_ref<llvm::Value*(llvm::IRBuilderBase&)> emit);

 private:
  llvm::Instruction& original_;
  llvm::Value* pointer_;
  llvm::BasicBlock* join_ = nullptr;
  llvm::PHINode* result_ = nullptr;
};

/// Notes that `function` is the host code at `index`, for `emit_own_function`.
void note_host_function(llvm::Function& function, std::size_t index);
/// The kernel's own function if `pointer` is the host's address of one that it still has.
/// Otherwise `pointer`.
llvm::Value* emit_own_function(llvm::IRBuilderBase& builder, llvm::Value* pointer);

/// Replaces an indirect call by a failure that keeps the pointer, for `check_own_code` to look at.
void fail_for_unknown_function(llvm::CallInst& call);

}  // namespace ingot::compiler
