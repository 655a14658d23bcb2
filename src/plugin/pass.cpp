// Runs at the start of Clang's pipeline, before any optimisation for x86 or any sanitizer pass, and
// embeds the file's kernels and external definitions as bitcode.

#include <llvm/ADT/SetVector.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>
#include <llvm/Transforms/Utils/Local.h>

#include "abi/primitives.hpp"
#include "plugin/embed.hpp"
#include "plugin/unit.hpp"

namespace ingot::plugin {
namespace {

using namespace llvm;

constexpr const char* done_marker = "ingot.embedded";

SmallVector<CallBase*> calls_to(const Module& module, StringRef name) {
  SmallVector<CallBase*> calls;
  if (Function* function = module.getFunction(name)) {
    for (User* user : function->users()) {
      if (auto* call = dyn_cast<CallInst>(user)) calls.push_back(call);
    }
  }
  return calls;
}

void replace(CallBase* call, Value* value) {
  call->replaceAllUsesWith(value);
  call->eraseFromParent();
}

/// Even without optimisation, since the host may be unable to link what only a kernel does.
void drop_kernel_branches(Module& module) {
  SetVector<Function*> callers;
  for (CallBase* call : calls_to(module, abi::primitive::in_kernel)) {
    callers.insert(call->getFunction());
    replace(call, ConstantInt::getFalse(module.getContext()));
  }
  for (Function* caller : callers) removeUnreachableBlocks(*caller);
}

struct EmbedKernels : PassInfoMixin<EmbedKernels> {
  // NOLINTNEXTLINE(readability-identifier-naming): LLVM's name. Runs under optnone too.
  static bool isRequired() { return true; }

  static PreservedAnalyses run(Module& module, ModuleAnalysisManager& /*analyses*/) {
    if (module.getNamedMetadata(done_marker) != nullptr) return PreservedAnalyses::all();

    const SmallVector<CallBase*> requests = calls_to(module, abi::primitive::kernel_source);
    SetVector<Function*> entries;
    for (const CallBase* call : requests) entries.insert(cast<Function>(call->getArgOperand(0)));

    TypeNodes types(module);
    const Embedding embedding = embed(module, entries.getArrayRef(), types);
    if (embedding.bitcode.empty()) return PreservedAnalyses::all();
    module.getOrInsertNamedMetadata(done_marker);

    Constant* unit = emit_unit(module, embedding);
    DenseMap<const Value*, Constant*> sources;
    for (const auto [index, entry] : enumerate(entries)) {
      sources[entry] = emit_kernel_source(module, unit, index);
    }
    for (CallBase* call : requests) replace(call, sources[call->getArgOperand(0)]);
    // The host never runs an entry point, so it need not compile one.
    for (Function* entry : entries) {
      Comdat* group = entry->getComdat();
      entry->eraseFromParent();
      if (group != nullptr && group->getUsers().empty()) {
        module.getComdatSymbolTable().erase(group->getName());
      }
    }
    drop_kernel_branches(module);
    return PreservedAnalyses::none();
  }
};

/// Drops the host's copy of what only kernels call, as the optimiser would. It runs last, since
/// coverage needs the names of those functions.
struct DropKernelCode : PassInfoMixin<DropKernelCode> {
  static PreservedAnalyses run(Module& module, ModuleAnalysisManager& analyses) {
    if (module.getNamedMetadata(done_marker) == nullptr) return PreservedAnalyses::all();
    return GlobalDCEPass().run(module, analyses);
  }
};

void add_passes(PassBuilder& builder) {
  builder.registerPipelineStartEPCallback(
      [](ModulePassManager& passes, OptimizationLevel /*level*/) {
        passes.addPass(EmbedKernels());
      });
  builder.registerOptimizerLastEPCallback(
      [](ModulePassManager& passes, OptimizationLevel level, ThinOrFullLTOPhase /*phase*/) {
        if (level == OptimizationLevel::O0) passes.addPass(DropKernelCode());
      });
}

}  // namespace
}  // namespace ingot::plugin

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo ingot_pass_info() {
  return {LLVM_PLUGIN_API_VERSION, "ingot", LLVM_VERSION_STRING, ingot::plugin::add_passes};
}
