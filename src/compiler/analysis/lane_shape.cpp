#include "compiler/analysis/lane_shape.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>

#include <bit>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr std::int64_t largest_stride = std::int64_t{1} << 48U;

const APInt* constant_of(const Value* value) {
  const auto* constant = dyn_cast<ConstantInt>(value);
  return constant == nullptr ? nullptr : &constant->getValue();
}

class Rules {
 public:
  Rules(const Instruction& instruction, const LaneModel& model,
        function_ref<LaneShape(const Value*)> shape_of)
      : instruction_(instruction), model_(model), shape_of_(shape_of) {}

  [[nodiscard]] ShapeRule apply() const {
    if (const auto* variable = dyn_cast<AllocaInst>(&instruction_)) {
      if (variable->hasMetadata(interleaved_metadata)) return {LaneShape::uniform()};
      return {affine(static_cast<std::int64_t>(lane_bytes(*variable)), 0)};
    }
    if (role_of(instruction_) != Role::none && callee_name(instruction_) != primitive::reaches) {
      return {primitive_shape()};
    }
    if ((instruction_.isAtomic() && !isa<FenceInst>(instruction_)) || instruction_.isVolatile()) {
      return {LaneShape::varying()};
    }
    const auto operands = map_to_vector(instruction_.operand_values(), shape_of_);
    if (all_of(operands, [](const LaneShape& shape) { return shape.is_uniform(); })) {
      return {LaneShape::uniform()};
    }
    if (const std::optional<Selection> selection = selection_of(instruction_))
      return {selected(*selection)};
    if (!all_of(operands, [](const LaneShape& shape) { return shape.is_affine(); }) ||
        !instruction_.getType()->isIntOrPtrTy()) {
      return {LaneShape::varying()};
    }
    ShapeRule rule = arithmetic();
    if (!rule.shape.is_affine()) return {LaneShape::varying()};
    rule.shape.guarded =
        rule.needs_guard || any_of(operands, [](const LaneShape& shape) { return shape.guarded; });
    if (bits() == 1 && !rule.shape.is_uniform()) return {LaneShape::varying()};
    return rule;
  }

 private:
  [[nodiscard]] unsigned bits(const Value* value = nullptr) const {
    Type* type = (value == nullptr ? &instruction_ : value)->getType();
    return static_cast<unsigned>(instruction_.getDataLayout().getTypeSizeInBits(type));
  }

  [[nodiscard]] LaneShape operand(unsigned index) const {
    const Value* value = instruction_.getOperand(index);
    LaneShape shape = shape_of_(value);
    if (shape.is_uniform() && value->getType()->isIntegerTy()) {
      shape.alignment =
          computeKnownBits(value, instruction_.getDataLayout()).countMinTrailingZeros();
    }
    return shape;
  }

  [[nodiscard]] LaneShape affine(std::int64_t stride, unsigned alignment) const {
    if (bits() < 64) stride = SignExtend64(static_cast<std::uint64_t>(stride), bits());
    if (stride > largest_stride || stride < -largest_stride) return LaneShape::varying();
    return {
        .kind = LaneShape::Kind::affine, .stride = stride, .alignment = std::min(alignment, 64U)};
  }

  [[nodiscard]] LaneShape scaled(const LaneShape& shape, const APInt& factor) const {
    std::int64_t stride = 0;
    if (factor.getSignificantBits() > 64 ||
        __builtin_mul_overflow(shape.stride, factor.getSExtValue(), &stride)) {
      return LaneShape::varying();
    }
    return affine(stride, shape.alignment + factor.countr_zero());
  }

  /// The low bits in which the lanes' offsets lie.
  [[nodiscard]] unsigned span_bits(const LaneShape& shape) const {
    return std::bit_width(static_cast<std::uint64_t>(std::abs(shape.stride)) * (model_.width - 1));
  }

  /// Whether all lanes agree on the bits above `span_bits`.
  [[nodiscard]] bool shares_high_bits(const LaneShape& shape) const {
    return shape.stride >= 0 && span_bits(shape) <= shape.alignment;
  }

  /// For an operation that keeps to `result` except where its first operand crosses some boundary.
  [[nodiscard]] ShapeRule unless_crossing(const LaneShape& result, bool cannot_cross) const {
    if (span_bits(operand(0)) >= bits(instruction_.getOperand(0))) return {LaneShape::varying()};
    return {result, !cannot_cross && operand(0).stride != 0};
  }

  [[nodiscard]] LaneShape primitive_shape() const {
    const StringRef name = callee_name(instruction_);
    const auto& call = cast<CallInst>(instruction_);
    const unsigned whole = std::countr_zero(model_.width);
    if (name == primitive::lane) return affine(1, 64);
    if (name == primitive::thread_index) return affine(1, model_.aligned_index ? whole : 0);
    if (name == primitive::thread_position && !model_.rows) return LaneShape::varying();
    if (name == primitive::thread_position || name == primitive::range_index) {
      if (constant_argument(call, 0) != 0) return LaneShape::uniform();
      return affine(1, name == primitive::range_index ? 0 : whole);
    }
    if (name == primitive::simd_shuffle) {
      return shape_of_(call.getArgOperand(1)).is_uniform() ? LaneShape::uniform()
                                                           : LaneShape::varying();
    }
    return name == primitive::print_reserve ? LaneShape::varying() : LaneShape::uniform();
  }

