// Inlines everything, callees first, so that later passes see one function and each call path on
// its own. The calls of `noinline` functions that only compute numbers from numbers stay. So do two
// kinds for `unroll_recursion`: those that close a cycle, and those of functions that compute much
// with `long double`.

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr unsigned most_instructions = 2'000'000;

/// Cheap, and it keeps what is copied into callers small.
void tidy(Function& function) {
  removeUnreachableBlocks(function);
  SmallVector<AllocaInst*> variables = all_of_kind<AllocaInst>(function);
  erase_if(variables, [](const AllocaInst* variable) { return !isAllocaPromotable(variable); });
  if (!variables.empty()) {
    DominatorTree dominators(function);
    PromoteMemToReg(variables, dominators);
    define_values(function);
  }
}

void fold_constants(Function& function) {
  for (bool changed = true; changed;) {
    for (BasicBlock& block : function) SimplifyInstructionsInBlock(&block);
    changed = removeUnreachableBlocks(function);
  }
  for (BasicBlock& block : make_early_inc_range(function)) MergeBlockIntoPredecessor(&block);
}

/// Dearer than `tidy`, and copies no call either. It pays in a tile kernel, each of whose
/// operations has code for every layout, and keeps a tenth of it.
void shrink(Function& function) {
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return AssumptionAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return TargetIRAnalysis(); });
  fold_constants(function);
  SROAPass(SROAOptions::PreserveCFG).run(function, analyses);
  define_values(function);
  fold_constants(function);
}

bool is_number(const Type* type) { return type->isIntegerTy() || type->isFloatingPointTy(); }

bool only_computes(Function& function) {
  if (!is_number(function.getReturnType()) ||
      !all_of(function.getFunctionType()->params(), is_number)) {
    return false;
  }
  return none_of(instructions(function), [](const Instruction& instruction) {
    if (const auto* call = dyn_cast<CallBase>(&instruction)) {
      return !call->doesNotAccessMemory() || callee_name(*call).starts_with(primitive::prefix);
    }
    return instruction.mayReadOrWriteMemory() ||
           (instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1)));
  });
}

/// Whether `instruction` means the same in a function that `unroll_recursion` takes.
bool may_be_shared(const Instruction& instruction) {
  if (const auto* variable = dyn_cast<AllocaInst>(&instruction))
    return variable->isStaticAlloca() && variable->getAlign() <= 16;
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr) return true;
  if (callee_name(*call) == primitive::failure) return isa<Constant>(call->getArgOperand(1));
  return !call->isIndirectCall() && role_of(*call) == Role::none;
}

/// Leaves out what starts from constants and narrower types, since that may yet be folded.
unsigned count_long_double(Function& function) {
  SmallPtrSet<const Value*, 32> counted;
  const auto varies = [&](const Value* value) {
    return value->getType()->isX86_FP80Ty() &&
           (isa<Argument, LoadInst, PHINode>(value) || counted.contains(value));
  };
  for (const Instruction& instruction : instructions(function)) {
    if (instruction.getType()->isX86_FP80Ty() && isa<BinaryOperator, CallInst>(instruction) &&
        any_of(instruction.operand_values(), varies)) {
      counted.insert(&instruction);
    }
  }
  return counted.size();
}

/// Beside arithmetic in software a call costs nothing, and Boost.Math would have dozens of copies
/// of its gamma function.
bool is_worth_sharing(Function& function) {
  constexpr unsigned least_operations = 32;
  return function.hasNUsesOrMore(2) && !function.isVarArg() &&
         count_long_double(function) >= least_operations &&
         all_of(instructions(function), may_be_shared);
}

class Inliner {
 public:
  explicit Inliner(Job& job) : job_(job), shrinks_(job.result.chosen_threads != 0) {}

  void visit(Function& function) {
    if (function.isDeclaration() || !seen_.insert(&function).second) return;
    open_.insert(&function);
    tidy(function);
    unsigned size = function.getInstructionCount();
    SmallVector<CallBase*> calls = all_of_kind<CallBase>(function);
    while (!calls.empty()) {
      CallBase* call = calls.pop_back_val();
      Function* callee = call->getCalledFunction();
      if (callee == nullptr || callee->isDeclaration()) continue;
      if (open_.contains(callee)) recursive_.insert(callee);
      // A function with one caller moves there as it is, or a chain of wrappers would copy the
      // finished code once for each.
      const bool moves = !shrinks_ && callee->hasOneUse() && !seen_.contains(callee) &&
                         !callee->hasFnAttribute(Attribute::NoInline) &&
                         !is_contained(job_.pinned, callee);
      if (moves) {
        tidy(*callee);
      } else {
        visit(*callee);
      }
      if (recursive_.contains(callee) || callee->hasFnAttribute(Attribute::NoInline)) continue;
      size += callee->getInstructionCount();
      if (size > most_instructions) {
        job_.refuse(*call, "with its calls inlined it has more than " +
                               std::to_string(most_instructions) +
                               " instructions\nSplit it into several kernels, or turn repeated "
                               "calls into loops.");
        job_.stop_if_refused();
      }
      InlineFunctionInfo info;
      InlineFunction(*call, info, false, nullptr, false);
      if (!moves) continue;
      append_range(calls, info.InlinedCallSites);
      callee->deleteBody();
    }
    shrinks_ ? shrink(function) : tidy(function);
    if (job_.request.options.always_inline || !only_computes(function)) {
      function.removeFnAttr(Attribute::NoInline);
    } else if (function.hasFnAttribute(Attribute::NoInline)) {
      function.setDoesNotAccessMemory();
      function.setNotConvergent();
    }
    if (!job_.request.options.always_inline && is_worth_sharing(function))
      recursive_.insert(&function);
    open_.erase(&function);
  }

 private:
  Job& job_;
  bool shrinks_;
  SmallPtrSet<Function*, 32> seen_;
  SmallPtrSet<Function*, 32> open_;
  SmallPtrSet<Function*, 4> recursive_;
};

}  // namespace

void inline_calls(Job& job) {
  Inliner(job).visit(*job.entry);
  job.drop_unused();
}

}  // namespace ingot::compiler
