#include "metal/source/ir/rules.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>

namespace ingot::metal {
namespace {

using namespace llvm;

/// A position at program scope differs from thread to thread, so each function computes its own.
void localize_position(GlobalVariable& variable) {
  Function* compute = variable.getParent()->getFunction((variable.getName() + "_compute").str());
  if (compute == nullptr || !variable.getName().starts_with("__ingot_position_")) return;
  convertUsersOfConstantsToInstructions({&variable});
  for (Use& use : make_early_inc_range(variable.uses())) {
    auto* user = dyn_cast<Instruction>(use.getUser());
    if (user == nullptr) continue;
    IRBuilder<> builder(&user->getFunction()->getEntryBlock().front());
    AllocaInst* own = builder.CreateAlloca(variable.getValueType());
    own->setAlignment(variable.getAlign().valueOrOne());
    CallInst* call = builder.CreateCall(compute, own);
    if (DISubprogram* scope = user->getFunction()->getSubprogram()) {
      call->setDebugLoc(DILocation::get(scope->getContext(), 0, 0, scope));
    }
    use.set(own);
  }
}

/// Targets convert from `float` best, and it holds every `half` and `bfloat`.
void widen_conversion(IntrinsicInst& conversion) {
  if (!conversion.getArgOperand(0)->getType()->is16bitFPTy()) return;
  IRBuilder<> builder(&conversion);
  Value* value = builder.CreateFPExt(conversion.getArgOperand(0), builder.getFloatTy());
  conversion.replaceAllUsesWith(
      builder.CreateIntrinsic(conversion.getType(), conversion.getIntrinsicID(), {value}));
  conversion.eraseFromParent();
}

void apply_rules(Instruction& instruction) {
  if (auto* call = dyn_cast<IntrinsicInst>(&instruction);
      call != nullptr &&
      is_contained({Intrinsic::fptosi_sat, Intrinsic::fptoui_sat}, call->getIntrinsicID())) {
    widen_conversion(*call);
    return;
  }
  if (instruction.isShift()) {
    const unsigned bits = instruction.getType()->getScalarSizeInBits();
    instruction.setOperand(
        1, IRBuilder<>(&instruction).CreateAnd(instruction.getOperand(1), bits - 1));
  }
  // Infinities and NaNs stay meaningful, since kernels built with fast math still count on them.
  if (isa<FPMathOperator>(instruction) && instruction.hasAllowReassoc()) {
    instruction.setFast(true);
    instruction.setHasNoInfs(false);
    instruction.setHasNoNaNs(false);
  }
}

}  // namespace

void apply_metal_rules(llvm::Module& module) {
  for (GlobalVariable& variable : module.globals()) localize_position(variable);
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      apply_rules(instruction);
    }
  }
}

}  // namespace ingot::metal
