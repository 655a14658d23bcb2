// An integer division by zero, or of the least integer by -1, kills a process on the CPU and gives
// an arbitrary number on the GPU. This makes it a failure on both. It runs before inlining, while
// LLVM has drawn no conclusions from the division yet; optimisation removes the needless checks.

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {

using namespace llvm;

void check_divisions(Function& function) {
  for (BinaryOperator* division : all_of_kind<BinaryOperator>(function)) {
    Value* divisor = division->getOperand(1);
    auto* type = dyn_cast<IntegerType>(divisor->getType());
    const auto* constant = dyn_cast<ConstantInt>(divisor);
    if (!division->isIntDivRem() || type == nullptr ||
        (constant != nullptr && constant->getValue().isStrictlyPositive())) {
      continue;
    }
    IRBuilder<> builder(division);
    fail_if(builder.CreateIsNull(divisor), *division, FailureKind::arithmetic,
            "integer division by zero");
    if (division->getOpcode() != Instruction::SDiv && division->getOpcode() != Instruction::SRem) {
      continue;
    }
    builder.SetInsertPoint(division);
    Value* least = builder.getInt(APInt::getSignedMinValue(type->getBitWidth()));
    Value* overflows =
        builder.CreateAnd(builder.CreateICmpEQ(division->getOperand(0), least),
                          builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type)));
    fail_if(overflows, *division, FailureKind::arithmetic, "integer division overflows");
  }
}

}  // namespace ingot::compiler