  [[nodiscard]] LaneShape address() const {
    std::int64_t stride = operand(0).stride;
    for (auto index = gep_type_begin(instruction_); index != gep_type_end(instruction_); ++index) {
      const LaneShape shape = shape_of_(index.getOperand());
      if (shape.stride == 0) continue;
      const LaneShape step =
          scaled(shape, APInt(64, index.getSequentialElementStride(instruction_.getDataLayout())));
      if (!step.is_affine() || bits(index.getOperand()) != 64) return LaneShape::varying();
      stride += step.stride;
    }
    return affine(stride, 0);
  }

  [[nodiscard]] ShapeRule masked() const {
    const LaneShape x = operand(0);
    const APInt* mask = constant_of(instruction_.getOperand(1));
    if (mask == nullptr) return {LaneShape::varying()};
    const unsigned span = span_bits(x);
    if (shares_high_bits(x) && mask->countr_zero() >= span) return {LaneShape::uniform()};
    // Bits below the stride's lowest are the same in every lane.
    const unsigned fixed = std::countr_zero(static_cast<std::uint64_t>(x.stride));
    if (mask->getActiveBits() <= fixed) return {LaneShape::uniform()};
    const APInt filled = *mask | APInt::getLowBitsSet(bits(), fixed);
    if (filled.countr_one() < span || (!shares_high_bits(x) && !filled.isMask())) {
      return {LaneShape::varying()};
    }
    return unless_crossing(affine(x.stride, x.alignment), shares_high_bits(x));
  }

  [[nodiscard]] ShapeRule shifted_right() const {
    const LaneShape x = operand(0);
    const APInt* amount = constant_of(instruction_.getOperand(1));
    if (amount == nullptr || amount->uge(std::min(bits(), 63U))) return {LaneShape::varying()};
    const auto by = static_cast<unsigned>(amount->getZExtValue());
    if (x.stride % (std::int64_t{1} << by) == 0) {
      return unless_crossing(
          affine(x.stride / (std::int64_t{1} << by), x.alignment - std::min(x.alignment, by)),
          shares_high_bits(x));
    }
    if (by < span_bits(x)) return {LaneShape::varying()};
    return unless_crossing(affine(0, 0), shares_high_bits(x));
  }

  /// Splitting a flat index into row and column: neighbours mostly share their row.
  [[nodiscard]] ShapeRule divided(bool remainder) const {
    const LaneShape x = operand(0);
    const APInt* divisor = constant_of(instruction_.getOperand(1));
    if (!operand(1).is_uniform() || x.stride < 0 ||
        (divisor != nullptr && divisor->getActiveBits() <= span_bits(x))) {
      return {LaneShape::varying()};
    }
    return {unless_crossing(affine(remainder ? x.stride : 0, 0), false).shape, true};
  }

  /// `index < 32` is the same in all lanes of a SIMD-group.
  [[nodiscard]] LaneShape compared() const {
    const auto& compare = cast<ICmpInst>(instruction_);
    const LaneShape x = operand(0);
    if (compare.isEquality() || !shares_high_bits(x) || !operand(1).is_uniform() ||
        span_bits(x) >= bits(compare.getOperand(0))) {
      return LaneShape::varying();
    }
    unsigned alignment = operand(1).alignment;
    if (ICmpInst::isGT(compare.getPredicate()) || ICmpInst::isLE(compare.getPredicate())) {
      const APInt* limit = constant_of(compare.getOperand(1));
      alignment = limit == nullptr ? 0 : limit->countr_one();
    }
    return alignment >= span_bits(x) ? LaneShape::uniform() : LaneShape::varying();
  }

  /// In `x == 0 ? last : x - 1`, all lanes mostly take the same side: the one that moves with them.
  [[nodiscard]] LaneShape selected(const Selection& selection) const {
    const LaneShape a = shape_of_(selection.if_true);
    const LaneShape b = shape_of_(selection.if_false);
    if (!instruction_.getType()->isIntOrPtrTy() || bits() == 1 || !a.is_affine() || !b.is_affine())
      return LaneShape::varying();
    if (shape_of_(selection.condition).is_uniform() && a.stride == b.stride) return a.merged(b);
    const auto* compare = dyn_cast<ICmpInst>(selection.condition);
    if (!model_.long_rows || compare == nullptr) return LaneShape::varying();
    const LaneShape x = shape_of_(compare->getOperand(0));
    const LaneShape y = shape_of_(compare->getOperand(1));
    if (!x.is_affine() || !y.is_affine() || (x.stride == 0) == (y.stride == 0) ||
        (a.stride != b.stride && a.stride != 0 && b.stride != 0)) {
      return LaneShape::varying();
    }
    // Lanes that move cannot all be equal to one value, whichever side that would choose.
    const bool first =
        compare->isEquality() ? compare->getPredicate() == CmpInst::ICMP_NE : a.stride != 0;
    LaneShape shape = affine((first ? a : b).stride, 0);
    shape.guarded = true;
    return shape;
  }

