// A thread of a parallel_for that takes several indices tests the checks of all of them first, so
// that their loads overlap and can be shared. If it does not pass, the driver's loop takes the
// indices one by one, with the checks in place.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/ir.hpp"
#include "compiler/lookahead.hpp"
#include "compiler/primitives.hpp"
#include "targets/cuda/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Needs: a branch on the question itself, to blocks that only it leads to.
void test_ahead(BranchInst& choice) {
  Function& kernel = *choice.getFunction();
  BasicBlock* start = SplitBlockPredecessors(choice.getSuccessor(0), choice.getParent(), "");
  BasicBlock* one_by_one = SplitBlockPredecessors(choice.getSuccessor(1), choice.getParent(), "");
  const DominatorTree dominators(kernel);
  SmallVector<BasicBlock*> steps;
  SmallVector<Check> checks;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&kernel)) {
    if (!dominators.dominates(start, block)) continue;
    steps.push_back(block);
    if (const std::optional<Check> check = check_at(*block)) checks.push_back(*check);
  }
  if (checks.empty()) return;
  const Offsets offsets(kernel, checks);
  Lookahead lookahead(offsets, true);
  for (BasicBlock* block : steps) lookahead.add(*block, check_at(*block));
  lookahead.emit(*start->getTerminator(), *one_by_one);
}

}  // namespace

void check_steps_ahead(Function& kernel) {
  for (CallInst* question : calls_to(*kernel.getParent(), primitive::checks_will_pass)) {
    auto* choice = dyn_cast<BranchInst>(question->getParent()->getTerminator());
    if (choice != nullptr && choice->isConditional() && choice->getCondition() == question &&
        choice->getSuccessor(0)->getSinglePredecessor() != nullptr) {
      test_ahead(*choice);
    }
    replace(*question, ConstantInt::getTrue(kernel.getContext()));
  }
}

}  // namespace ingot::compiler
