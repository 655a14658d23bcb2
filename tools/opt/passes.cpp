// The table of passes. It lies here because it names every target, which no layer of src/ may.

#include "passes.hpp"

#include <llvm/IR/DebugInfo.h>

#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/passes/long_double.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "metal/air/builtin.hpp"
#include "metal/kernel/passes.hpp"
#include "subject.hpp"
#include "targets/cpu/codegen/machine_passes.hpp"
#include "targets/cpu/codegen/passes.hpp"
#include "targets/cpu/codegen/vector_maths.hpp"
#include "targets/cpu/codegen/widener.hpp"
#include "targets/cuda/codegen/passes.hpp"

namespace ingot::opt {
namespace {

using namespace llvm;
using namespace compiler;

template <auto pass>
void on_job(Subject& s) {
  pass(s.job);
}

template <auto pass>
void borrowing(Subject& s) {
  attach_host_types(s.job);
  pass(s.job);
}

template <auto pass>
void on_entry(Subject& s) {
  pass(s.entry());
}

template <auto pass>
void on_module(Subject& s) {
  pass(s.module());
}

template <auto pass>
void on_export(Subject& s) {
  pass(s.apple_export());
}

/// The file stands for a unit, and the result is its first kernel.
void extract_kernel(Subject& s) {
  const std::string name = embedded::kernel_prefix + std::to_string(s.request.index);
  if (s.module().getFunction(name) == nullptr) throw CompileError("the file has no @" + name);
  s.job.module = std::make_unique<Module>("kernel", s.module().getContext());
  load_entry(s.job);
}

void fit_pipelines(Subject& s) {
  s.job.result.threadgroup_bytes = place_threadgroup_memory(s.entry());
  Traits traits = s.request.traits;
  if (!shrink_pipelines(s.job, s.request.traits, traits)) return;
  outs() << "; analyse again with " << traits[detail::TargetTrait::threadgroup_bytes] << " bytes\n";
}

void place_from_base(Subject& s) {
  place_threadgroup_memory(s.entry(), [](IRBuilderBase& builder) {
    return emit_call(builder, primitive::threadgroup_base, builder.getPtrTy());
  });
}

LaneModel lanes_of(const Subject& s) { return {.width = s.lanes, .rows = true}; }

void replace_by_vector(Subject& s) {
  StripDebugInfo(s.module());  // As `analyze` has by then.
  try {
    keep_only(s.module(), {&vectorize(s.entry(), lanes_of(s)).function});
  } catch (const CannotVectorize& refusal) {
    throw CompileError("not vectorised, because " + refusal.reason);
  }
}

void resume_after_barriers(Subject& s) {
  SmallVector<CallInst*> points = all_of_kind<CallInst>(s.entry());
  erase_if(points, [](const CallInst* call) {
    return role_of(*call) != Role::barrier && role_of(*call) != Role::simd;
  });
  make_resumable(s.entry(), points);
}

/// They are the functions whose names start with "initialize".
void run_initializers(Subject& s) {
  std::vector<std::string> names;
  for (const Function& function : s.module()) {
    if (function.getName().starts_with("initialize")) names.push_back(function.getName().str());
  }
  for (const GlobalVariable* variable : metal::evaluate_constants(s.module(), names)) {
    outs() << "; no value for " << variable->getName() << '\n';
  }
}

/// Small limits, which a few lines of IR can exceed.
constexpr Unrolling unrolling{
    .for_speed = {100, 1000}, .for_registers = {1000, 2000}, .register_bytes = 256};

constexpr Pass table[] = {
    // While analysing.
    {"load_entry", "compiler/passes/link_units.cpp", extract_kernel},
    {"link_units", "compiler/passes/link_units.cpp", on_job<link_units>},
    {"follow_overrides", "compiler/passes/follow_overrides.cpp",
     [](Subject& s) { follow_overrides(s.module(), s.overridden); }},
    {"mark_table_reads", "compiler/passes/mark_table_reads.cpp", on_entry<mark_table_reads>},
    {"share_containers", "compiler/passes/share_containers.cpp", on_entry<share_containers>},
    {"check_subscripts", "compiler/passes/check_subscripts.cpp", on_entry<check_subscripts>},
    {"define_arithmetic", "compiler/passes/define_behaviour.cpp", on_entry<define_arithmetic>},
    {"check_divisions", "compiler/passes/check_divisions.cpp", on_entry<check_divisions>},
    {"lower_x86", "compiler/passes/lower_x86.cpp", on_entry<lower_x86>},
    {"lower_assembly", "compiler/passes/lower_assembly.cpp",
     [](Subject& s) { lower_assembly(s.entry(), s.request.options.fastmath); }},
    {"strip_host_matter", "compiler/passes/strip_host_matter.cpp", on_entry<strip_host_matter>},
    {"take_static_locals", "compiler/passes/take_static_locals.cpp", on_job<take_static_locals>},
    {"want_initializers", "compiler/passes/take_static_locals.cpp", on_job<want_initializers>},
    {"cut_failures", "compiler/passes/cut_failures.cpp",
     [](Subject& s) { cut_failures(s.entry(), s.request.options.bounds_checks); }},
    {"define_behaviour", "compiler/passes/define_behaviour.cpp", on_entry<define_behaviour>},
    {"define_values", "compiler/passes/define_behaviour.cpp", on_entry<define_values>},
    {"define_the_rest", "compiler/passes/define_behaviour.cpp", on_module<define_the_rest>},
    {"thaw_values", "compiler/passes/define_behaviour.cpp", on_entry<thaw_values>},
    {"canonicalize_libm", "compiler/libm.cpp", on_module<canonicalize_libm>},
    {"describe_primitives", "compiler/primitives.cpp", on_module<describe_primitives>},
    {"lower_dynamic_casts", "compiler/passes/lower_dynamic_casts.cpp", on_job<lower_dynamic_casts>},
    {"route_host_code", "compiler/passes/route_host_code.cpp", on_job<route_host_code>},
    {"choose_threads", "compiler/passes/choose_threads.cpp", on_job<choose_threads>},
    {"inline_calls", "compiler/passes/inline_calls.cpp", on_job<inline_calls>},
    {"name_memory", "compiler/passes/threadgroup_memory.cpp", on_job<name_memory>},
    {"limit_unrolling", "compiler/passes/limit_unrolling.cpp",
     [](Subject& s) { limit_unrolling(s.entry(), 100); }},
    {"fold_pins", "compiler/passes/fold_pins.cpp", on_job<fold_pins>},
    {"want_used_bits", "compiler/passes/want_used_bits.cpp", on_job<want_used_bits>},
    {"fold_long_double", "compiler/passes/fold_long_double.cpp", on_module<fold_long_double>},
    {"cut_doomed_calls", "compiler/passes/cut_doomed_calls.cpp", on_job<cut_doomed_calls>},
    {"resolve_indirect_calls", "compiler/passes/indirect_calls.cpp",
     on_job<resolve_indirect_calls>},
    {"check_own_code", "compiler/passes/check_own_code.cpp", on_job<check_own_code>},
    {"number_functions", "compiler/passes/indirect_calls.cpp", on_job<number_functions>},
    {"define_library_data", "compiler/passes/define_library_data.cpp",
     on_module<define_library_data>},
    {"allocate_variable_arrays", "compiler/passes/allocate_variable_arrays.cpp",
     on_module<allocate_variable_arrays>},
    {"place_heap", "compiler/passes/place_heap.cpp", on_job<place_heap>},
    {"unroll_recursion", "compiler/passes/unroll_recursion.cpp", on_job<unroll_recursion>},
    {"place_stacks", "compiler/passes/unroll_recursion.cpp", on_job<place_stacks>},
    {"allocate_thread_state", "compiler/passes/thread_identity.cpp",
     on_entry<allocate_thread_state>},
    {"name_scratch", "compiler/passes/threadgroup_memory.cpp", on_job<name_scratch>},
    {"lower_prints", "compiler/passes/lower_prints.cpp", on_job<lower_prints>},
    {"borrow_globals", "compiler/passes/borrow_globals.cpp", on_job<borrow_globals>},
    {"validate", "compiler/passes/validate.cpp", on_job<validate>},
    {"append_globals", "compiler/passes/append_globals.cpp", on_job<append_globals>},
    {"attach_host_types", "compiler/passes/attach_host_types.cpp", on_job<attach_host_types>},
    {"guard_borrowed", "compiler/passes/guard_borrowed.cpp", borrowing<guard_borrowed>},
    {"copy_referents", "compiler/passes/copy_referents.cpp", borrowing<copy_referents>},
    {"plan_loan", "compiler/passes/plan_loan.cpp", borrowing<plan_loan>},
    {"share_block_copies", "compiler/passes/share_block_copies.cpp", on_entry<share_block_copies>},
    {"guard_pointers", "compiler/passes/guard_pointers.cpp", on_job<guard_pointers>},
    {"validate_private_memory", "compiler/passes/validate.cpp", on_job<validate_private_memory>},
    {"poll_in_spin_loops", "compiler/passes/spin_loops.cpp", on_job<poll_in_spin_loops>},
    {"number_sites", "compiler/passes/failure_sites.cpp", on_job<number_sites>},
    {"describe_block", "compiler/passes/describe_block.cpp", on_job<describe_block>},
    {"soften_long_double", "compiler/passes/soften_long_double.cpp", on_job<soften_long_double>},
    {"shrink_pipelines", "compiler/passes/shrink_pipelines.cpp", fit_pipelines},

    // While building.
    {"lower_thread_rank", "compiler/passes/thread_identity.cpp",
     [](Subject& s) { lower_thread_rank(s.entry(), s.request.rank); }},
    {"lower_fences", "compiler/passes/lower_fences.cpp", on_entry<lower_fences>},
    {"expand_copies", "compiler/passes/expand_copies.cpp", on_entry<expand_copies>},
    {"expand_short_copies", "compiler/passes/expand_copies.cpp", on_entry<expand_short_copies>},
    {"guard_stray_pointers", "compiler/passes/guard_pointers.cpp",
     [](Subject& s) { guard_stray_pointers(s.entry(), s.analysis(), s.facts()); }},
    {"apply_facts", "compiler/passes/apply_facts.cpp",
     [](Subject& s) { apply_facts(s.entry(), s.analysis(), s.facts()); }},
    {"resolve_convergence", "compiler/passes/resolve_convergence.cpp",
     [](Subject& s) { resolve_convergence(s.entry(), s.facts()); }},
    {"mark_short_loops", "compiler/passes/mark_loops.cpp",
     [](Subject& s) { mark_short_loops(s.entry(), unrolling); }},
    {"mark_small_loops", "compiler/passes/mark_loops.cpp", on_entry<mark_small_loops>},
    {"try_every_thread", "compiler/passes/try_every_thread.cpp",
     [](Subject& s) { try_every_thread(s.entry(), s.facts()); }},
    {"restore_extensions", "compiler/passes/restore_extensions.cpp", on_entry<restore_extensions>},
    {"retire_on_failure", "compiler/passes/failure_sites.cpp",
     [](Subject& s) { retire_on_failure(s.entry(), s.request); }},
    {"hoist_checks", "compiler/passes/hoist_checks.cpp", on_entry<hoist_checks>},
    {"unroll_checked_loops", "compiler/passes/unroll_checked_loops.cpp",
     on_entry<unroll_checked_loops>},
    {"merge_checks", "compiler/passes/merge_checks.cpp", on_entry<merge_checks>},
    {"place_threadgroup_memory", "compiler/passes/threadgroup_memory.cpp", place_from_base},
    {"call_libm", "compiler/libm.cpp", on_module<call_libm>},
    {"expand_wide_integers", "compiler/passes/expand_wide_integers.cpp",
     on_entry<expand_wide_integers>},
    {"bind_builtins", "compiler/primitives.cpp",
     [](Subject& s) { bind_builtins(s.entry(), "target_"); }},
    {"anchor_chains", "compiler/passes/anchor_chains.cpp", on_entry<anchor_chains>},
    {"shorten_blocks", "compiler/passes/shorten_blocks.cpp",
     [](Subject& s) { shorten_blocks(s.entry(), 3); }},
    {"drop_sign_shift_flags", "compiler/passes/drop_sign_shift_flags.cpp",
     on_module<drop_sign_shift_flags>},

    // The CPU.
    {"widen_bfloat", "targets/cpu/codegen/widen_bfloat.cpp", on_entry<widen_bfloat>},
    {"prepare_for_lanes", "targets/cpu/codegen/prepare_for_lanes.cpp",
     [](Subject& s) { prepare_for_lanes(s.entry(), lanes_of(s), s.facts()); }},
    {"vectorize", "targets/cpu/codegen/vectorize.cpp", replace_by_vector},
    {"combine_instructions", "targets/cpu/codegen/combine_instructions.cpp",
     [](Subject& s) { combine_instructions(s.module()); }},
    {"promote_variables", "targets/cpu/codegen/promote_variables.cpp", on_entry<promote_variables>},
    {"call_on_failure", "targets/cpu/codegen/call_on_failure.cpp", on_entry<call_on_failure>},
    {"make_resumable", "targets/cpu/codegen/make_resumable.cpp", resume_after_barriers},
    {"call_vector_maths", "targets/cpu/codegen/vector_maths.cpp",
     [](Subject& s) {
       mark_common_maths(s.entry());
       call_vector_maths(s.entry());
     }},
    {"mark_narrow_loops", "targets/cpu/codegen/mark_narrow_loops.cpp", on_entry<mark_narrow_loops>},
    {"shorten_chains", "targets/cpu/codegen/shorten_chains.cpp", on_entry<shorten_chains>},
    {"inline_vector_maths", "targets/cpu/codegen/inline_vector_maths.cpp",
     on_entry<inline_vector_maths>},
    {"fence_wide_products", "targets/cpu/codegen/fence_wide_products.cpp",
     on_entry<fence_wide_products>},
    {"clear_upper_halves", "targets/cpu/codegen/clear_upper_halves.cpp", clear_upper_halves},
    {"keep_sign_masks", "targets/cpu/codegen/keep_sign_masks.cpp", keep_sign_masks},

    // NVIDIA.
    {"lower_matrices", "targets/cuda/codegen/lower_matrices.cpp",
     [](Subject& s) { lower_matrices(s.entry(), s.architecture); }},
    {"fuse_flushed_exp2", "targets/cuda/codegen/maths.cpp", on_entry<fuse_flushed_exp2>},
    {"merge_atomic_adds", "targets/cuda/codegen/merge_atomic_adds.cpp",
     on_entry<merge_atomic_adds>},
    {"copy_shared_operands", "targets/cuda/codegen/copy_shared_operands.cpp",
     [](Subject& s) { copy_shared_operands(s.entry(), true); }},
    {"use_reciprocal_roots", "targets/cuda/codegen/maths.cpp", on_entry<use_reciprocal_roots>},
    {"pair_sines_and_cosines", "targets/cuda/codegen/maths.cpp", on_entry<pair_sines_and_cosines>},
    {"arrange_failures", "targets/cuda/codegen/arrange_failures.cpp", on_entry<arrange_failures>},
    {"keep_subnormal_sums", "targets/cuda/codegen/keep_subnormal_sums.cpp",
     on_entry<keep_subnormal_sums>},
    {"scope_system_atomics", "targets/cuda/codegen/scope_system_atomics.cpp",
     on_entry<scope_system_atomics>},
    {"share_stacks", "targets/cuda/codegen/share_stacks.cpp",
     [](Subject& s) { share_stacks(s.entry(), 64); }},
    {"move_to_workspace", "targets/cuda/codegen/move_to_workspace.cpp",
     [](Subject& s) { move_to_workspace(s.entry(), s.job.block.size); }},
    {"expand_pointer_masks", "targets/cuda/codegen/expand_pointer_masks.cpp",
     on_entry<expand_pointer_masks>},
    {"link_libdevice", "targets/cuda/codegen/maths.cpp",
     [](Subject& s) { link_libdevice(s.module(), s.request, s.architecture); }},
    {"check_steps_ahead", "targets/cuda/codegen/check_steps_ahead.cpp",
     on_entry<check_steps_ahead>},
    {"join_byte_loads", "targets/cuda/codegen/join_byte_loads.cpp", on_entry<join_byte_loads>},
    {"sink_extensions", "targets/cuda/codegen/sink_extensions.cpp", on_entry<sink_extensions>},

    // Apple's export.
    {"separate_spaces", "targets/apple/codegen/spaces.cpp", on_export<apple::separate_spaces>},
    {"lower_atomics", "targets/apple/codegen/lower_atomics.cpp", on_export<apple::lower_atomics>},
    {"expand_operations", "targets/apple/codegen/expand_operations.cpp",
     on_entry<apple::expand_operations>},
    {"split_wide_integers", "targets/apple/codegen/split_wide_integers.cpp",
     on_export<apple::split_wide_integers>},
    {"bind_arguments", "targets/apple/codegen/bindings.cpp", on_export<apple::bind_arguments>},

    // Kernels from Metal.
    {"erase_address_spaces", "metal/kernel/erase_address_spaces.cpp",
     on_module<metal::erase_address_spaces>},
    {"define_constants", "metal/kernel/constants.cpp",
     [](Subject& s) { metal::define_constants(s.module(), s.constants, s.constant_values); }},
    {"lower_builtins", "metal/air/builtin.cpp", on_module<metal::lower_builtins>},
    {"narrow_matrices", "metal/air/matrices.cpp", on_module<metal::narrow_matrices>},
    {"tame_arithmetic", "metal/kernel/tame_arithmetic.cpp", on_entry<metal::tame_arithmetic>},
    {"evaluate_constants", "metal/kernel/constants.cpp", run_initializers},
};

}  // namespace

ArrayRef<Pass> passes() { return table; }

}  // namespace ingot::opt
