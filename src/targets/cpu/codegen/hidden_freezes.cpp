#include "targets/cpu/codegen/hidden_freezes.hpp"

#include "compiler/ir.hpp"
#include "compiler/long_code.hpp"

namespace ingot::compiler {

using namespace llvm;

HiddenFreezes::HiddenFreezes(Module& module) {
  constexpr std::size_t fewest = 200;
  for (Function& function : module) {
    const SmallVector<FreezeInst*> freezes = all_of_kind<FreezeInst>(function);
    if (freezes.size() < fewest || !is_long(function)) continue;
    for (FreezeInst* freeze : freezes) {
      Type* type = freeze->getType();
      if (!type->isIntegerTy() && !type->isIntOrIntVectorTy(1) &&
          !isa<CallInst>(freeze->getOperand(0))) {
        continue;
      }
      std::string name = "ingot.freeze.";
      raw_string_ostream(name) << *type;
      IRBuilder<> builder(freeze);
      CallInst* call = emit_call(builder, name, type, freeze->getOperand(0));
      replace(*freeze, call);
      stand_ins_.insert(call->getCalledFunction());
    }
  }
  for (Function* stand_in : stand_ins_) {
    stand_in->setDoesNotAccessMemory();
    stand_in->setDoesNotThrow();
    stand_in->setWillReturn();
  }
}

HiddenFreezes::~HiddenFreezes() {
  for (Function* stand_in : stand_ins_) {
    for (User* user : make_early_inc_range(stand_in->users())) {
      auto& call = cast<CallInst>(*user);
      Value* value = call.getArgOperand(0);
      replace(call, isa<ConstantInt>(value) ? value : IRBuilder<>(&call).CreateFreeze(value));
    }
    stand_in->eraseFromParent();
  }
}

}  // namespace ingot::compiler
