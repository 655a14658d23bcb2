#pragma once

// Small things that many passes need.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <optional>
#include <string>

namespace ingot::compiler {

/// The direct calls of the function called `name`, if the module has it.
llvm::SmallVector<llvm::CallInst*> calls_to(const llvm::Module& module, llvm::StringRef name);

/// The name of the function that `value` calls directly, or an empty one.
llvm::StringRef callee_name(const llvm::Value& value);

/// Every instruction of one class, as a list that outlives changes to the function.
template <class T>
llvm::SmallVector<T*> all_of_kind(llvm::Function& function) {
  llvm::SmallVector<T*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* match = llvm::dyn_cast<T>(&instruction)) found.push_back(match);
  }
  return found;
}

void replace(llvm::Instruction& old, llvm::Value* value);

/// Calls a function by name, declaring it if need be.
llvm::CallInst* emit_call(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::Type* result,
                          llvm::ArrayRef<llvm::Value*> arguments = {});

llvm::AllocaInst* emit_alloca(llvm::Function& function, llvm::Type* type);

/// The text of a pointer to a constant C string.
std::optional<std::string> literal_of(const llvm::Value* value);

std::optional<std::uint64_t> constant_argument(const llvm::CallBase& call, unsigned index);

/// The offset of `pointer` from `base`, if that is a constant.
std::optional<std::uint64_t> offset_from(const llvm::Value* pointer, const llvm::Value* base,
                                         const llvm::DataLayout& layout);

/// Replaces a global that `function` uses by a value that its entry block computes.
void replace_global(llvm::GlobalVariable& global, llvm::Function& function,
                    llvm::function_ref<llvm::Value*(llvm::IRBuilderBase&)> address);

/// Deletes whatever `roots` do not reach, and makes the rest internal.
void keep_only(llvm::Module& module, llvm::ArrayRef<llvm::GlobalValue*> roots);

/// Inlines calls in `function` until none is left whose callee is defined and not `noinline`.
void flatten(llvm::Function& function);

/// The instructions whose values are needed at the start of any of `blocks`, for each of those.
llvm::SmallVector<std::pair<llvm::Instruction*, llvm::SmallVector<llvm::BasicBlock*>>> live_into(
    llvm::Function& function, llvm::ArrayRef<llvm::BasicBlock*> blocks);

std::string to_text(const llvm::Module& module);

/// Gives each use of `value` outside its block whichever reaches it: `value`, or one of the copies
/// that other blocks define.
void use_copies(llvm::Instruction& value,
                llvm::ArrayRef<std::pair<llvm::BasicBlock*, llvm::Value*>> copies);

}  // namespace ingot::compiler
