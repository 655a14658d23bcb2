// The forms of a value, and the ways between them.

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>

#include "compiler/ir.hpp"
#include "targets/cpu/codegen/host.hpp"
#include "targets/cpu/codegen/widener.hpp"

namespace ingot::compiler {

using namespace llvm;

unsigned member_count(const Type* type) {
  return type->isStructTy() ? type->getStructNumElements() : type->getArrayNumElements();
}

bool packs_into_vectors(Type* type) {
  return type->isPointerTy() || (type->isFloatingPointTy() && !type->isX86_FP80Ty()) ||
         (type->isIntegerTy() && is_contained({8U, 16U, 32U, 64U}, type->getIntegerBitWidth()));
}

Type* Widener::wide(Type* type) const {
  if (const auto* vector = dyn_cast<FixedVectorType>(type)) {
    return FixedVectorType::get(vector->getElementType(), vector->getNumElements() * width_);
  }
  if (type->isArrayTy())
    return ArrayType::get(wide(type->getArrayElementType()), member_count(type));
  if (!type->isStructTy()) return FixedVectorType::get(type, width_);
  return StructType::get(type->getContext(),
                         map_to_vector(type->subtypes(), [&](Type* part) { return wide(part); }));
}

BasicBlock* Widener::new_block() {
  return BasicBlock::Create(builder_.getContext(), "", builder_.GetInsertBlock()->getParent());
}

Value* Widener::choose(Value* condition, function_ref<Value*()> usual,
                       function_ref<Value*()> rare) {
  if (const auto* known = dyn_cast<ConstantInt>(condition))
    return known->isOne() ? usual() : rare();
  BasicBlock* sides[] = {new_block(), new_block()};
  BasicBlock* join = new_block();
  builder_.CreateCondBr(condition, sides[0], sides[1],
                        MDBuilder(builder_.getContext()).createLikelyBranchWeights());
  Value* results[2] = {};
  for (const int side : {0, 1}) {
    builder_.SetInsertPoint(sides[side]);
    results[side] = side == 0 ? usual() : rare();
    sides[side] = builder_.GetInsertBlock();
    builder_.CreateBr(join);
  }
  builder_.SetInsertPoint(join);
  if (results[0] == nullptr) return nullptr;
  PHINode* result = builder_.CreatePHI(results[0]->getType(), 2);
  for (const int side : {0, 1}) result->addIncoming(results[side], sides[side]);
  return result;
}

Value* Widener::base_of(Value* value) {
  return isa<Instruction, Argument>(value) ? forms_.at(value).base : value;
}

Value* Widener::guard_of(Value* value) {
  return plan_.shape(value).guarded ? forms_.at(value).guard : builder_.getTrue();
}

Value* Widener::splat(Value* scalar) {
  Type* type = scalar->getType();
  if (const auto* vector = dyn_cast<FixedVectorType>(type)) {
    SmallVector<int> picks;
    for (unsigned i = 0; i < vector->getNumElements() * width_; ++i) {
      picks.push_back(static_cast<int>(i % vector->getNumElements()));
    }
    return builder_.CreateShuffleVector(scalar, picks);
  }
  if (!type->isAggregateType()) return builder_.CreateVectorSplat(width_, scalar);
  Value* result = PoisonValue::get(wide(type));
  for (unsigned i = 0; i < member_count(type); ++i) {
    result = builder_.CreateInsertValue(result, splat(builder_.CreateExtractValue(scalar, i)), i);
  }
  return result;
}

Value* Widener::vector_of(Value* value) {
  if (Value* fresh = fresh_.lookup(value)) return fresh;
  const LaneShape shape = plan_.shape(value);
  if (!shape.is_affine() || shape.guarded) return forms_.at(value).vector;
  if (shape.stride == 0) return splat(base_of(value));
  Type* type = value->getType()->isPointerTy() ? builder_.getInt64Ty() : value->getType();
  SmallVector<Constant*> steps;
  for (unsigned lane = 0; lane < width_; ++lane) {
    steps.push_back(ConstantInt::get(
        type, APInt(64, shape.stride * lane, true).sextOrTrunc(type->getIntegerBitWidth())));
  }
  return value->getType()->isPointerTy()
             ? builder_.CreatePtrAdd(base_of(value), ConstantVector::get(steps))
             : builder_.CreateAdd(splat(base_of(value)), ConstantVector::get(steps));
}

Value* Widener::recompute(Value* value) {
  const auto visit = [&](const auto& self, Value* part) -> void {
    auto* instruction = dyn_cast<Instruction>(part);
    const bool is_condition = part->getType()->isIntegerTy(1) &&
                              isa<ICmpInst, BinaryOperator, SelectInst>(part) &&
                              !plan_.shape(part).is_uniform();
    if (instruction == nullptr || isa<PHINode>(part) || fresh_.contains(part) ||
        (!plan_.shape(part).guarded && !is_condition)) {
      return;
    }
    for (Value* operand : instruction->operands()) self(self, operand);
    Value* vector = emit_vector(*instruction);
    fresh_[part] = vector;
  };
  visit(visit, value);
  Value* result = vector_of(value);
  fresh_.clear();
  return result;
}

Value* Widener::to_bits(Value* booleans) {
  // Inactive lanes may hold poison, which would spoil the whole integer.
  return builder_.CreateBitCast(builder_.CreateFreeze(booleans), builder_.getIntNTy(width_));
}

Value* Widener::to_booleans(Value* mask) {
  return builder_.CreateBitCast(mask, wide(builder_.getInt1Ty()));
}

/// Without mask registers, LLVM spreads an integer's bits over an access's mask one by one.
Value* Widener::to_access_mask(Value* mask) {
  if (cpu::host().has_masks) return to_booleans(mask);
  SmallVector<Constant*> bits;
  for (unsigned lane = 0; lane < width_; ++lane) bits.push_back(builder_.getInt32(1U << lane));
  Value* everywhere = splat(builder_.CreateZExt(mask, builder_.getInt32Ty()));
  return builder_.CreateIsNotNull(builder_.CreateAnd(everywhere, ConstantVector::get(bits)));
}

Value* Widener::blend(Value* mask, Value* chosen, Value* other) {
  Type* type = chosen->getType();
  if (type->isAggregateType()) {
    for (unsigned i = 0; i < member_count(type); ++i) {
      Value* part = blend(mask, builder_.CreateExtractValue(chosen, i),
                          builder_.CreateExtractValue(other, i));
      other = builder_.CreateInsertValue(other, part, i);
    }
    return other;
  }
  Value* booleans = mask->getType()->isVectorTy() ? mask : to_booleans(mask);
  const unsigned per_lane = cast<FixedVectorType>(type)->getNumElements() / width_;
  if (per_lane > 1) {
    booleans = builder_.CreateShuffleVector(booleans, createReplicatedMask(per_lane, width_));
  }
  return builder_.CreateSelect(booleans, chosen, other);
}

}  // namespace ingot::compiler
