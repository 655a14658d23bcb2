// Inlines everything, callees first, so that later passes see one function and each call path on
// its own. Two kinds of call stay: those that close a cycle, for `unroll_recursion`, and those of
// `noinline` functions that only compute numbers from numbers.

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr unsigned most_instructions = 2'000'000;

/// Cheap, and it keeps what is copied into callers small.
void tidy(Function& function) {
  SmallVector<AllocaInst*> variables = all_of_kind<AllocaInst>(function);
  erase_if(variables, [](const AllocaInst* variable) { return !isAllocaPromotable(variable); });
  if (!variables.empty()) {
    DominatorTree dominators(function);
    PromoteMemToReg(variables, dominators);
  }
  for (BasicBlock& block : function) SimplifyInstructionsInBlock(&block);
  removeUnreachableBlocks(function);
}

bool is_number(const Type* type) { return type->isIntegerTy() || type->isFloatingPointTy(); }

bool only_computes(Function& function) {
  if (!is_number(function.getReturnType()) ||
      !all_of(function.getFunctionType()->params(), is_number)) {
    return false;
  }
  return none_of(instructions(function), [](const Instruction& instruction) {
    if (const auto* call = dyn_cast<CallBase>(&instruction)) {
      return !call->doesNotAccessMemory() || callee_name(*call).starts_with("ingot_");
    }
    return instruction.mayReadOrWriteMemory() ||
           (instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1)));
  });
}

class Inliner {
 public:
  explicit Inliner(Job& job) : job_(job) {}

  void visit(Function& function) {
    if (function.isDeclaration() || !seen_.insert(&function).second) return;
    open_.insert(&function);
    tidy(function);
    unsigned size = function.getInstructionCount();
    for (CallInst* call : all_of_kind<CallInst>(function)) {
      Function* callee = call->getCalledFunction();
      if (callee == nullptr || callee->isDeclaration()) continue;
      if (open_.contains(callee)) recursive_.insert(callee);
      visit(*callee);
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
    }
    tidy(function);
    if (job_.request.options.always_inline || !only_computes(function)) {
      function.removeFnAttr(Attribute::NoInline);
    } else if (function.hasFnAttribute(Attribute::NoInline)) {
      function.setDoesNotAccessMemory();
      function.setNotConvergent();
    }
    open_.erase(&function);
  }

 private:
  Job& job_;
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
