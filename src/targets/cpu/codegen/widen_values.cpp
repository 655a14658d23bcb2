#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"
#include "targets/cpu/codegen/widener.hpp"

namespace ingot::compiler {

using namespace llvm;

namespace {

unsigned member_count(const Type* type) {
  return type->isStructTy() ? type->getStructNumElements() : type->getArrayNumElements();
}

bool is_signed_operation(const Instruction& instruction) {
  if (const auto* clamp = dyn_cast<MinMaxIntrinsic>(&instruction)) return clamp->isSigned();
  return is_contained({Instruction::AShr, Instruction::SDiv, Instruction::SRem},
                      instruction.getOpcode());
}

}  // namespace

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
  const auto visit = [&](const auto& self, Value* part, bool is_condition) -> void {
    auto* instruction = dyn_cast<Instruction>(part);
    is_condition = is_condition && part->getType()->isIntegerTy(1) &&
                   isa<ICmpInst, BinaryOperator, SelectInst>(part) &&
                   !plan_.shape(part).is_uniform();
    if (instruction == nullptr || isa<PHINode>(part) || fresh_.contains(part) ||
        (!plan_.shape(part).guarded && !is_condition)) {
      return;
    }
    for (Value* operand : instruction->operands()) self(self, operand, is_condition);
    Value* vector = emit_vector(*instruction);
    fresh_[part] = vector;
  };
  visit(visit, value, true);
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

Value* Widener::last_lane(Value* value) {
  Value* base = base_of(value);
  const APInt span(64, plan_.shape(value).stride * (width_ - 1), true);
  if (base->getType()->isPointerTy()) return builder_.CreatePtrAdd(base, builder_.getInt(span));
  return builder_.CreateAdd(
      base, builder_.getInt(span.sextOrTrunc(base->getType()->getIntegerBitWidth())));
}

Value* Widener::does_not_wrap(Value* value, bool is_signed) {
  CmpInst::Predicate order = plan_.shape(value).stride < 0 ? CmpInst::ICMP_UGE : CmpInst::ICMP_ULE;
  if (is_signed) order = ICmpInst::getSignedPredicate(order);
  return builder_.CreateICmp(order, base_of(value), last_lane(value));
}

Value* Widener::in_all_lanes(Value* condition, bool expected) {
  using namespace PatternMatch;
  if (plan_.shape(condition).is_uniform()) {
    return expected ? base_of(condition) : builder_.CreateNot(base_of(condition));
  }
  Value* a = nullptr;
  Value* b = nullptr;
  if (match(condition, m_Not(m_Value(a)))) return in_all_lanes(a, !expected);
  const bool both = match(condition, m_LogicalAnd(m_Value(a), m_Value(b)));
  if (both || match(condition, m_LogicalOr(m_Value(a), m_Value(b)))) {
    a = in_all_lanes(a, expected);
    b = in_all_lanes(b, expected);
    if (a == nullptr || b == nullptr) return nullptr;
    return builder_.CreateBinOp(both == expected ? Instruction::And : Instruction::Or,
                                builder_.CreateFreeze(a), builder_.CreateFreeze(b));
  }
  const auto* compare = dyn_cast<ICmpInst>(condition);
  if (compare == nullptr) return nullptr;
  CmpInst::Predicate predicate =
      expected ? compare->getPredicate() : compare->getInversePredicate();
  a = compare->getOperand(0);
  b = compare->getOperand(1);
  if (plan_.shape(a).stride == 0) {
    std::swap(a, b);
    predicate = CmpInst::getSwappedPredicate(predicate);
  }
  const LaneShape shape = plan_.shape(a);
  const std::uint64_t bits = compare->getDataLayout().getTypeSizeInBits(a->getType());
  if (!shape.is_affine() || !plan_.shape(b).is_affine() || plan_.shape(b).stride != 0 ||
      !isIntN(bits, shape.stride * width_)) {
    return nullptr;
  }
  Value* holds = nullptr;
  if (shape.stride == 0) {
    holds = builder_.CreateICmp(predicate, base_of(a), base_of(b));
  } else if (ICmpInst::isRelational(predicate)) {
    // The lanes are in order, so the one nearest the limit speaks for all.
    const bool below = ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate);
    Value* nearest = below == (shape.stride > 0) ? last_lane(a) : base_of(a);
    holds = builder_.CreateAnd(does_not_wrap(a, ICmpInst::isSigned(predicate)),
                               builder_.CreateICmp(predicate, nearest, base_of(b)));
  } else if (predicate == CmpInst::ICMP_NE && a->getType()->isIntegerTy()) {
    // The other value lies outside the lanes' span.
    Value* lowest = shape.stride > 0 ? base_of(a) : last_lane(a);
    holds = builder_.CreateICmpUGT(
        builder_.CreateSub(base_of(b), lowest),
        ConstantInt::get(a->getType(), std::abs(shape.stride) * (width_ - 1)));
  } else {
    return nullptr;
  }
  return builder_.CreateFreeze(builder_.CreateAnd({holds, guard_of(a), guard_of(b)}));
}

