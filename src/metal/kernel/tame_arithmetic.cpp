// In Metal a division by zero gives some number, and fast math still carries infinities and NaNs
// along. Kernels count on both, in lanes whose results they drop and in masks of -INFINITY.

#include "compiler/ir.hpp"
#include "metal/kernel/passes.hpp"

namespace ingot::metal {
namespace {

using namespace llvm;

/// Only the divisor is tested, so one that all threads share stays shared.
void make_total(BinaryOperator& division) {
  IRBuilder<> builder(&division);
  Value* dividend = division.getOperand(0);
  Value* divisor = division.getOperand(1);
  if (const auto* constant = dyn_cast<ConstantInt>(divisor);
      constant != nullptr && constant->getValue().isStrictlyPositive()) {
    return;
  }
  Value* one = ConstantInt::get(divisor->getType(), 1);
  const Instruction::BinaryOps opcode = division.getOpcode();
  const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  Value* awkward = is_signed ? builder.CreateICmpULE(builder.CreateAdd(divisor, one), one)
                             : builder.CreateIsNull(divisor);
  if (opcode == Instruction::SDiv) {
    dividend = builder.CreateSelect(awkward, builder.CreateNeg(dividend), dividend);
  }
  compiler::replace(
      division, builder.CreateBinOp(opcode, dividend, builder.CreateSelect(awkward, one, divisor)));
}

AttributeList without_value_classes(AttributeList attributes, LLVMContext& context) {
  for (const unsigned index : attributes.indexes()) {
    attributes = attributes.removeAttributeAtIndex(context, index, Attribute::NoFPClass);
  }
  return attributes;
}

}  // namespace

void tame_arithmetic(Function& function) {
  LLVMContext& context = function.getContext();
  function.setAttributes(without_value_classes(function.getAttributes(), context));
  for (Instruction* instruction : compiler::all_of_kind<Instruction>(function)) {
    if (auto* call = dyn_cast<CallInst>(instruction)) {
      call->setAttributes(without_value_classes(call->getAttributes(), context));
    }
    if (instruction->isIntDivRem()) {
      make_total(cast<BinaryOperator>(*instruction));
    } else if (isa<FPMathOperator>(instruction)) {
      instruction->setHasNoNaNs(false);
      instruction->setHasNoInfs(false);
    }
  }
}

}  // namespace ingot::metal
