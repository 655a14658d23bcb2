// Rewrites what Metal has no word for in terms of what it has: vectors become scalars, accesses
// become aligned ones of 1, 2, 4 or 8 bytes, and intrinsics become arithmetic.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/ir.hpp"
#include "compiler/optimize.hpp"
#include "targets/apple/codegen/spaces.hpp"

namespace ingot::apple {
namespace {

using namespace llvm;
using namespace compiler;

/// Builds the replacement of one instruction, or returns null if it can stay.
class Expander : IRBuilder<> {
 public:
  explicit Expander(Instruction& at) : IRBuilder<>(&at), at_(at) {}

  /// LLVM's scalarizer leaves casts between a vector and a number.
  Value* vector_cast() {
    if (!isa<BitCastInst>(at_) ||
        at_.getType()->isVectorTy() == operand(0)->getType()->isVectorTy()) {
      return nullptr;
    }
    return from_bits(to_bits(operand(0)), at_.getType());
  }

  Value* operation() {
    if (auto* call = dyn_cast<IntrinsicInst>(&at_)) return intrinsic(*call);
    if (auto* test = dyn_cast<FCmpInst>(&at_)) return comparison(test->getPredicate());
    if (isa<LoadInst, StoreInst>(at_)) return access();
    if (auto* step = dyn_cast<GetElementPtrInst>(&at_)) return scaled_step(*step);
    if (at_.getOpcode() != Instruction::SRem) return nullptr;
    // Metal leaves % undefined for negative numbers.
    return CreateSub(operand(0), CreateMul(CreateSDiv(operand(0), operand(1)), operand(1)));
  }

 private:
  [[nodiscard]] Value* operand(unsigned i) const { return at_.getOperand(i); }
  [[nodiscard]] unsigned bits_of(Type* type) const {
    return at_.getDataLayout().getTypeSizeInBits(type);
  }
  static Constant* number(const Value* like, std::int64_t value) {
    return ConstantInt::get(like->getType(), value, true, true);
  }

  Value* to_bits(Value* value) {
    Type* bits = getIntNTy(bits_of(value->getType()));
    const auto* vector = dyn_cast<FixedVectorType>(value->getType());
    if (vector == nullptr) return CreateBitOrPointerCast(value, bits);
    Value* all = Constant::getNullValue(bits);
    for (unsigned i = 0; i < vector->getNumElements(); ++i) {
      Value* element = CreateZExt(to_bits(CreateExtractElement(value, i)), bits);
      all = CreateOr(CreateShl(element, i * bits_of(vector->getElementType())), all);
    }
    return all;
  }

  Value* from_bits(Value* bits, Type* type) {
    auto* vector = dyn_cast<FixedVectorType>(type);
    if (vector == nullptr) {
      return CreateBitOrPointerCast(CreateTrunc(bits, getIntNTy(bits_of(type))), type);
    }
    Value* all = PoisonValue::get(type);
    for (unsigned i = 0; i < vector->getNumElements(); ++i) {
      Type* element = vector->getElementType();
      all = CreateInsertElement(all, from_bits(CreateLShr(bits, i * bits_of(element)), element), i);
    }
    return all;
  }

  Value* access() {
    Type* type = getLoadStoreType(&at_);
    if (type->isAggregateType() || type->isVectorTy()) return nullptr;
    const std::uint64_t size = at_.getDataLayout().getTypeStoreSize(type);
    const Align piece = commonAlignment(std::min(getLoadStoreAlignment(&at_), Align(8)), size);
    if (piece.value() * 8 == bits_of(type)) return nullptr;

    const bool loads = isa<LoadInst>(at_);
    Type* whole = getIntNTy(size * 8);
    Type* part = getIntNTy(piece.value() * 8);
    Value* bits = loads ? Constant::getNullValue(whole) : CreateZExt(to_bits(operand(0)), whole);
    for (std::uint64_t done = 0; done < size; done += piece.value()) {
      Value* address = CreateInBoundsPtrAdd(address_of(at_), getInt64(done));
      if (loads) {
        Value* loaded = CreateAlignedLoad(part, address, piece, at_.isVolatile());
        bits = CreateOr(CreateShl(CreateZExt(loaded, whole), done * 8), bits);
      } else {
        CreateAlignedStore(CreateTrunc(CreateLShr(bits, done * 8), part), address, piece,
                           at_.isVolatile());
      }
    }
    return loads ? from_bits(bits, type) : bits;
  }

  /// Finds the size of the elements in an offset of bytes, so that the pointer can have a type.
  Value* scaled_step(GetElementPtrInst& step) {
    using namespace PatternMatch;
    Value* index = nullptr;
    const APInt* by = nullptr;
    if (!step.getSourceElementType()->isIntegerTy(8) || !operand(1)->getType()->isIntegerTy(64)) {
      return nullptr;
    }
    const bool shifts = match(operand(1), m_Shl(m_Value(index), m_APInt(by))) && by->ult(16);
    if (!shifts && !(match(operand(1), m_Mul(m_Value(index), m_APInt(by))) && by->ult(1U << 16U))) {
      return nullptr;
    }
    const std::uint64_t size = shifts ? std::uint64_t{1} << by->getZExtValue() : by->getZExtValue();
    return CreateGEP(ArrayType::get(getInt8Ty(), size), operand(0), index);
  }

