// Values that step evenly from lane to lane, and so are computed and compared as scalars.

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "targets/cpu/codegen/widener.hpp"

namespace ingot::compiler {

using namespace llvm;

namespace {

bool is_signed_operation(const Instruction& instruction) {
  if (const auto* clamp = dyn_cast<MinMaxIntrinsic>(&instruction)) return clamp->isSigned();
  return is_contained({Instruction::AShr, Instruction::SDiv, Instruction::SRem},
                      instruction.getOpcode());
}

}  // namespace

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

/// An inactive lane's value may be poison, and the first lane may be inactive.
Value* Widener::settled(Value* test) {
  return isa<Constant>(mask_) ? test : builder_.CreateFreeze(test);
}

/// For an extension or a mask of low bits, one comparison shows that no lane is past the bend. A
/// bounds check often implies it. Null for other operations.
Value* Widener::has_headroom(Instruction& instruction) {
  using namespace PatternMatch;
  Value* first = instruction.getOperand(0);
  const std::int64_t span = plan_.shape(first).stride * (width_ - 1);
  if (span <= 0) return nullptr;
  const unsigned bits = first->getType()->getIntegerBitWidth();
  const auto less_span = [&](const APInt& most) { return builder_.getInt(most - span); };
  if (isa<ZExtInst>(instruction))
    return builder_.CreateICmpULE(base_of(first), less_span(APInt::getMaxValue(bits)));
  if (isa<SExtInst>(instruction))
    return builder_.CreateICmpSLE(base_of(first), less_span(APInt::getSignedMaxValue(bits)));
  const APInt* low = nullptr;
  if (!match(&instruction, m_And(m_Value(), m_LowBitMask(low))) || low->ult(span)) return nullptr;
  return builder_.CreateICmpULE(base_of(&instruction), less_span(*low));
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
  return compare == nullptr ? nullptr : compare_all_lanes(*compare, expected);
}

Value* Widener::compare_all_lanes(const ICmpInst& compare, bool expected) {
  CmpInst::Predicate predicate = expected ? compare.getPredicate() : compare.getInversePredicate();
  Value* a = compare.getOperand(0);
  Value* b = compare.getOperand(1);
  if (plan_.shape(a).stride == 0) {
    std::swap(a, b);
    predicate = CmpInst::getSwappedPredicate(predicate);
  }
  const LaneShape shape = plan_.shape(a);
  const std::uint64_t bits = compare.getDataLayout().getTypeSizeInBits(a->getType());
  const bool in_step = plan_.shape(b).stride == shape.stride;
  if (!shape.is_affine() || !plan_.shape(b).is_affine() ||
      (plan_.shape(b).stride != 0 && !in_step) || !isIntN(bits, shape.stride * width_)) {
    return nullptr;
  }
  Value* holds = nullptr;
  if (in_step) {
    holds = builder_.CreateICmp(predicate, base_of(a), base_of(b));
    if (shape.stride != 0 && ICmpInst::isRelational(predicate)) {
      const bool is_signed = ICmpInst::isSigned(predicate);
      holds = builder_.CreateAnd({holds, does_not_wrap(a, is_signed), does_not_wrap(b, is_signed)});
    }
  } else if (predicate == CmpInst::ICMP_ULT && shape.stride > 0 && a->getType()->isIntegerTy()) {
    // A bounds check. Its extent seldom changes, so this leaves one comparison in a loop.
    Value* span = ConstantInt::get(a->getType(), shape.stride * (width_ - 1));
    holds = builder_.CreateICmpULT(
        base_of(a), builder_.CreateBinaryIntrinsic(Intrinsic::usub_sat, base_of(b), span));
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
  return settled(builder_.CreateAnd({holds, guard_of(a), guard_of(b)}));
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

/// Its guard holds if all lanes take the same side, and that side has the result's stride.
void Widener::emit_selection(Instruction& instruction, const Selection& selection) {
  const LaneShape shape = plan_.shape(&instruction);
  const auto all_take = [&](Value* side, bool truth) {
    Value* all = plan_.shape(side).stride == shape.stride ? in_all_lanes(selection.condition, truth)
                                                          : nullptr;
    return all != nullptr ? all : builder_.getFalse();
  };
  Value* first = all_take(selection.if_true, true);
  Forms forms{.base = builder_.CreateSelect(first, base_of(selection.if_true),
                                            base_of(selection.if_false))};
  if (shape.guarded) {
    // The side that is not taken may be poison, and so may its guard.
    Value* second = builder_.CreateLogicalAnd(all_take(selection.if_false, false),
                                              guard_of(selection.if_false));
    forms.guard = settled(builder_.CreateSelect(first, guard_of(selection.if_true), second));
    forms.vector = emit_vector(instruction);
  }
  forms_[&instruction] = forms;
}

void Widener::emit_affine(Instruction& instruction) {
  if (const std::optional<Selection> selection = selection_of(instruction)) {
    emit_selection(instruction, *selection);
    return;
  }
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
    const bool bends = shape_rule(instruction, plan_.model(), shape_of).needs_guard;
    if (Value* room = bends ? has_headroom(instruction) : nullptr) {
      tests.push_back(room);
    } else if (bends) {
      tests.push_back(builder_.CreateICmpEQ(apply(last_lane(first)), last_lane(&instruction)));
      const bool is_signed = is_signed_operation(instruction);
      if (!isa<CastInst>(instruction)) tests.push_back(does_not_wrap(first, is_signed));
      if (is_signed && instruction.isIntDivRem()) {
        tests.push_back(builder_.CreateIsNotNeg(
            builder_.CreateOr(base_of(first), base_of(instruction.getOperand(1)))));
      }
    }
    forms.guard = settled(builder_.CreateAnd(tests));
    forms.vector = emit_vector(instruction);
  }
  forms_[&instruction] = forms;
}

}  // namespace ingot::compiler
