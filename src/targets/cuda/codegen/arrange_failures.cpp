// Checks that share a failure tell it their index through phis, which cost moves where nothing
// fails. So each check that a thread makes in the usual course of things gets a failure of its own.
// The checks that `keep_checks` has marked are seldom made, and a call for each would cost ptxas
// time, so they all share one.

#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/analysis/checks.hpp"
#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"
#include "targets/cuda/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

void separate(Function& function) {
  for (BasicBlock* from : SmallVector<BasicBlock*>(make_pointer_range(function))) {
    const std::optional<Check> check = check_at(*from);
    if (!check) continue;
    BasicBlock* failure = check->failure();
    if (!succ_empty(failure) || failure->getSinglePredecessor() != nullptr) continue;
    ValueToValueMapTy copies;
    BasicBlock* copy = CloneBasicBlock(failure, copies, "", &function);
    remapInstructionsInBlocks(copy, copies);
    for (PHINode& phi : make_early_inc_range(copy->phis()))
      replace(phi, phi.getIncomingValueForBlock(from));
    failure->removePredecessor(from);
    check->branch->replaceSuccessorWith(failure, copy);
  }
}

void share(Function& function) {
  SmallVector<CallInst*> calls = calls_to(*function.getParent(), primitive::record_failure);
  erase_if(calls, [](const CallInst* call) {
    return !isa<ReturnInst>(call->getNextNode()) || pred_empty(call->getParent()) ||
           !all_of(predecessors(call->getParent()), is_kept);
  });
  if (calls.size() < 2) return;
  IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", &function));
  auto* shared = cast<CallInst>(calls.front()->clone());
  for (Use& argument : shared->args()) {
    PHINode* phi = builder.CreatePHI(argument->getType(), calls.size());
    for (CallInst* call : calls)
      phi->addIncoming(call->getArgOperand(argument.getOperandNo()), call->getParent());
    argument.set(phi);
  }
  builder.Insert(shared);
  builder.CreateRetVoid();
  for (CallInst* call : calls) {
    BasicBlock* block = call->getParent();
    block->erase(call->getIterator(), block->end());
    IRBuilder<>(block).CreateBr(shared->getParent());
  }
}

}  // namespace

void arrange_failures(Function& function) {
  separate(function);
  share(function);
}

}  // namespace ingot::compiler
