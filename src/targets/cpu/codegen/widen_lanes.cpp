// Instructions with no vector form, which run once for each active lane.

#include "compiler/ir.hpp"
#include "targets/cpu/codegen/widener.hpp"

namespace ingot::compiler {

using namespace llvm;

Value* Widener::lane_of(Value* vector, Value* lane) {
  Type* type = vector->getType();
  if (type->isAggregateType() || cast<FixedVectorType>(type)->getNumElements() != width_) {
    throw CannotVectorize{
        "it passes a vector type or a struct to an operation with no vector form"};
  }
  return builder_.CreateExtractElement(vector, lane);
}

Value* Widener::with_lane(Value* vector, Value* lane, Value* scalar) {
  Type* type = scalar->getType();
  if (type->isVectorTy()) throw CannotVectorize{"it has an operation on a vector type"};
  if (!type->isAggregateType()) return builder_.CreateInsertElement(vector, scalar, lane);
  for (unsigned i = 0; i < member_count(type); ++i) {
    Value* part = with_lane(builder_.CreateExtractValue(vector, i), lane,
                            builder_.CreateExtractValue(scalar, i));
    vector = builder_.CreateInsertValue(vector, part, i);
  }
  return vector;
}

Value* Widener::value_in_lane(Value* value, Value* lane) {
  const LaneShape shape = plan_.shape(value);
  if (shape.is_uniform()) return base_of(value);
  if (!shape.is_affine() || shape.guarded) return lane_of(recompute(value), lane);
  Value* offset = builder_.CreateMul(builder_.CreateZExt(lane, builder_.getInt64Ty()),
                                     builder_.getInt64(shape.stride));
  if (value->getType()->isPointerTy()) return builder_.CreatePtrAdd(base_of(value), offset);
  return builder_.CreateAdd(base_of(value), builder_.CreateSExtOrTrunc(offset, value->getType()));
}

Value* Widener::emit_per_lane(Instruction& instruction) {
  return share(instruction, Path::rare, [&] { return loop_over_lanes(instruction); });
}

/// Over the active ones. Vectors wait in memory, where one lane is one access away.
Value* Widener::loop_over_lanes(Instruction& instruction) {
  Function& function = *builder_.GetInsertBlock()->getParent();
  SmallVector<Value*> spilled;
  for (Value* operand : instruction.operands()) {
    const LaneShape shape = plan_.shape(operand);
    Value* slot = nullptr;
    if ((!shape.is_affine() || shape.guarded) && packs_into_vectors(operand->getType())) {
      slot = emit_alloca(function, wide(operand->getType()));
      builder_.CreateStore(recompute(operand), slot);
    }
    spilled.push_back(slot);
  }
  Type* produced = instruction.use_empty() ? nullptr : instruction.getType();
  Value* collected = produced != nullptr && packs_into_vectors(produced)
                         ? emit_alloca(function, wide(produced))
                         : nullptr;
  BasicBlock* before = builder_.GetInsertBlock();
  BasicBlock* loop = new_block();
  builder_.CreateBr(loop);
  builder_.SetInsertPoint(loop);
  PHINode* remaining = builder_.CreatePHI(mask_->getType(), 2);
  PHINode* results =
      produced == nullptr || collected != nullptr ? nullptr : builder_.CreatePHI(wide(produced), 2);
  Value* lane = builder_.CreateZExt(
      builder_.CreateBinaryIntrinsic(Intrinsic::cttz, remaining, builder_.getTrue()),
      builder_.getInt64Ty());

  // Before the copy exists, since this may throw.
  SmallVector<Value*> operands;
  for (const auto [operand, slot] : zip(instruction.operand_values(), spilled)) {
    Type* type = operand->getType();
    operands.push_back(slot == nullptr
                           ? value_in_lane(operand, lane)
                           : builder_.CreateLoad(type, builder_.CreateGEP(type, slot, lane)));
  }
  Instruction* copy = builder_.Insert(instruction.clone());
  for (const auto [index, operand] : enumerate(operands)) copy->setOperand(index, operand);
  if (collected != nullptr)
    builder_.CreateStore(copy, builder_.CreateGEP(produced, collected, lane));
  Value* result = results == nullptr ? nullptr : with_lane(results, lane, copy);
  Value* rest = builder_.CreateAnd(
      remaining, builder_.CreateSub(remaining, ConstantInt::get(remaining->getType(), 1)));
  remaining->addIncoming(mask_, before);
  remaining->addIncoming(rest, builder_.GetInsertBlock());
  if (results != nullptr) {
    results->addIncoming(Constant::getNullValue(results->getType()), before);
    results->addIncoming(result, builder_.GetInsertBlock());
  }
  BasicBlock* after = new_block();
  builder_.CreateCondBr(builder_.CreateIsNull(rest), after, loop);
  builder_.SetInsertPoint(after);
  return collected == nullptr ? result : builder_.CreateLoad(wide(produced), collected);
}

}  // namespace ingot::compiler
