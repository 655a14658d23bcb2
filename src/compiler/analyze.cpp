// From a file's embedded code to one validated function.

#include <llvm/IR/DebugInfo.h>

#include <ingot/detail/kernel/primitives.hpp>

#include "compiler/analysis/faults.hpp"
#include "compiler/analysis/interchange.hpp"
#include "compiler/bitcode.hpp"
#include "compiler/generator.hpp"
#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/optimize.hpp"
#include "compiler/passes/long_double.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/session.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Each round inlines what the one before uncovered, so this limits chains of function pointers.
constexpr int most_rounds = 64;
/// The instructions of a kernel whose SIMD-groups are vectors that compile in about two seconds.
constexpr std::uint64_t longest_in_vectors = 40'000;

void want_specialized_data(Job& job) {
  if (!job.request.data.empty() || !job.request.pins_data) return;
  for (const Field& field : job.block.fields) {
    if (field.kind == FieldKind::specialized) {
      job.result.wanted_data.push_back({field.offset, field.size});
    }
  }
}

void mark_block(Function& entry) {
  entry.getArg(0)->addAttr(Attribute::NoAlias);
  entry.getArg(0)->addAttr(Attribute::getWithAlignment(entry.getContext(), Align(16)));
}

bool has_calls_to_inline(Job& job, const SmallPtrSetImpl<Function*>& recursive) {
  return any_of(all_of_kind<CallInst>(*job.entry), [&](const CallInst* call) {
    Function* callee = call->getCalledFunction();
    return callee != nullptr && !callee->isDeclaration() && !recursive.contains(callee);
  });
}

/// What `__builtin_constant_p` has not found constant by now is not. Returns whether any was asked.
bool answer_constant_queries(Module& module) {
  const bool asked = any_of(module, [](const Function& function) {
    return !function.use_empty() && (function.getIntrinsicID() == Intrinsic::is_constant ||
                                     function.getIntrinsicID() == Intrinsic::objectsize);
  });
  if (asked) run_passes(module, "lower-constant-intrinsics");
  return asked;
}

/// Nothing lies in the heap of a kernel that never allocates. Returns whether that was asked.
bool rule_out_heap(Module& module) {
  if (!calls_to(module, primitive::heap_allocate).empty()) return false;
  const SmallVector<CallInst*> tests = calls_to(module, primitive::in_heap);
  for (CallInst* call : tests) replace(*call, ConstantInt::getFalse(module.getContext()));
  return !tests.empty();
}

/// Eigen's code for a small matrix is a hundred times what it needs, behind sizes that it keeps in
/// memory. These passes remove that in a quarter of the time that those on loops would take.
void shed_dead_code(Function& entry) {
  constexpr unsigned longest_left_alone = 10'000;
  for (unsigned size = entry.getInstructionCount(); size > longest_left_alone;) {
    run_passes(*entry.getParent(), "sroa,early-cse,sccp,simplifycfg");
    const unsigned before = std::exchange(size, entry.getInstructionCount());
    if (size > before / 4 * 3) return;
  }
}

/// Inlines and simplifies until only recursion is left, or a function pointer must be pinned.
void flatten_kernel(Job& job) {
  for (int round = 0; round < most_rounds; ++round) {
    inline_calls(job);
    SmallPtrSet<Function*, 4> staying;
    for (const CallInst* call : all_of_kind<CallInst>(*job.entry)) {
      staying.insert(call->getCalledFunction());
    }
    name_memory(job);
    fold_pins(job);
    define_the_rest(*job.module);
    if (round == 0 && Traits(job.request.traits)[detail::TargetTrait::vector_bytes] != 0) {
      limit_unrolling(*job.entry, longest_in_vectors);
    }
    if (job.result.chosen_threads == 0) shed_dead_code(*job.entry);  // Tiles shrink as they inline.
    do {
      simplify(*job.module);
    } while (fold_pins(job) || fold_own_code(*job.module) || answer_constant_queries(*job.module) ||
             call_intrinsics(*job.module) || fold_long_double(*job.module) ||
             cut_doomed_calls(job));
    job.drop_unused();
    if (has_calls_to_inline(job, staying) || rule_out_heap(*job.module)) continue;
    if (!resolve_indirect_calls(job) || !job.result.complete()) return;
  }
  throw CompileError("cannot compile kernel '" + job.request.name +
                     "': its function pointers lead to more than " + std::to_string(most_rounds) +
                     " levels of calls. Call the functions directly.");
}

void settle(Job& job) {
  do {
    thaw_values(*job.entry);
    simplify(*job.module);
  } while (share_block_copies(*job.entry) || fold_pins(job));
}

void relax_floating_point(Module& module) {
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      if (isa<FPMathOperator>(instruction)) instruction.setFast(true);
    }
  }
}

