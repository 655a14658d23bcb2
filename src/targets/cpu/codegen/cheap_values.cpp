#include "targets/cpu/codegen/cheap_values.hpp"

#include <llvm/Analysis/ValueTracking.h>

namespace ingot::compiler {

using namespace llvm;

namespace {

bool fits(const Value* value, int& budget) {
  const auto* instruction = dyn_cast<Instruction>(value);
  if (instruction == nullptr || instruction->getParent()->isEntryBlock()) return true;
  const auto* load = dyn_cast<LoadInst>(instruction);
  const bool pure = load != nullptr
                        ? isa<Argument>(load->getPointerOperand()->stripInBoundsConstantOffsets())
                        : !isa<PHINode, FreezeInst>(instruction) &&
                              !instruction->mayReadOrWriteMemory() &&
                              isSafeToSpeculativelyExecute(instruction);
  budget -= instruction->getType()->isVectorTy() ? 3 : 1;
  return pure && budget >= 0 && all_of(instruction->operand_values(), [&](const Value* operand) {
           return fits(operand, budget);
         });
}

}  // namespace

bool is_cheap(const Value* value) {
  int budget = 12;
  return fits(value, budget);
}

Value* compute_again(Value* value, IRBuilderBase& builder) {
  const auto* instruction = dyn_cast<Instruction>(value);
  if (instruction == nullptr || instruction->getParent()->isEntryBlock()) return value;
  Instruction* copy = instruction->clone();
  for (Use& operand : copy->operands()) operand.set(compute_again(operand, builder));
  return builder.Insert(copy);
}

}  // namespace ingot::compiler