  Value* comparison(CmpInst::Predicate predicate) {
    if (predicate != CmpInst::FCMP_ONE && predicate != CmpInst::FCMP_UEQ) return nullptr;
    Value* differ =
        CreateOr(CreateFCmpOLT(operand(0), operand(1)), CreateFCmpOGT(operand(0), operand(1)));
    return predicate == CmpInst::FCMP_ONE ? differ : CreateNot(differ);
  }

  Value* overflows(const BinaryOpIntrinsic& call, Value* result) {
    Value* a = call.getLHS();
    Value* b = call.getRHS();
    if (call.getBinaryOp() == Instruction::Mul) {
      const auto widen = [&](Value* value) {
        return CreateIntCast(value, getIntNTy(2 * bits_of(a->getType())), call.isSigned());
      };
      return CreateICmpNE(CreateMul(widen(a), widen(b)), widen(result));
    }
    const bool adds = call.getBinaryOp() == Instruction::Add;
    if (!call.isSigned()) return adds ? CreateICmpULT(result, a) : CreateICmpULT(a, b);
    return CreateIsNeg(CreateAnd(CreateXor(a, result), CreateXor(adds ? result : a, b)));
  }

  Value* checked_arithmetic(const BinaryOpIntrinsic& call) {
    Value* result = CreateBinOp(call.getBinaryOp(), call.getLHS(), call.getRHS());
    Value* overflow = overflows(call, result);
    if (isa<WithOverflowInst>(call)) {
      return CreateInsertValue(CreateInsertValue(PoisonValue::get(call.getType()), result, 0),
                               overflow, 1);
    }
    const unsigned bits = bits_of(call.getType());
    Value* limit =
        call.isSigned()
            ? CreateXor(CreateAShr(call.getLHS(), bits - 1), getInt(APInt::getSignedMaxValue(bits)))
            : number(result, call.getBinaryOp() == Instruction::Add ? -1 : 0);
    return CreateSelect(overflow, limit, result);
  }

  Value* funnel_shift(bool left) {
    const unsigned bits = bits_of(at_.getType());
    Value* by = CreateURem(operand(2), number(&at_, bits));
    // In two steps, since a shift by the whole width is undefined.
    Value* rest = CreateSub(number(&at_, bits - 1), by);
    const auto* fixed = dyn_cast<ConstantInt>(by);
    if (fixed != nullptr && !fixed->isZero()) {
      const std::uint64_t up = left ? fixed->getZExtValue() : bits - fixed->getZExtValue();
      return CreateOr(CreateShl(operand(0), up), CreateLShr(operand(1), bits - up));
    }
    return left ? CreateOr(CreateShl(operand(0), by), CreateLShr(CreateLShr(operand(1), 1), rest))
                : CreateOr(CreateShl(CreateShl(operand(0), 1), rest), CreateLShr(operand(1), by));
  }

  /// Counts or reverses the bits of a narrow number in 32 or 64 of them.
  Value* bit_function(Intrinsic::ID id) {
    const unsigned bits = bits_of(at_.getType());
    if (bits == 32 || bits >= 64) return nullptr;
    const unsigned room = bits < 32 ? 32 : 64;
    SmallVector<Value*> arguments(cast<CallInst>(at_).args());
    arguments[0] = CreateZExt(arguments[0], getIntNTy(room));
    if (id == Intrinsic::cttz) arguments[0] = CreateOr(arguments[0], std::uint64_t{1} << bits);
    Value* result = CreateIntrinsic(id, {getIntNTy(room)}, arguments);
    if (id == Intrinsic::ctlz) result = CreateSub(result, number(result, room - bits));
    if (id == Intrinsic::bitreverse) result = CreateLShr(result, room - bits);
    return CreateTrunc(result, at_.getType());
  }

  Value* swap_bytes() {
    const unsigned bits = bits_of(at_.getType());
    Value* result = number(&at_, 0);
    for (unsigned from = 0; from < bits; from += 8) {
      Value* byte = CreateAnd(CreateLShr(operand(0), from), 0xff);
      result = CreateOr(CreateShl(byte, bits - 8 - from), result);
    }
    return result;
  }

