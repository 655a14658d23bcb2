#pragma once

#include <llvm/IR/Module.h>

#include <string>

namespace llvm {
class TargetMachine;
}

namespace ingot::compiler {

/// Gives `work` a context, a stack and a floating-point environment of its own. Turns LLVM's
/// errors, fatal ones too, into `CompileError`s that name the kernel.
void with_llvm(const std::string& kernel, llvm::function_ref<void(llvm::LLVMContext&)> work);

/// Sets one of LLVM's options, once. They are private to libingot, which has its own copy of LLVM.
void set_option(const char* name, const char* value);

/// Runs the code generator: assembly, or an object file.
std::string emit_code(llvm::Module& module, llvm::TargetMachine& machine, bool assembly);

/// `name` in letters, digits and underscores, for use as a symbol.
std::string symbol_for(const std::string& name);

}  // namespace ingot::compiler
