#include "compiler/optimize.hpp"

#include <llvm/Analysis/LastRunTrackingAnalysis.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Passes/PassBuilder.h>

#include <string>

#include <ingot/core/errors.hpp>

#include "compiler/ir.hpp"
#include "compiler/long_code.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {

using namespace llvm;

namespace {

/// Function passes only ask for results that are there already, and none ever is. So every thread
/// can read the same manager.
const ModuleAnalysisManager& module_analyses() {
  static const ModuleAnalysisManager shared = [] {
    ModuleAnalysisManager modules;
    PassBuilder().registerModuleAnalyses(modules);
    return modules;
  }();
  return shared;
}

constexpr StringRef combine = "instcombine<no-verify-fixpoint>";

/// Runs its passes with what `anchor_chains` and `hide_crowded_values` add in place.
class Anchored : public PassInfoMixin<Anchored> {
 public:
  explicit Anchored(FunctionPassManager passes) : passes_(std::move(passes)) {}

  PreservedAnalyses run(Function& function, FunctionAnalysisManager& analyses) {
    constexpr std::size_t fewest_blocks = 128;
    if (function.size() < fewest_blocks) return passes_.run(function, analyses);
    // InstCombine's own test of whether anything has changed since it last ran sees the anchors.
    static char id = 0;
    if (analyses.getResult<LastRunTrackingAnalysis>(function).shouldSkip(&id))
      return PreservedAnalyses::all();
    const SmallVector<WeakVH> anchors = anchor_chains(function);
    const SmallVector<WeakVH> hidden = hide_crowded_values(function);
    PreservedAnalyses blocks = PreservedAnalyses::allInSet<CFGAnalyses>();
    analyses.invalidate(function, blocks);
    passes_.run(function, analyses);
    for (Value* anchor : anchors) {
      if (anchor != nullptr) cast<Instruction>(anchor)->eraseFromParent();
    }
    for (Value* call : hidden) {
      if (call != nullptr) replace(cast<CallInst>(*call), cast<CallInst>(call)->getArgOperand(0));
    }
    analyses.getResult<LastRunTrackingAnalysis>(function).update(&id, true);
    blocks.preserve<LastRunTrackingAnalysis>();
    return blocks;
  }

 private:
  FunctionPassManager passes_;
};

struct CloseExits : PassInfoMixin<CloseExits> {
  static PreservedAnalyses run(Function& function, FunctionAnalysisManager& /*analyses*/) {
    close_many_exits(function);
    return PreservedAnalyses::allInSet<CFGAnalyses>();
  }
};

}  // namespace

void run_passes(Module& module, StringRef passes, TargetMachine* machine) {
  PassInstrumentationCallbacks callbacks;
  spare_long_code(module, machine != nullptr, callbacks);
  PassBuilder builder(machine);
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  TargetLibraryInfoImpl library(module.getTargetTriple());
  library.disableAllFunctions();
  functions.registerPass([&] { return TargetLibraryAnalysis(library); });
  functions.registerPass([&] { return PassInstrumentationAnalysis(&callbacks); });
  loops.registerPass([&] { return PassInstrumentationAnalysis(&callbacks); });
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  functions.registerPass([] { return ModuleAnalysisManagerFunctionProxy(module_analyses()); });
  functions.registerPass([&] { return LoopAnalysisManagerFunctionProxy(loops); });
  loops.registerPass([&] { return FunctionAnalysisManagerLoopProxy(functions); });

  FunctionPassManager manager;
  for (StringRef rest = passes; !rest.empty();) {
    const bool combines = rest.starts_with(combine);
    if (rest.starts_with("lcssa")) manager.addPass(CloseExits());
    const StringRef some = rest.take_front(
        combines ? combine.size() : std::min(rest.find(combine), rest.find("lcssa", 1)));
    rest = rest.drop_front(some.size()).ltrim(',');
    FunctionPassManager part;
    if (llvm::Error error = builder.parsePassPipeline(part, some.rtrim(','))) {
      throw CompileError("internal error: " + toString(std::move(error)));
    }
    combines ? manager.addPass(Anchored(std::move(part))) : manager.addPass(std::move(part));
  }
  for (Function& function : module) {
    if (!function.isDeclaration()) manager.run(function, functions);
  }
}

void simplify(Module& module) {
  run_passes(module,
             "sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg,"
             "loop(loop-rotate,indvars,loop-deletion,loop-unroll-full),"
             "sroa,sccp,early-cse<memssa>,instcombine<no-verify-fixpoint>,adce,simplifycfg");
}

void optimize(Module& module, int level, TargetMachine& machine) {
  if (level == 0) return;
  std::string passes = first_level_passes;
  if (level >= 2) {
    passes +=
        ",correlated-propagation,constraint-elimination,simplifycfg,aggressive-instcombine,"
        "reassociate,loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,"
        "loop-rotate,licm<allowspeculation>,simple-loop-unswitch<no-nontrivial;trivial>),"
        "simplifycfg,instcombine<no-verify-fixpoint>,loop(indvars,loop-deletion),"
        "loop-unroll<no-partial;no-runtime;no-peeling;O";
    passes += level == 2 ? "2" : "3";
    passes +=
        ">,sroa,gvn,sccp,instcombine<no-verify-fixpoint>,correlated-propagation,"
        "constraint-elimination,adce,memcpyopt,dse,loop-mssa(licm<allowspeculation>),"
        "simplifycfg<hoist-common-insts;sink-common-insts>,instcombine<no-verify-fixpoint>";
  }
  run_passes(module, passes, &machine);
}

}  // namespace ingot::compiler
