#pragma once

// The target-neutral passes, one to a file. analyze.cpp and build.cpp give their order.

#include <llvm/IR/IRBuilder.h>

#include "compiler/job.hpp"

namespace llvm {
class Loop;
}

namespace ingot::compiler {

struct OverriddenSymbol;

// While analysing.

/// Loads the entry point and what it reaches in its own file.
void load_entry(Job& job);
/// Adds the pinned functions, and what other files and the support library define.
void link_units(Job& job);
/// In the newly opened code of a unit, replaces each definition that the dynamic linker has
/// overridden: by a declaration, which then links to the override, or by a refusal.
void follow_overrides(llvm::Module& module, llvm::ArrayRef<OverriddenSymbol> symbols);
/// Passes through `ingot_own_table` each pointer to a virtual table that the function reads
/// through. Needs: the code as Clang wrote it.
void mark_table_reads(llvm::Function& function);
/// Gives each use of a virtual table, and each call through a pointer, a branch for each piece of
/// host code that may be meant. Needs: units linked.
void route_host_code(Job& job);
/// Drops the marks and the branches of those two where the pointer is the kernel's own. Returns
/// whether it changed anything.
bool fold_own_code(llvm::Module& module);
/// Turns the other marks into checks, and notes whether the kernel wants host code.
void check_own_code(Job& job);
/// Reads the host's addresses from the end of the block. Needs: recursion unrolled.
void place_host_code(Job& job);
/// Needs: units linked, and `Job::host_code`.
void lower_dynamic_casts(Job& job);
/// Makes the subscripts of standard containers, and of Eigen's, fail as those of a `View` do.
/// Needs: the code as Clang wrote it.
void check_subscripts(llvm::Function& function);
void share_containers(llvm::Function& function);
void strip_host_matter(llvm::Function& function);
/// Replaces the initialisers of static locals by failures. Returns whether there were any. Needs:
/// other files linked, and the support library not yet.
bool take_static_locals(Job& job);
/// Lists those that a launch is to run on the host. Needs: callees inlined.
void want_initializers(Job& job);
void lower_x86(llvm::Function& function);
/// Needs: the host's attributes, which say whether its file has fast math.
void lower_assembly(llvm::Function& function, bool fast_math);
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
/// Answers `ingot_choose_threads`, and notes the answer for the launch. Needs: units linked.
void choose_threads(Job& job);
void inline_calls(Job& job);
/// Turns the markers of threadgroup memory in the entry point into declarations.
void name_memory(Job& job);
void name_scratch(Job& job);
/// Returns whether it changed anything.
bool fold_pins(Job& job);
void want_used_bits(Job& job);
/// Returns whether it changed anything.
bool cut_doomed_calls(Job& job);
/// Makes indirect calls direct, or asks for the function pointers to be pinned. Returns whether
/// there were any.
bool resolve_indirect_calls(Job& job);
void number_functions(Job& job);

void define_library_data(llvm::Module& module);
void allocate_variable_arrays(llvm::Module& module);
void place_heap(Job& job);
void unroll_recursion(Job& job);
/// Needs: the loops that may wait polled.
void place_stacks(Job& job);
void allocate_thread_state(llvm::Function& entry);
void lower_prints(Job& job);
void validate(Job& job);
/// Makes each global variable that the kernel writes a reference in the block.
void borrow_globals(Job& job);
void append_globals(Job& job);
/// From here on, `Origins` knows the types of what the block leads to. Needs: globals appended.
/// Returns whether it leads to anything that can be borrowed.
bool attach_host_types(Job& job);
void guard_borrowed(Job& job);
/// Returns whether it changed anything.
bool copy_referents(Job& job);
/// Needs: the block described.
void plan_loan(Job& job);
/// Returns whether it changed anything.
bool share_block_copies(llvm::Function& entry);
void validate_private_memory(Job& job);
void number_sites(Job& job);
void describe_block(Job& job);
/// Returns whether it changed anything.
bool guard_pointers(Job& job);
void poll_in_spin_loops(Job& job);
/// On a threadgroup array of a pipeline: the bytes of one stage.
inline constexpr const char* stage_metadata = "ingot.stage";

/// If the kernel that `job` has analysed needs more threadgroup memory than the target has, and its
/// pipelines can give some up, lowers `traits` and returns true: analyse it again with those.
bool shrink_pipelines(const Job& job, const Traits& target, Traits& traits);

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
void expand_copies(llvm::Function& function);
/// The same, for a target on which one thread moves a block faster than it moves its words.
void expand_short_copies(llvm::Function& function);
void guard_stray_pointers(llvm::Function& entry, const Analysis& analysis, const Facts& facts);
void apply_facts(llvm::Function& entry, const Analysis& analysis, const Facts& facts);
/// The thread's position in the grid, or its index in a `parallel_for` of that rank.
llvm::Value* emit_position(llvm::IRBuilderBase& builder, int rank, int axis);
void lower_thread_rank(llvm::Function& entry, int rank);
void resolve_convergence(llvm::Function& entry, const Facts& facts);
/// Decides the branches that depend only on a thread's place in its group, and that go the same way
/// for every thread. Returns whether there were any.
bool try_every_thread(llvm::Function& entry, const abi::Facts& facts);
/// Undoes the shifts into which LLVM turns the extension of an `int` index. Comes after optimising.
void restore_extensions(llvm::Function& function);
/// Returns the sites that can still fail.
std::vector<std::uint32_t> retire_on_failure(llvm::Function& entry, const Request& request);

// These three leave a second copy of some code, which a thread runs if it may fail. They need one
// thread's code, optimised.

/// Tests the range of an index once, before its loops. Then optimises what it has changed.
/// Returns how many checks it has hoisted.
std::size_t hoist_checks(llvm::Function& function);
/// Unrolls inner loops, and tests the checks that they still have once for several trips. Returns
/// how many loops it has added.
std::size_t unroll_checked_loops(llvm::Function& function);
/// Tests checks that follow each other together. Returns how many.
std::size_t merge_checks(llvm::Function& function);

/// Lays out threadgroup memory from `base`, if that is given. Returns the static bytes.
std::uint64_t place_threadgroup_memory(
    llvm::Function& entry, llvm::function_ref<llvm::Value*(llvm::IRBuilderBase&)> base = {});

/// How far a target unrolls loops with a constant trip count, beyond what LLVM would.
struct Unrolling {
  /// The most instructions in an unrolled loop, and in the function before.
  struct Limits {
    std::size_t loop = 0;
    std::size_t function = 0;
  };
  Limits for_speed;
  /// For a loop that steps through a private array of up to `register_bytes`. An array that is
  /// indexed at run time lives in memory, which costs far more than long code.
  Limits for_registers;
  std::uint64_t register_bytes;
};

/// Overrules requests to unroll loops in a kernel with shuffles that would grow beyond this length.
void limit_unrolling(llvm::Function& entry, std::uint64_t most_instructions);
/// Asks for such loops to be unrolled. Returns whether there were any.
bool mark_short_loops(llvm::Function& function, const Unrolling& unrolling);
/// In instructions. A call of libm stands for the code that will be inlined.
std::size_t size_of(const llvm::Loop& loop);
/// Asks for small inner loops to be unrolled a few times.
void mark_small_loops(llvm::Function& function);

/// Whether `expand_wide_integers` rewrites this instruction, or its elements.
bool needs_wide_expansion(const llvm::Instruction& instruction);

/// Needs: no such instruction on vectors.
void expand_wide_integers(llvm::Function& function);

/// Adds uses that keep InstCombine from moving long chains of instructions, and returns them.
llvm::SmallVector<llvm::WeakVH> anchor_chains(llvm::Function& function);

void shorten_blocks(llvm::Function& function, unsigned most_instructions);

void drop_sign_shift_flags(llvm::Module& module);

}  // namespace ingot::compiler