  [[nodiscard]] ShapeRule arithmetic() const {
    const unsigned opcode = instruction_.getOpcode();
    if (opcode == Instruction::GetElementPtr) return {address()};
    if (isa<LoadInst>(instruction_)) return {LaneShape::varying()};
    const LaneShape x = operand(0);
    const LaneShape y = instruction_.getNumOperands() > 1 ? operand(1) : x;
    const APInt* constant =
        isa<BinaryOperator>(instruction_) ? constant_of(instruction_.getOperand(1)) : nullptr;
    if (isa<BinaryOperator>(instruction_) && !instruction_.isIntDivRem() && x.stride == 0 &&
        y.stride == 0) {
      return {affine(0, 0)};
    }
    switch (opcode) {
      case Instruction::Or:
        if (!cast<PossiblyDisjointInst>(instruction_).isDisjoint()) break;
        [[fallthrough]];
      case Instruction::Add:
        return {affine(x.stride + y.stride, std::min(x.alignment, y.alignment))};
      case Instruction::Sub:
        return {affine(x.stride - y.stride, std::min(x.alignment, y.alignment))};
      case Instruction::Xor:
        if (constant == nullptr) break;
        if (constant->isAllOnes()) return {affine(-x.stride, 0)};
        if (!shares_high_bits(x) || constant->countr_zero() < span_bits(x)) break;
        return {affine(x.stride, std::min(x.alignment, constant->countr_zero()))};
      case Instruction::Mul:
        if (constant == nullptr) break;
        return {scaled(x, *constant)};
      case Instruction::Shl:
        if (constant == nullptr || constant->uge(62)) break;
        return {scaled(x, APInt::getOneBitSet(64, constant->getZExtValue()))};
      case Instruction::And:
        return masked();
      case Instruction::LShr:
      case Instruction::AShr:
        return shifted_right();
      case Instruction::UDiv:
      case Instruction::SDiv:
      case Instruction::URem:
      case Instruction::SRem:
        return divided(opcode == Instruction::URem || opcode == Instruction::SRem);
      case Instruction::IntToPtr:
        if (bits(instruction_.getOperand(0)) != 64) break;
        [[fallthrough]];
      case Instruction::Trunc:
      case Instruction::PtrToInt:
      case Instruction::Freeze:
        if (bits() > bits(instruction_.getOperand(0))) break;
        return {affine(x.stride, x.alignment)};
      case Instruction::ZExt:
      case Instruction::SExt:
        return unless_crossing(affine(x.stride, x.alignment), shares_high_bits(x));
      case Instruction::ICmp:
        return {compared()};
      default:
        // A clamped index mostly is not.
        if (!isa<MinMaxIntrinsic>(instruction_) || !y.is_uniform()) break;
        return unless_crossing(affine(x.stride, 0), false);
    }
    return {LaneShape::varying()};
  }

  const Instruction& instruction_;
  const LaneModel& model_;
  function_ref<LaneShape(const Value*)> shape_of_;
};

}  // namespace

LaneModel LaneModel::of_simd_groups(const abi::Facts& facts) {
  const Dim3 size = facts.threads;
  const bool rows = facts.knows_threads() && (size.x % 32 == 0 || size.count() == size.x);
  return {.width = 32, .rows = rows, .aligned_index = true};
}

LaneShape LaneShape::merged(const LaneShape& other) const {
  if (kind == Kind::unset) return other;
  if (other.kind == Kind::unset) return *this;
  if (!is_affine() || !other.is_affine() || stride != other.stride) return varying();
  return {.kind = kind,
          .stride = stride,
          .alignment = std::min(alignment, other.alignment),
          .guarded = guarded || other.guarded};
}

ShapeRule shape_rule(const Instruction& instruction, const LaneModel& model,
                     function_ref<LaneShape(const Value*)> shape_of) {
  return Rules(instruction, model, shape_of).apply();
}

std::optional<Selection> selection_of(const Instruction& instruction) {
  if (isa<SelectInst>(instruction)) {
    return Selection{instruction.getOperand(0), instruction.getOperand(1),
                     instruction.getOperand(2)};
  }
  if (!isa<ZExtInst, SExtInst>(instruction) ||
      !instruction.getOperand(0)->getType()->isIntegerTy(1))
    return std::nullopt;
  Type* type = instruction.getType();
  return Selection{instruction.getOperand(0),
                   ConstantInt::getSigned(type, isa<ZExtInst>(instruction) ? 1 : -1),
                   Constant::getNullValue(type)};
}

std::uint64_t lane_bytes(const AllocaInst& variable) {
  const auto bytes = variable.getAllocationSize(variable.getDataLayout());
  return alignTo(std::max<std::uint64_t>(bytes.value_or(TypeSize::getZero()), 1),
                 variable.getAlign());
}

}  // namespace ingot::compiler
