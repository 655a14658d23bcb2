// The checks of an unrolled loop share one failure, whose phis cost moves where nothing fails. So
// each check that a thread makes in the usual course of things gets a failure of its own.

#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/analysis/checks.hpp"
#include "compiler/ir.hpp"
#include "targets/cuda/codegen/passes.hpp"

namespace ingot::compiler {

using namespace llvm;

void separate_failures(Function& function) {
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

}  // namespace ingot::compiler