/// A `double` that is made from a `float` and then narrowed again was rarely meant.
void note_accidental_doubles(Job& job) {
  for (const FPTruncInst* narrowing : all_of_kind<FPTruncInst>(*job.entry)) {
    const auto* step = dyn_cast<Instruction>(narrowing->getOperand(0));
    for (int depth = 0; depth < 8 && step != nullptr && step->getType()->isDoubleTy(); ++depth) {
      if (any_of(step->operands(), IsaPred<FPExtInst>)) {
        const std::string note = "A float is widened to double and back in " + source_place(*step) +
                                 ". If a literal lacks its f, as in 0.5 for 0.5f, add it.";
        if (!is_contained(job.result.notes, note)) job.result.notes.push_back(note);
        break;
      }
      const auto* next = find_if(step->operands(), IsaPred<Instruction>);
      step = next == step->op_end() ? nullptr : cast<Instruction>(next);
    }
  }
}

void summarize(Job& job) {
  Analysis& result = job.result;
  result.info.name = job.request.name;
  result.info.debug_level = job.request.options.debug_level;
  result.info.uses_seed = !calls_to(*job.module, primitive::launch_seed).empty();
  result.info.may_fault = may_fault(job);
  result.synchronizes = any_of(instructions(*job.entry), [](const Instruction& instruction) {
    return instruction.isAtomic() || instruction.isVolatile() ||
           callee_name(instruction) == primitive::fence;
  });
  result.threadgroup_bytes = place_threadgroup_memory(*job.entry);
  for (const CallInst* call : calls_to(*job.module, primitive::dynamic_memory_size)) {
    const auto slot = static_cast<std::uint32_t>(constant_argument(*call, 0).value_or(0));
    result.dynamic_slots = std::max(result.dynamic_slots, slot + 1);
  }
  for (std::uint32_t slot = result.dynamic_slots; slot < detail::dynamic_slots; ++slot) {
    if (job.module->getNamedGlobal(dynamic_prefix + std::to_string(slot)) != nullptr) {
      result.dynamic_slots = slot + 1;
    }
  }
  result.rounds_alike = rounds_alike(job);
  result.variants_agree = result.rounds_alike && behaves_alike(job);
  result.uses_simd_groups = !calls_to(*job.module, primitive::simd_active).empty();
  result.loops = cost_of(*job.entry) == ~0U;
  note_accidental_doubles(job);
  // An export has refusals of its own, and comments, which both name source lines.
  if (!job.is_export()) {
    StripDebugInfo(*job.module);
    for (GlobalVariable& variable : job.module->globals())
      variable.setMetadata(place_metadata, nullptr);
  }
  job.entry->setName(entry_name);
  result.bitcode = write_bitcode(*job.module);
}

void run(Job& job, const Observer& observer) {
  load_entry(job);
  want_specialized_data(job);
  if (!job.result.complete()) return;
  if (observer) observer(Stage::extracted, to_text(*job.module));

  link_units(job);
  route_host_code(job);
  choose_threads(job);
  mark_block(*job.entry);
  flatten_kernel(job);
  want_used_bits(job);
  if (!job.result.complete()) return;
  check_own_code(job);
  number_functions(job);
  allocate_variable_arrays(*job.module);
  unroll_recursion(job);
  place_host_code(job);
  allocate_thread_state(*job.entry);
  name_memory(job);  // For dynamic slots that only simplification made constant.
  name_scratch(job);
  lower_prints(job);
  job.drop_unused();
  borrow_globals(job);
  validate(job);

  want_initializers(job);
  append_globals(job);
  if (job.request.options.fastmath) relax_floating_point(*job.module);
  settle(job);
  want_used_bits(job);
  if (!job.result.complete()) return;
  if (attach_host_types(job)) {
    guard_borrowed(job);
    if (copy_referents(job)) settle(job);
  }
  if (guard_pointers(job)) settle(job);
  thaw_values(*job.entry);
  validate_private_memory(job);
  place_heap(job);
  poll_in_spin_loops(job);
  place_stacks(job);
  number_sites(job);
  job.drop_unused();
  describe_block(job);
  plan_loan(job);
  mark_checked_loads(job);
  mark_common_maths(*job.entry);
  soften_long_double(job);
  summarize(job);
}

}  // namespace

Analysis analyze(const Request& request, const Observer& observer) {
  Analysis result;
  Request fitted = request;
  for (bool again = true; again;) {
    with_llvm(request.name, [&](LLVMContext& context) {
      context.setDiscardValueNames(!observer);
      Job job{.request = fitted, .module = std::make_unique<Module>("kernel", context)};
      run(job, observer);
      again = shrink_pipelines(job, request.traits, fitted.traits);
      result = std::move(job.result);
    });
  }
  return result;
}

}  // namespace ingot::compiler