  Value* class_test(FPClassTest wanted) {
    const fltSemantics& format = operand(0)->getType()->getFltSemantics();
    const APInt infinity = APFloat::getInf(format).bitcastToAPInt();
    const APInt normal = APFloat::getSmallestNormalized(format).bitcastToAPInt();
    const APInt zero = APInt::getZero(infinity.getBitWidth());
    // Each class is a range of magnitudes, from its start to that of the next.
    const std::pair<FPClassTest, APInt> classes[] = {
        {fcZero, zero},
        {fcSubnormal, zero + 1},
        {fcNormal, normal},
        {fcInf, infinity},
        {fcSNan, infinity + 1},
        {fcQNan, infinity + normal.lshr(1)},
        {fcNone, APInt::getSignMask(zero.getBitWidth())}};
    Value* bits = to_bits(operand(0));
    Value* result = getFalse();
    for (const auto [range, next] : zip(classes, drop_begin(classes))) {
      const FPClassTest part = wanted & range.first;
      if (part == fcNone) continue;
      APInt start = range.second;
      if (part != range.first && (part & fcNegative) != fcNone) start.setSignBit();
      Value* tested = part == range.first ? CreateAnd(bits, ~classes[6].second) : bits;
      result = CreateOr(
          CreateICmpULT(CreateSub(tested, getInt(start)), getInt(next.second - range.second)),
          result);
    }
    return result;
  }

  /// Unlike fmin and fmax, these let a NaN win, and put -0 below 0.
  Value* strict_extreme(bool least) {
    Value* a = operand(0);
    Value* b = operand(1);
    Value* tie = least ? CreateOr(to_bits(a), to_bits(b)) : CreateAnd(to_bits(a), to_bits(b));
    Value* chosen = CreateSelect(least ? CreateFCmpOLT(a, b) : CreateFCmpOGT(a, b), a, b);
    chosen = CreateSelect(CreateFCmpOEQ(a, b), from_bits(tie, a->getType()), chosen);
    return CreateSelect(CreateFCmpUNO(a, a), a, chosen);
  }

  Value* power() {
    const auto* exponent = dyn_cast<ConstantInt>(operand(1));
    if (exponent == nullptr) return nullptr;
    Value* one = ConstantFP::get(at_.getType(), 1);
    Value* result = one;
    Value* square = operand(0);
    for (std::uint64_t left = exponent->getValue().abs().getZExtValue(); left != 0; left /= 2) {
      if (left % 2 != 0) result = CreateFMul(result, square);
      square = CreateFMul(square, square);
    }
    return exponent->isNegative() ? CreateFDiv(one, result) : result;
  }

  Value* intrinsic(IntrinsicInst& call) {
    if (const auto* checked = dyn_cast<BinaryOpIntrinsic>(&call))
      return checked_arithmetic(*checked);
    if (const auto* extreme = dyn_cast<MinMaxIntrinsic>(&call)) {
      if (is_contained({32U, 64U}, bits_of(call.getType()))) return nullptr;
      return CreateSelect(CreateICmp(extreme->getPredicate(), operand(0), operand(1)), operand(0),
                          operand(1));
    }
    if (const auto* order = dyn_cast<CmpIntrinsic>(&call)) {
      const auto holds = [&](CmpInst::Predicate predicate) {
        return CreateZExt(CreateICmp(predicate, operand(0), operand(1)), call.getType());
      };
      return CreateSub(holds(order->getGTPredicate()), holds(order->getLTPredicate()));
    }
    switch (const Intrinsic::ID id = call.getIntrinsicID()) {
      case Intrinsic::abs:
        return CreateSelect(CreateIsNeg(operand(0)), CreateNeg(operand(0)), operand(0));
      case Intrinsic::fshl:
      case Intrinsic::fshr:
        return funnel_shift(id == Intrinsic::fshl);
      case Intrinsic::ctpop:
      case Intrinsic::ctlz:
      case Intrinsic::cttz:
      case Intrinsic::bitreverse:
        return bit_function(id);
      case Intrinsic::bswap:
        return swap_bytes();
      case Intrinsic::is_fpclass:
        return class_test(static_cast<FPClassTest>(constant_argument(call, 1).value_or(0)));
      case Intrinsic::minimum:
      case Intrinsic::maximum:
        return strict_extreme(id == Intrinsic::minimum);
      case Intrinsic::powi:
        return power();
      case Intrinsic::expect:
      case Intrinsic::expect_with_probability:
      case Intrinsic::canonicalize:
      case Intrinsic::arithmetic_fence:
        return operand(0);
      default:
        return nullptr;
    }
  }

  Instruction& at_;
};

void expand_each(Function& entry, Value* (Expander::*expand)()) {
  for (Instruction* instruction : all_of_kind<Instruction>(entry)) {
    Expander expander(*instruction);
    if (Value* result = (expander.*expand)()) replace(*instruction, result);
  }
}

}  // namespace

void expand_operations(Function& entry) {
  expand_each(entry, &Expander::vector_cast);
  run_passes(*entry.getParent(), "scalarizer<load-store>,instsimplify,adce");
  expand_each(entry, &Expander::operation);
  run_passes(*entry.getParent(), "instsimplify,adce");
}

}  // namespace ingot::apple
