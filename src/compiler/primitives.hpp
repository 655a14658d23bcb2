#pragma once

// Calls of the primitives in kernel IR.

#include <llvm/IR/IRBuilder.h>

#include <ingot/core/errors.hpp>

#include "abi/primitives.hpp"

namespace ingot::compiler {

namespace primitive = abi::primitive;
using abi::Role;

Role role_of(llvm::StringRef name);
Role role_of(const llvm::Value& call);

/// Tells LLVM what it may do with each primitive. Host IR does not say which are convergent, so
/// this comes before any pass that moves code.
void describe_primitives(llvm::Module& module);

/// Ends the block at `at` with a failure, and deletes `at` and what follows it.
void fail_instead(llvm::Instruction& at, FailureKind kind, llvm::Value* message,
                  llvm::Value* index = nullptr, llvm::Value* extent = nullptr);
void fail_instead(llvm::Instruction& at, FailureKind kind, const std::string& message);

/// Before `at`, a failure if `condition` holds.
void fail_if(llvm::Value* condition, llvm::Instruction& at, FailureKind kind,
             const std::string& message);

/// Before `at`, a `CompileError` with this text if simplification leaves the place reachable.
void refuse_if_reached(llvm::Instruction& at, const std::string& message);

/// Replaces `entry(block)` by `ingot_body(context, block)`, in which each `ingot_<name>(...)` calls
/// the target's `<prefix><name>(context, ...)`.
llvm::Function& bind_builtins(llvm::Function& entry, llvm::StringRef prefix);

/// Links a target's built-ins, and inlines everything into their function `driver`, which calls the
/// body. `ingot_setting(i)` stands there for `settings[i]`.
llvm::Function& link_driver(llvm::Module& module, std::string_view builtins, llvm::StringRef driver,
                            llvm::ArrayRef<std::int64_t> settings);

/// On a failure whose message is not a literal until its function is inlined: the type thrown.
inline constexpr const char* thrown_attribute = "ingot.thrown";

}  // namespace ingot::compiler