Value* Widener::emit_scalar(Instruction& instruction) {
  Instruction* copy = instruction.clone();
  bool exact = true;
  for (Use& operand : copy->operands()) {
    exact &= plan_.shape(operand).is_uniform();
    operand.set(base_of(operand));
  }
  // The base is the first lane's value, and that lane may be inactive, with nothing promised of it.
  if (!exact) copy->dropPoisonGeneratingAnnotations();
  return builder_.Insert(copy);
}

void Widener::emit_affine(Instruction& instruction) {
  const LaneShape shape = plan_.shape(&instruction);
  const auto apply = [&](Value* first) -> Value* {
    const unsigned opcode = instruction.getOpcode();
    if (opcode == Instruction::Or && shape.stride != 0) {
      return builder_.CreateAdd(first, base_of(instruction.getOperand(1)));
    }
    // Unlike the signed forms these cannot trap, and the guard shows that they agree.
    if (opcode == Instruction::SDiv)
      return builder_.CreateUDiv(first, base_of(instruction.getOperand(1)));
    if (opcode == Instruction::SRem)
      return builder_.CreateURem(first, base_of(instruction.getOperand(1)));
    auto* result = cast<Instruction>(emit_scalar(instruction));
    result->setOperand(0, first);
    return result;
  };
  Value* first = instruction.getOperand(0);
  Forms forms{.base = apply(base_of(first))};
  if (shape.guarded) {
    SmallVector<Value*> tests = map_to_vector(instruction.operand_values(),
                                              [&](Value* operand) { return guard_of(operand); });
    forms_[&instruction] = forms;
    const auto shape_of = [&](const Value* value) { return plan_.shape(value); };
    if (shape_rule(instruction, plan_.model(), shape_of).needs_guard) {
      tests.push_back(builder_.CreateICmpEQ(apply(last_lane(first)), last_lane(&instruction)));
      const bool is_signed = is_signed_operation(instruction);
      if (!isa<CastInst>(instruction)) tests.push_back(does_not_wrap(first, is_signed));
      if (is_signed && instruction.isIntDivRem()) {
        tests.push_back(builder_.CreateIsNotNeg(
            builder_.CreateOr(base_of(first), base_of(instruction.getOperand(1)))));
      }
    }
    forms.guard = builder_.CreateFreeze(builder_.CreateAnd(tests));
    forms.vector = emit_vector(instruction);
  }
  forms_[&instruction] = forms;
}

/// Short vectors come from the host's calling convention. Each lane's elements lie side by side.
Value* Widener::emit_element_access(Instruction& instruction) {
  const auto* index =
      dyn_cast<ConstantInt>(instruction.getOperand(instruction.getNumOperands() - 1));
  if (index == nullptr) throw CannotVectorize{"it indexes a vector type by a variable"};
  const unsigned count =
      cast<FixedVectorType>(instruction.getOperand(0)->getType())->getNumElements();
  const auto at = static_cast<unsigned>(index->getZExtValue());
  Value* whole = vector_of(instruction.getOperand(0));
  if (isa<ExtractElementInst>(instruction)) {
    return builder_.CreateShuffleVector(whole, createStrideMask(at, count, width_));
  }
  Value* spread = builder_.CreateShuffleVector(vector_of(instruction.getOperand(1)),
                                               createReplicatedMask(count, width_));
  SmallVector<int> picks;
  for (unsigned i = 0; i < count * width_; ++i) {
    picks.push_back(static_cast<int>(i % count == at ? i + (count * width_) : i));
  }
  return builder_.CreateShuffleVector(whole, spread, picks);
}

