// Chooses the form of each instruction, and writes those that are one vector operation.

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"
#include "targets/cpu/codegen/widener.hpp"

namespace ingot::compiler {

using namespace llvm;

namespace {

bool has_narrow_dividend(const BinaryOperator& division) {
  const KnownBits known = computeKnownBits(division.getOperand(0), division.getDataLayout());
  return known.getBitWidth() <= 32 ||
         (known.getBitWidth() == 64 && known.countMaxActiveBits() < 32);
}

/// No x86 divides vectors of integers. For a narrow dividend, the rounding of a `double` quotient
/// never reaches the next integer.
Value* divide_as_reals(IRBuilder<>& builder, const BinaryOperator& division, Value* left,
                       Value* right) {
  const unsigned opcode = division.getOpcode();
  const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  Type* type = left->getType();
  Type* narrow = type->getWithNewBitWidth(32);
  Type* reals = type->getWithNewType(builder.getDoubleTy());
  const auto real = [&](Value* value) {
    return is_signed ? builder.CreateSIToFP(value, reals) : builder.CreateUIToFP(value, reals);
  };
  Value* dividend = real(builder.CreateIntCast(left, narrow, is_signed));
  Value* ratio = builder.CreateFDiv(dividend, real(right));
  Value* whole =
      is_signed ? builder.CreateFPToSI(ratio, narrow) : builder.CreateFPToUI(ratio, narrow);
  Value* quotient = builder.CreateIntCast(builder.CreateFreeze(whole), type, is_signed);
  if (opcode == Instruction::SDiv || opcode == Instruction::UDiv) return quotient;
  return builder.CreateSub(left, builder.CreateMul(quotient, right));
}

}  // namespace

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
      if (has_narrow_dividend(*binary))
        return divide_as_reals(builder_, *binary, operand(0), right);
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
    if (forms_.contains(variable)) return;  // Both forms of a function share it.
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
    forms.vector = share(*load, Path::usual, [&] { return emit_load(*load); });
  } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
    share(*store, Path::usual, [&] {
      emit_store(*store);
      return nullptr;
    });
  } else {
    forms.vector = emit_vector(instruction);
  }
  forms_[&instruction] = forms;
}

}  // namespace ingot::compiler
