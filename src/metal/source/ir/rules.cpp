#include "metal/source/ir/rules.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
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

/// NaN becomes 0, and what is out of range becomes the nearest integer, as on Apple's GPUs.
void saturate_conversion(Instruction& conversion) {
  const auto id = isa<FPToSIInst>(conversion) ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat;
  IRBuilder<> builder(&conversion);
  Value* value = builder.CreateFPExt(conversion.getOperand(0), builder.getFloatTy());
  conversion.replaceAllUsesWith(builder.CreateIntrinsic(conversion.getType(), id, {value}));
  conversion.eraseFromParent();
}

void apply_rules(Instruction& instruction, bool fastmath) {
  if (!fastmath && isa<FPToSIInst, FPToUIInst>(instruction) &&
      instruction.getType()->isIntegerTy() &&
      instruction.getOperand(0)->getType()->getScalarSizeInBits() <= 32) {
    saturate_conversion(instruction);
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

void apply_metal_rules(llvm::Module& module, bool fastmath) {
  for (GlobalVariable& variable : module.globals()) localize_position(variable);
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      apply_rules(instruction, fastmath);
    }
  }
}

}  // namespace ingot::metal
