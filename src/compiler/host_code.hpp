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

/// Whether `pointer` is the host's address of the host code at `index`.
llvm::Value* emit_is_host_code(llvm::IRBuilderBase& builder, llvm::Value* pointer,
                               std::size_t index);

/// What stands for a function's address. It is the same in every kernel, since one may store it for
/// another. Its top bit is set, unlike any address of the host. It is even, since the lowest bit of
/// a pointer to a member function says that it is virtual.
std::uint64_t number_of(const llvm::Function& function);
/// Makes the function keep a number, whatever linking renames it to.
void set_number(llvm::Function& function, std::uint64_t number);
/// Does that to the functions whose addresses the unit takes, in its newly opened code.
void set_numbers(llvm::Module& module, const Unit& unit);

/// The word at `offset` of `holder`, if that is the block or a host variable that is sure to exist.
std::optional<Place> place_in(const llvm::Value& holder, std::uint64_t offset);

/// Replaces an indirect call by a failure that keeps the pointer, for `check_own_code` to look at.
void fail_for_unknown_function(llvm::CallInst& call);

}  // namespace ingot::compiler