Value* Widener::emit_vector(Instruction& instruction) {
  const auto operand = [&](unsigned i) { return vector_of(instruction.getOperand(i)); };
  const auto scalar_if_uniform = [&](Value* value) {
    return plan_.shape(value).is_uniform() ? base_of(value) : vector_of(value);
  };
  const auto with_flags = [&](Value* result) {
    auto* made = dyn_cast<Instruction>(result);
    if (made != nullptr && made->getOpcode() == instruction.getOpcode())
      made->copyIRFlags(&instruction);
    return result;
  };
  if (auto* call = dyn_cast<CallInst>(&instruction)) return emit_call_vector(*call);
  if (const auto* binary = dyn_cast<BinaryOperator>(&instruction)) {
    Value* right = operand(1);
    const bool safe = isa<ConstantInt>(binary->getOperand(1)) &&
                      cast<ConstantInt>(binary->getOperand(1))->getValue().isStrictlyPositive();
    if (binary->isIntDivRem() && !safe) {
      right = blend(mask_, builder_.CreateFreeze(right), ConstantInt::get(right->getType(), 1));
    }
    return with_flags(builder_.CreateBinOp(binary->getOpcode(), operand(0), right));
  }
  if (const auto* compare = dyn_cast<CmpInst>(&instruction)) {
    return with_flags(builder_.CreateCmp(compare->getPredicate(), operand(0), operand(1)));
  }
  if (const auto* cast = dyn_cast<CastInst>(&instruction)) {
    if (cast->getSrcTy() == cast->getDestTy()) return operand(0);
    return with_flags(builder_.CreateCast(cast->getOpcode(), operand(0), wide(cast->getDestTy())));
  }
  if (auto* address = dyn_cast<GetElementPtrInst>(&instruction)) {
    return builder_.CreateGEP(address->getSourceElementType(),
                              scalar_if_uniform(address->getPointerOperand()),
                              map_to_vector(address->indices(), scalar_if_uniform));
  }
  if (const auto* extract = dyn_cast<ExtractValueInst>(&instruction)) {
    return builder_.CreateExtractValue(operand(0), extract->getIndices());
  }
  if (const auto* insert = dyn_cast<InsertValueInst>(&instruction)) {
    return builder_.CreateInsertValue(operand(0), operand(1), insert->getIndices());
  }
  switch (instruction.getOpcode()) {
    case Instruction::FNeg:
      return with_flags(builder_.CreateFNeg(operand(0)));
    case Instruction::Freeze:
      return builder_.CreateFreeze(operand(0));
    case Instruction::Select: {
      Value* condition = scalar_if_uniform(instruction.getOperand(0));
      return condition->getType()->isVectorTy()
                 ? blend(operand(0), operand(1), operand(2))
                 : builder_.CreateSelect(condition, operand(1), operand(2));
    }
    case Instruction::ExtractElement:
    case Instruction::InsertElement:
      return emit_element_access(instruction);
    default:
      return emit_per_lane(instruction);
  }
}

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

/// A loop over the active lanes. Vectors wait in memory, where one lane is one access away.
Value* Widener::emit_per_lane(Instruction& instruction) {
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

  Instruction* copy = instruction.clone();
  for (const auto [operand, slot] : zip(copy->operands(), spilled)) {
    Type* type = operand->getType();
    operand.set(slot == nullptr ? value_in_lane(operand, lane)
                                : builder_.CreateLoad(type, builder_.CreateGEP(type, slot, lane)));
  }
  builder_.Insert(copy);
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

void Widener::emit(Instruction& instruction) {
  if (const auto* hint = dyn_cast<IntrinsicInst>(&instruction);
      hint != nullptr && hint->isAssumeLikeIntrinsic() && hint->use_empty()) {
    return;
  }
  if (role_of(instruction) != Role::none && emit_primitive(cast<CallInst>(instruction))) return;
  const LaneShape shape = plan_.shape(&instruction);
  const bool uniform_operands = all_of(instruction.operand_values(), [&](const Value* operand) {
    return plan_.shape(operand).is_uniform();
  });
  Forms forms;
  if (const auto* variable = dyn_cast<AllocaInst>(&instruction)) {
    AllocaInst* all =
        emit_alloca(*builder_.GetInsertBlock()->getParent(),
                    ArrayType::get(builder_.getInt8Ty(), lane_bytes(*variable) * width_));
    all->setAlignment(std::max(variable->getAlign(), Align(64)));
    forms.base = all;
  } else if (shape.is_affine() && uniform_operands) {
    forms.base = emit_scalar(instruction);
  } else if (shape.is_affine()) {
    emit_affine(instruction);
    return;
  } else if (auto* load = dyn_cast<LoadInst>(&instruction)) {
    forms.vector = emit_load(*load);
  } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
    emit_store(*store);
  } else {
    forms.vector = emit_vector(instruction);
  }
  forms_[&instruction] = forms;
}

}  // namespace ingot::compiler
