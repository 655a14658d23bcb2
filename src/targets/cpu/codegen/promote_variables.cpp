// The vectoriser makes a variable for each block and each phi. mem2reg looks at the whole function
// for each of them. This looks only at the blocks between a variable's stores and its loads.

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "compiler/ir.hpp"
#include "targets/cpu/codegen/passes.hpp"

namespace ingot::compiler {

using namespace llvm;

void promote_variables(Function& function) {
  for (AllocaInst* variable : all_of_kind<AllocaInst>(function)) {
    if (!isAllocaPromotable(variable) || !all_of(variable->users(), IsaPred<LoadInst, StoreInst>)) {
      continue;
    }
    const auto accesses =
        map_to_vector(variable->users(), [](User* user) { return cast<Instruction>(user); });
    SSAUpdater updater;
    LoadAndStorePromoter(accesses, updater).run(accesses);
    variable->eraseFromParent();
  }
}

}  // namespace ingot::compiler
