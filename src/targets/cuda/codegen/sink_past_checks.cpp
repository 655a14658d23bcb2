// A GPU starts no load that lies beyond a branch, and stalls at a value's first use. So in "check,
// load, use, check, load, use" each load waits for the one before. With the checks first, and in
// their old order, the loads overlap. A thread that fails then skips only work that the host could
// never have seen.

#include "targets/cuda/codegen/sink_past_checks.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>

#include "compiler/analysis/lane_plan.hpp"
#include "compiler/ir.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Whatever sinks keeps its operands in registers, so a run of checks is cut this long.
constexpr unsigned most_loads = 8;

bool is_unseen_by_host(const Instruction& instruction) {
  if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
    const Value* memory = getUnderlyingObject(store->getPointerOperand());
    return store->isSimple() && callee_name(*memory) == "ingot_threadgroup_base";
  }
  const auto* call = dyn_cast<CallInst>(&instruction);
  return !instruction.mayHaveSideEffects() && !isa<AllocaInst>(instruction) &&
         (call == nullptr || !call->isConvergent());
}

void sink(BasicBlock& block, BasicBlock& passed, const BasicBlock& failed) {
  const auto is_needed_earlier = [&](const User* user) {
    const BasicBlock* place = cast<Instruction>(user)->getParent();
    return place == &block || place == &failed;
  };
  const auto is_load = [](const Instruction& instruction) { return isa<LoadInst>(instruction); };
  if (count_if(block, is_load) >= most_loads) return;
  for (Instruction& instruction : make_early_inc_range(drop_begin(reverse(block)))) {
    if (isa<PHINode>(instruction) || !is_unseen_by_host(instruction)) return;
    if (none_of(instruction.users(), is_needed_earlier)) {
      instruction.moveBefore(passed.begin());
    } else if (instruction.mayReadFromMemory() &&
               !isa<Argument>(getUnderlyingObject(instruction.getOperand(0)))) {
      return;  // An earlier store may not pass it.
    }
  }
}

}  // namespace

void sink_past_checks(Function& entry) {
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&entry)) {
    const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
    if (branch == nullptr || branch->isUnconditional()) continue;
    BasicBlock* passed = branch->getSuccessor(0);
    BasicBlock* failed = branch->getSuccessor(1);
    if (LanePlan::is_failure(*passed)) std::swap(passed, failed);
    if (LanePlan::is_failure(*failed) && succ_empty(failed) &&
        passed->getSinglePredecessor() == block && passed->phis().empty()) {
      sink(*block, *passed, *failed);
    }
  }
}

}  // namespace ingot::compiler
