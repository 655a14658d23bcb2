#pragma once

// Passes over X86 instructions, which work round faults of LLVM's own. They know instructions by
// name, since X86's opcodes are in no installed header.

#include <llvm/CodeGen/MachineFunction.h>

namespace ingot::compiler {

void clear_upper_halves(llvm::MachineFunction& function);
void keep_sign_masks(llvm::MachineFunction& function);

/// Makes them part of all X86 code generation from now on. Call it once.
void add_machine_passes();

}  // namespace ingot::compiler
