#pragma once

// NVIDIA's passes, one to a file. generate.cpp gives their order.

#include <llvm/IR/IRBuilder.h>

#include "compiler/compiler.hpp"

namespace ingot::compiler {

/// Turns the matrix primitives into instructions.
void lower_matrices(llvm::Function& function, int generation);
/// Whether an instruction that it made for one of these primitives is still there.
bool has_lowered(llvm::Function& function, llvm::ArrayRef<llvm::StringRef> primitives);

/// `slot` is where in the block the launch describes them.
void share_stacks(llvm::Function& entry, std::uint32_t slot);

/// Of one thread's variables.
std::uint64_t local_bytes(llvm::Module& module);
/// Returns the bytes of each thread's share, or 0 if the kernel needs no workspace.
/// Needs: the kernel's own optimisation done.
std::uint64_t move_to_workspace(llvm::Function& entry, std::uint64_t block_size);

/// Comes before any pass that infers address spaces.
void expand_pointer_masks(llvm::Function& function);

/// Needs: failures that return, and checks merged.
void arrange_failures(llvm::Function& function);
/// Needs: loops unrolled, and the loads of what nobody writes marked.
void join_byte_loads(llvm::Function& function);
/// Needs: failures not yet inlined. Comes after the passes that merge equal instructions.
void sink_extensions(llvm::Function& function);
/// Needs: the driver linked, its steps unrolled, and failures not yet inlined.
void check_steps_ahead(llvm::Function& kernel);

/// Gives read-modify-writes of system scope that scope in PTX too.
void scope_system_atomics(llvm::Function& entry);

/// Needs: matrices lowered. `hoisted` says that loop-invariant code has left its loops.
void copy_shared_operands(llvm::Function& function, bool hoisted);

/// Whether the hardware's atomic addition of this `float` gives the rounded sum, whatever it is
/// added to.
llvm::Value* adds_exactly(llvm::IRBuilderBase& builder, llvm::Value* term);

/// Needs: atomic additions relaxed, with their order in fences.
void keep_subnormal_sums(llvm::Function& kernel);

/// Needs: Hopper or newer, and PTX 8.1. Comes before LLVM merges the ends of branches, and so of
/// runs.
void merge_atomic_adds(llvm::Function& kernel);

/// Defines the module's libm functions from NVIDIA's libdevice.
void link_libdevice(llvm::Module& module, const Request& request, int generation);

/// Makes a sine and a cosine of the same angle one call, which reduces the angle once.
/// Needs: libm called.
void pair_sines_and_cosines(llvm::Function& function);

/// Where fast math allows, turns a division by a square root into one special function, not two.
void use_reciprocal_roots(llvm::Function& function);

/// Makes `x < -126 ? 0 : exp2(x)` the one instruction that it is. libdevice's `exp2f` adds three
/// more, for the results that are not normal.
void fuse_flushed_exp2(llvm::Function& function);

}  // namespace ingot::compiler
