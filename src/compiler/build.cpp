// From a validated kernel and the facts of a launch to one target's code.

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/bitcode.hpp"
#include "compiler/embedded.hpp"
#include "compiler/generator.hpp"
#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/optimize.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/session.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Only the device's own threads use a launch's heap.
void bind_heap(Function& entry, std::uint32_t slot) {
  for (CallInst* call : calls_to(*entry.getParent(), primitive::heap)) {
    IRBuilder<> builder(call);
    replace(*call, builder.CreateInBoundsPtrAdd(entry.getArg(0), builder.getInt64(slot)));
  }
  const SyncScope::ID device = entry.getContext().getOrInsertSyncScopeID(device_scope);
  for (Function& function : *entry.getParent()) {
    for (Instruction& instruction : instructions(function)) {
      if (instruction.isAtomic() && &function != &entry) setAtomicSyncScopeID(&instruction, device);
    }
  }
}

void link_launch_support(Function& entry, const KernelInfo& info) {
  Module& module = *entry.getParent();
  const bool needed = any_of(module, [](const Function& function) {
    return is_contained({primitive::launch_seed, primitive::launch_failed, primitive::print_reserve,
                         primitive::dynamic_memory_size, primitive::reaches},
                        function.getName());
  });
  if (!needed && info.heap_slot == 0) return;
  link_library(module, primitive_library());
  // Containers make many tests of pointers, and one into the heap never gets as far as this one.
  if (Function* reaches = module.getFunction(primitive::reaches);
      reaches != nullptr && info.heap_slot != 0) {
    reaches->setName("reaches");
    reaches->addFnAttr(Attribute::NoInline);
  }
  for (Function& function : module) flatten(function);
  keep_only(module, {&entry});
  if (info.heap_slot != 0) bind_heap(entry, info.heap_slot);
  describe_primitives(module);
}

std::string describe_checks(const Analysis& analysis, const std::vector<std::uint32_t>& remaining) {
  const auto is_bounds = [](const Site& site) { return site.kind == FailureKind::bounds; };
  std::vector<std::string> places;
  for (const std::uint32_t site : remaining) {
    if (is_bounds(analysis.info.sites[site])) places.push_back(analysis.places[site]);
  }
  if (places.empty()) return "No bounds checks remain.";
  const std::size_t count = places.size();
  sort(places);
  places.erase(unique(places), places.end());
  return "Bounds checks that remain: " + std::to_string(count) + " of " +
         std::to_string(count_if(analysis.info.sites, is_bounds)) + ", in " + join(places, "; ") +
         ".";
}

Binary run(Module& module, const Variant& variant, const Generator& generator,
           const Observer& observer) {
  const Request& request = variant.request;
  module.setTargetTriple(variant.machine.getTargetTriple());
  module.setDataLayout(variant.machine.createDataLayout());
  Function& entry = *module.getFunction(entry_name);

  specialize(entry, request.rank, variant.analysis, variant.facts, generator.expand_copies);
  if (observer) observer(Stage::specialized, to_text(module));

  generator.optimize(entry, variant);
  if (request.options.opt_level > 0 && try_every_thread(entry, variant.facts)) {
    run_passes(module, "simplifycfg,adce");
  }
  restore_extensions(entry);
  Binary binary;
  binary.notes.push_back(describe_checks(variant.analysis, retire_on_failure(entry, request)));
  binary.cost = cost_of(entry);
  binary.threadgroup_bytes =
      static_cast<std::uint32_t>(place_threadgroup_memory(entry, [](IRBuilderBase& builder) {
        return emit_call(builder, primitive::threadgroup_base, builder.getPtrTy());
      }));
  describe_primitives(module);
  link_launch_support(entry, variant.analysis.info);
  call_libm(module);

  binary.symbol = symbol_for(request.name);
  generator.lower(entry, variant, binary).setName(binary.symbol);
  if (observer) {
    observer(Stage::optimized, to_text(module));
    if (!generator.takes_assembly) {
      observer(Stage::native, emit_code(*CloneModule(module), variant.machine, true));
    }
  }
  binary.code = emit_code(module, variant.machine, generator.takes_assembly);
  if (observer && generator.takes_assembly) observer(Stage::native, binary.code);
  return binary;
}

void answer_known(Module& module) {
  if (calls_to(module, primitive::known).empty()) return;
  simplify(module);
  for (CallInst* call : calls_to(module, primitive::known)) {
    replace(*call, ConstantInt::getBool(module.getContext(), constant_argument(*call, 0) == 1));
  }
  simplify(module);
}

}  // namespace

void specialize(Function& entry, int rank, const Analysis& analysis, const Facts& facts,
                function_ref<void(Function&)> before_facts) {
  lower_thread_rank(entry, rank);
  lower_fences(entry);
  before_facts(entry);
  describe_primitives(*entry.getParent());
  apply_facts(entry, analysis, facts);
  answer_known(*entry.getParent());
  resolve_convergence(entry, facts);  // Before any pass that differs between targets.
}

std::uint32_t cost_of(Function& entry) {
  SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
  FindFunctionBackedges(entry, back_edges);
  if (!back_edges.empty()) return ~0U;
  std::uint32_t cost = 0;
  for (const Instruction& instruction : instructions(entry)) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    const bool real_call =
        call != nullptr && role_of(*call) == Role::none && !callee_name(*call).starts_with("llvm.");
    cost += real_call || instruction.isAtomic() ? 40 : 1;
  }
  return cost;
}

Binary build(const Request& request, const Analysis& analysis, const Facts& facts,
             const Generator& generator, const Observer& observer) {
  Binary binary;
  with_llvm(request.name, [&](LLVMContext& context) {
    context.setDiscardValueNames(!observer);
    const std::unique_ptr<Module> module = read_bitcode(analysis.bitcode, context);
    const auto machine = generator.make_machine(request.options.opt_level, *module);
    binary = run(*module, {request, analysis, facts, *machine}, generator, observer);
  });
  return binary;
}

}  // namespace ingot::compiler
