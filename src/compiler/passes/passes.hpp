#pragma once

// The target-neutral passes, one to a file. analyze.cpp and build.cpp give their order.

#include <llvm/IR/IRBuilder.h>

#include "compiler/job.hpp"

namespace ingot::compiler {

// While analysing.

/// Loads the entry point and what it reaches in its own file.
void load_entry(Job& job);
/// Adds the pinned functions, and what other files and the support library define.
void link_units(Job& job);
void strip_host_matter(llvm::Function& function);
void cut_failures(llvm::Function& function, bool bounds_checks);
void define_arithmetic(llvm::Function& function);
/// Leaves the optimiser no undefined behaviour to draw conclusions from. It marks the function, and
/// the next two act only on one that is marked.
void define_behaviour(llvm::Function& function);
/// Needs: variables just promoted.
void define_values(llvm::Function& function);
/// Needs: callees inlined.
void define_the_rest(llvm::Module& module);
/// Removes the freezes that proved needless, since they hide where a value comes from.
void thaw_values(llvm::Function& entry);
inline constexpr const char* unreachable_message =
    "it reached a place that it must not: the end of a function that should return a value, "
    "__builtin_unreachable(), or an assumption that is false";
void check_divisions(llvm::Function& function);
void inline_calls(Job& job);
/// Turns the markers of threadgroup memory in the entry point into declarations.
void name_memory(Job& job);
void name_scratch(Job& job);
/// Returns whether it changed anything.
bool fold_pins(Job& job);
/// Returns whether it changed anything.
bool cut_doomed_calls(Job& job);
/// Makes indirect calls direct, or asks for the function pointers to be pinned. Returns whether
/// there were any.
bool resolve_indirect_calls(Job& job);
void number_functions(Job& job);

void unroll_recursion(Job& job);
void allocate_thread_state(llvm::Function& entry);
void lower_prints(Job& job);
void validate(Job& job);
void append_globals(Job& job);
/// Returns whether it changed anything.
bool share_block_copies(llvm::Function& entry);
void validate_private_memory(Job& job);
void number_sites(Job& job);
void describe_block(Job& job);
/// Returns whether it changed anything.
bool guard_pointers(Job& job);
void poll_in_spin_loops(Job& job);

/// The argument block or host variable that holds a pinned function pointer, if still in use.
llvm::Value* holder_of(const PinnedFunction& pin, const Job& job);
/// Why `call` has no device form, and the way out; empty if it has one.
std::string objection_to(const llvm::CallBase& call);

// While building.

/// The names of LLVM's synchronisation scopes, as the NVPTX back end has them.
inline constexpr const char* threadgroup_scope = "block";
inline constexpr const char* device_scope = "device";

void lower_fences(llvm::Function& entry);
/// Replaces an atomic access by a plain one, or deletes a fence.
void make_plain(llvm::Instruction& atomic);
void guard_stray_pointers(llvm::Function& entry, const Analysis& analysis, const Facts& facts);
void apply_facts(llvm::Function& entry, const Analysis& analysis, const Facts& facts);
/// The thread's position in the grid, or its index in a `parallel_for` of that rank.
llvm::Value* emit_position(llvm::IRBuilderBase& builder, int rank, int axis);
void lower_thread_rank(llvm::Function& entry, int rank);
void resolve_convergence(llvm::Function& entry, const Facts& facts);
/// Returns the sites that can still fail.
std::vector<std::uint32_t> retire_on_failure(llvm::Function& entry, const Request& request);
/// Lays out threadgroup memory from `base`, if that is given. Returns the static bytes.
std::uint64_t place_threadgroup_memory(
    llvm::Function& entry, llvm::function_ref<llvm::Value*(llvm::IRBuilderBase&)> base = {});

}  // namespace ingot::compiler
