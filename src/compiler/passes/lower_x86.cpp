// Rewrites the intrinsics of SSE, AVX, AVX2, FMA, F16C and BMI, and the common ones of AVX-512, as
// portable code with x86's meaning. Clang has already done so for most of <immintrin.h>; these are
// the rest. Rounding is to nearest, as everywhere in a kernel. An intrinsic that the tables lack
// stays, for `validate` to refuse.

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cmath>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using Predicate = CmpInst::Predicate;

unsigned count_of(const Type* type) { return cast<FixedVectorType>(type)->getNumElements(); }
unsigned count_of(const Value* vector) { return count_of(vector->getType()); }
unsigned bits_of(const Value* value) { return value->getType()->getScalarSizeInBits(); }
/// Most instructions treat each 128 bits of a wider vector on their own.
unsigned per_part(const Value* vector) { return 128 / bits_of(vector); }

/// Writes the code for one call. Any arguments after its `operands` are AVX-512's.
struct Emitter : IRBuilder<> {
  Emitter(CallInst& call, unsigned operands)
      : IRBuilder<>(&call),
        call(call),
        operands(operands),
        type(call.getType()),
        a(operands > 0 ? call.getArgOperand(0) : nullptr),
        b(operands > 1 ? call.getArgOperand(1) : nullptr),
        c(operands > 2 ? call.getArgOperand(2) : nullptr) {}

  [[nodiscard]] unsigned immediate() const {
    return static_cast<unsigned>(constant_argument(call, operands - 1).value_or(0));
  }
  [[nodiscard]] Constant* zero() const { return Constant::getNullValue(type->getScalarType()); }
  Value* at(Value* vector, unsigned index) { return CreateExtractElement(vector, index); }

  /// The result whose element `i` is `element(i)`.
  Value* each(function_ref<Value*(unsigned)> element) {
    Value* result = PoisonValue::get(type);
    for (unsigned i = 0; i < count_of(type); ++i) {
      result = CreateInsertElement(result, element(i), i);
    }
    return result;
  }

  Value* as_integers(Value* value) {
    return CreateBitCast(value, VectorType::getInteger(cast<VectorType>(value->getType())));
  }
  Value* signs(Value* vector) { return CreateIsNeg(as_integers(vector)); }
  Value* widened(Value* value, bool is_signed) {
    return CreateIntCast(value, value->getType()->getWithNewBitWidth(32), is_signed);
  }

  /// A signed `value`, clamped to the range of the result's elements.
  Value* saturated(Value* value, bool is_signed) {
    const unsigned bits = type->getScalarSizeInBits();
    const auto bound = [&](std::int64_t n) { return ConstantInt::getSigned(value->getType(), n); };
    Value* raised =
        CreateBinaryIntrinsic(Intrinsic::smax, value, bound(is_signed ? minIntN(bits) : 0));
    Value* most = bound(maxIntN(is_signed ? bits : bits + 1));
    return CreateTrunc(CreateBinaryIntrinsic(Intrinsic::smin, raised, most), type->getScalarType());
  }

  /// What `emit` gives if `condition` holds, and it runs only then. Null if `otherwise` is.
  Value* only_if(Value* condition, Value* otherwise, function_ref<Value*()> emit) {
    BasicBlock* before = call.getParent();
    Instruction* end = SplitBlockAndInsertIfThen(condition, &call, false);
    SetInsertPoint(end);
    Value* value = emit();
    SetInsertPoint(&call);
    if (otherwise == nullptr) return nullptr;
    PHINode* merged = PHINode::Create(value->getType(), 2, "", call.getParent()->begin());
    merged->addIncoming(value, end->getParent());
    merged->addIncoming(otherwise, before);
    return merged;
  }

  CallInst& call;
  unsigned operands;
  Type* type;
  Value* a;
  Value* b;
  Value* c;
};

// Floating point.

/// The second operand if either is a NaN, or if both are zeros.
template <Predicate keeps_first>
Value* extreme(Emitter& e) {
  return e.CreateSelect(e.CreateFCmp(keeps_first, e.a, e.b), e.a, e.b);
}

template <Instruction::BinaryOps operation>
Value* arithmetic(Emitter& e) {
  return e.CreateBinOp(operation, e.a, e.b);
}

Value* compare(Emitter& e) {
  using enum CmpInst::Predicate;
  // The next 16 differ only in which NaNs raise an exception.
  constexpr std::array order{FCMP_OEQ, FCMP_OLT, FCMP_OLE, FCMP_UNO, FCMP_UNE, FCMP_UGE,
                             FCMP_UGT, FCMP_ORD, FCMP_UEQ, FCMP_ULT, FCMP_ULE, FCMP_FALSE,
                             FCMP_ONE, FCMP_OGE, FCMP_OGT, FCMP_TRUE};
  Value* holds = e.CreateFCmp(order[e.immediate() % order.size()], e.a, e.b);
  return e.CreateBitCast(e.CreateSExt(holds, VectorType::getInteger(cast<VectorType>(e.type))),
                         e.type);
}

template <Predicate predicate>
Value* compare_first(Emitter& e) {
  return e.CreateZExt(e.CreateFCmp(predicate, e.at(e.a, 0), e.at(e.b, 0)), e.type);
}

Value* emit_whole(Emitter& e, Value* x) {
  constexpr std::array modes{Intrinsic::rint, Intrinsic::floor, Intrinsic::ceil, Intrinsic::trunc};
  const unsigned mode = (e.immediate() & 4U) != 0 ? 0 : e.immediate() % 4;
  return e.CreateUnaryIntrinsic(modes[mode], x);
}

Value* round_to_whole(Emitter& e) { return emit_whole(e, e.c != nullptr ? e.b : e.a); }

/// Processors differ in their estimates, and agree only that subnormal numbers count as zeros.
template <bool of_root>
Value* reciprocal(Emitter& e) {
  const auto flushed = [&](Value* x) {
    Value* tiny = e.CreateFCmpOLT(e.CreateUnaryIntrinsic(Intrinsic::fabs, x),
                                  ConstantFP::get(e.type, std::numeric_limits<float>::min()));
    return e.CreateSelect(tiny, e.CreateCopySign(ConstantFP::getZero(e.type), x), x);
  };
  Value* x = of_root ? e.CreateUnaryIntrinsic(Intrinsic::sqrt, flushed(e.a)) : flushed(e.a);
  return flushed(e.CreateFDiv(ConstantFP::get(e.type, 1), x));
}

/// AVX-512's estimates keep subnormal numbers.
template <bool of_root>
Value* fine_reciprocal(Emitter& e) {
  return e.CreateFDiv(ConstantFP::get(e.type, 1),
                      of_root ? e.CreateUnaryIntrinsic(Intrinsic::sqrt, e.a) : e.a);
}

/// To a multiple of a power of two. What is too large to scale is such a multiple already.
Value* round_to_fraction(Emitter& e) {
  const unsigned digits = (e.immediate() >> 4U) % 16;
  if (digits == 0) return emit_whole(e, e.a);
  Value* scale = ConstantFP::get(e.type, 1U << digits);
  Value* scaled = e.CreateFMul(e.a, scale);
  Value* overflows = e.CreateFCmpOEQ(e.CreateUnaryIntrinsic(Intrinsic::fabs, scaled),
                                     ConstantFP::getInfinity(e.type));
  return e.CreateSelect(overflows, e.a, e.CreateFDiv(emit_whole(e, scaled), scale));
}

/// The least integer for a NaN, and for a real that does not fit.
template <Intrinsic::ID rounding>
Value* to_integer(Emitter& e) {
  const unsigned bits = e.type->getScalarSizeInBits();
  const auto convert = [&](unsigned i) -> Value* {
    if (i >= count_of(e.a)) return e.zero();
    Value* whole = e.CreateUnaryIntrinsic(rounding, e.at(e.a, i));
    Value* fits = e.CreateFCmpOLT(
        e.CreateUnaryIntrinsic(Intrinsic::fabs, whole),
        ConstantFP::get(whole->getType(), std::ldexp(1, static_cast<int>(bits) - 1)));
    return e.CreateSelect(fits, e.CreateFPToSI(whole, e.type->getScalarType()),
                          e.getInt(APInt::getSignedMinValue(bits)));
  };
  return e.type->isVectorTy() ? e.each(convert) : convert(0);
}

Value* to_floats(Emitter& e) {
  return e.each([&](unsigned i) {
    return i < count_of(e.a) ? e.CreateFPTrunc(e.at(e.a, i), e.getFloatTy()) : e.zero();
  });
}

Value* first_to_float(Emitter& e) {
  return e.CreateInsertElement(e.a, e.CreateFPTrunc(e.at(e.b, 0), e.getFloatTy()), e.getInt32(0));
}

/// Rounds to nearest, and steps back if that went the wrong way for the mode.
Value* to_halves(Emitter& e) {
  const unsigned mode = (e.immediate() & 4U) != 0 ? 0 : e.immediate() % 4;
  return e.each([&](unsigned i) -> Value* {
    if (i >= count_of(e.a)) return e.zero();
    Value* x = e.at(e.a, i);
    Value* half = e.CreateFPTrunc(x, e.getHalfTy());
    Value* bits = e.CreateBitCast(half, e.getInt16Ty());
    if (mode == 0) return bits;
    Value* outwards = e.getFalse();
    if (mode != 3) outwards = mode == 1 ? e.CreateIsNeg(bits) : e.CreateIsNotNeg(bits);
    Value* got = e.CreateUnaryIntrinsic(Intrinsic::fabs, e.CreateFPExt(half, x->getType()));
    Value* wanted = e.CreateUnaryIntrinsic(Intrinsic::fabs, x);
    return e.CreateAdd(
        bits, e.CreateSelect(outwards, e.CreateZExt(e.CreateFCmpOLT(got, wanted), e.getInt16Ty()),
                             e.CreateSExt(e.CreateFCmpOGT(got, wanted), e.getInt16Ty())));
  });
}

Value* subtract_and_add(Emitter& e) {
  return e.each([&](unsigned i) {
    Value* x = e.at(e.a, i);
    Value* y = e.at(e.b, i);
    if (e.c == nullptr) return i % 2 == 0 ? e.CreateFSub(x, y) : e.CreateFAdd(x, y);
    return e.CreateFMA(x, y, i % 2 == 0 ? e.CreateFNeg(e.at(e.c, i)) : e.at(e.c, i));
  });
}

Value* dot_product(Emitter& e) {
  const unsigned width = per_part(e.a);
  return e.each([&](unsigned i) -> Value* {
    if (((e.immediate() >> (i % width)) & 1U) == 0) return e.zero();
    const auto product = [&](unsigned k) -> Value* {
      const unsigned from = (i / width * width) + k;
      if (((e.immediate() >> (4 + k)) & 1U) == 0) return e.zero();
      return e.CreateFMul(e.at(e.a, from), e.at(e.b, from));
    };
    const auto pair = [&](unsigned k) {
      Value* first = product(k);
      return e.CreateFAdd(first, product(k + 1));
    };
    Value* low = pair(0);
    return width == 2 ? low : e.CreateFAdd(low, pair(2));
  });
}

// Integers.

/// Each part has the results for the pairs of `a`, and then those for `b`.
template <Instruction::BinaryOps operation, bool saturates = false>
Value* horizontal(Emitter& e) {
  const unsigned width = per_part(e.a);
  return e.each([&](unsigned i) {
    Value* from = i % width < width / 2 ? e.a : e.b;
    const unsigned first = (i / width * width) + (2 * i % width);
    Value* x = e.at(from, first);
    Value* y = e.at(from, first + 1);
    if (!saturates) return e.CreateBinOp(operation, x, y);
    return e.CreateBinaryIntrinsic(
        operation == Instruction::Add ? Intrinsic::sadd_sat : Intrinsic::ssub_sat, x, y);
  });
}

template <bool is_signed>
Value* pack(Emitter& e) {
  const unsigned width = per_part(e.a);
  return e.each([&](unsigned i) {
    Value* from = i / width % 2 == 0 ? e.a : e.b;
    return e.saturated(e.at(from, (i / (2 * width) * width) + (i % width)), is_signed);
  });
}

/// The product, plus `half`, without its low `shift` bits.
template <bool is_signed, unsigned shift, unsigned half = 0>
Value* multiply_high(Emitter& e) {
  Value* x = e.widened(e.a, is_signed);
  Value* product = e.CreateMul(x, e.widened(e.b, is_signed));
  Value* rounded = e.CreateAdd(product, ConstantInt::get(x->getType(), half));
  return e.CreateTrunc(e.CreateLShr(rounded, shift), e.type);
}

/// Of bytes, those of `a` are unsigned, and the sums saturate.
Value* multiply_pairs(Emitter& e) {
  const bool bytes = bits_of(e.a) == 8;
  Value* x = e.widened(e.a, !bytes);
  Value* products = e.CreateMul(x, e.widened(e.b, true));
  return e.each([&](unsigned i) {
    Value* first = e.at(products, 2 * i);
    Value* sum = e.CreateAdd(first, e.at(products, (2 * i) + 1));
    return bytes ? e.saturated(sum, true) : sum;
  });
}

Value* average(Emitter& e) {
  Value* either = e.CreateOr(e.a, e.b);
  return e.CreateSub(either, e.CreateLShr(e.CreateXor(e.a, e.b), 1));
}

Value* apply_sign(Emitter& e) {
  Value* negative = e.CreateIsNeg(e.b);
  Value* signed_a = e.CreateSelect(negative, e.CreateNeg(e.a), e.a);
  return e.CreateSelect(e.CreateIsNull(e.b), Constant::getNullValue(e.type), signed_a);
}

Value* emit_distance(Emitter& e, unsigned in_a, unsigned in_b, unsigned bytes) {
  Value* sum = e.zero();
  for (unsigned k = 0; k < bytes; ++k) {
    Value* x = e.widened(e.at(e.a, in_a + k), false);
    Value* difference = e.CreateSub(x, e.widened(e.at(e.b, in_b + k), false));
    Value* size = e.CreateBinaryIntrinsic(Intrinsic::abs, difference, e.getFalse());
    sum = e.CreateAdd(sum, e.CreateZExtOrTrunc(size, sum->getType()));
  }
  return sum;
}

Value* distances(Emitter& e) {
  return e.each([&](unsigned i) { return emit_distance(e, 8 * i, 8 * i, 8); });
}

Value* sliding_distances(Emitter& e) {
  return e.each([&](unsigned i) {
    const unsigned part = i / 8;
    const unsigned choice = e.immediate() >> (3 * part);
    return emit_distance(e, (16 * part) + (choice & 4U) + (i % 8), (16 * part) + (4 * (choice % 4)),
                         4);
  });
}

/// The least element, and then its first position.
Value* find_least(Emitter& e) {
  Value* least = e.getInt32(~0U);
  for (unsigned i = 0; i < count_of(e.a); ++i) {
    Value* key = e.CreateOr(e.CreateShl(e.widened(e.at(e.a, i), false), 16), i);
    least = e.CreateBinaryIntrinsic(Intrinsic::umin, least, key);
  }
  return e.each([&](unsigned i) {
    return i > 1 ? e.zero() : e.CreateTrunc(e.CreateLShr(least, i == 0 ? 16 : 0), e.getInt16Ty());
  });
}

/// A distance of the element's width or more shifts everything out.
template <Instruction::BinaryOps direction, bool each_its_own = false>
Value* shift(Emitter& e) {
  Value* distance = e.b;
  if (!each_its_own && distance->getType()->isVectorTy()) {
    distance = e.at(e.CreateBitCast(distance, FixedVectorType::get(e.getInt64Ty(), 2)), 0);
  }
  Value* most = ConstantInt::get(distance->getType(), bits_of(e.a) - 1);
  Value* steps = e.CreateBinaryIntrinsic(Intrinsic::umin, distance, most);
  if (!each_its_own) {
    steps = e.CreateVectorSplat(count_of(e.a), e.CreateZExtOrTrunc(steps, e.type->getScalarType()));
  }
  Value* shifted = e.CreateBinOp(direction, e.a, steps);
  if (direction == Instruction::AShr) return shifted;
  return e.CreateSelect(e.CreateICmpUGT(distance, most), Constant::getNullValue(e.type), shifted);
}

// Choosing and moving elements.

Value* blend(Emitter& e) { return e.CreateSelect(e.signs(e.c), e.b, e.a); }

Value* sign_mask(Emitter& e) {
  Value* signs = e.signs(e.a);
  Value* mask = e.zero();
  for (unsigned i = 0; i < count_of(e.a); ++i) {
    mask = e.CreateOr(mask, e.CreateShl(e.CreateZExt(e.at(signs, i), e.type), i));
  }
  return mask;
}

/// Whether `a & b` and `~a & b` are as wanted, in all bits of integers or the signs of reals.
template <bool common_is_zero, bool rest_is_zero>
Value* test_bits(Emitter& e) {
  const auto has_any = [&](Value* of_a) {
    Value* bits = e.CreateAnd(of_a, e.as_integers(e.b));
    Value* all = e.at(bits, 0);
    for (unsigned i = 1; i < count_of(bits); ++i) all = e.CreateOr(all, e.at(bits, i));
    return e.a->getType()->isFPOrFPVectorTy() ? e.CreateIsNeg(all) : e.CreateIsNotNull(all);
  };
  Value* common = has_any(e.as_integers(e.a));
  Value* rest = has_any(e.CreateNot(e.as_integers(e.a)));
  if (!common_is_zero && !rest_is_zero) return e.CreateZExt(e.CreateAnd(common, rest), e.type);
  return e.CreateZExt(e.CreateNot(common_is_zero ? common : rest), e.type);
}

/// `b` has indices into `a`. Those of doubles are doubled, and a byte's sign asks for a zero.
template <bool across_parts>
Value* permute(Emitter& e) {
  const unsigned width = across_parts ? count_of(e.a) : per_part(e.a);
  return e.each([&](unsigned i) {
    Value* choice = e.at(e.b, i);
    Value* index = e.CreateAnd(e.CreateLShr(choice, bits_of(e.a) == 64 ? 1 : 0), width - 1);
    Value* chosen = e.CreateExtractElement(e.a, e.CreateOr(index, i / width * width));
    return bits_of(e.a) == 8 ? e.CreateSelect(e.CreateIsNeg(choice), e.zero(), chosen) : chosen;
  });
}

/// `b` has indices into all of `a`, and then of `c` if there is one.
Value* look_up(Emitter& e) {
  const unsigned width = count_of(e.a);
  return e.each([&](unsigned i) {
    Value* choice = e.at(e.b, i);
    Value* index = e.CreateAnd(choice, width - 1);
    Value* first = e.CreateExtractElement(e.a, index);
    if (e.c == nullptr) return first;
    Value* second = e.CreateExtractElement(e.c, index);
    return e.CreateSelect(e.CreateIsNull(e.CreateAnd(choice, width)), first, second);
  });
}

/// The immediate is a table of truth for the three operands' bits.
Value* ternary_logic(Emitter& e) {
  Value* result = Constant::getNullValue(e.type);
  for (unsigned row = 0; row < 8; ++row) {
    if (((e.immediate() >> row) & 1U) == 0) continue;
    Value* all = Constant::getAllOnesValue(e.type);
    for (const auto& [operand, bit] : {std::pair(e.a, 4U), {e.b, 2U}, {e.c, 1U}})
      all = e.CreateAnd(all, (row & bit) != 0 ? operand : e.CreateNot(operand));
    result = e.CreateOr(result, all);
  }
  return result;
}

Value* insert_float(Emitter& e) {
  return e.each([&](unsigned i) -> Value* {
    if (((e.immediate() >> i) & 1U) != 0) return e.zero();
    return i == (e.immediate() >> 4U) % 4 ? e.at(e.b, (e.immediate() >> 6U) % 4) : e.at(e.a, i);
  });
}

// Memory. Elements that a mask leaves out are not touched.

Value* load_unaligned(Emitter& e) { return e.CreateAlignedLoad(e.type, e.a, Align(1)); }

Value* load_masked(Emitter& e) {
  Value* wanted = e.signs(e.b);
  Type* element = e.type->getScalarType();
  return e.each([&](unsigned i) {
    return e.only_if(e.at(wanted, i), e.c == nullptr ? e.zero() : e.at(e.c, i), [&] {
      return e.CreateAlignedLoad(element, e.CreateConstGEP1_32(element, e.a, i), Align(1));
    });
  });
}

/// The mask lies between the address and the values, which come in either order, or after both.
Value* store_masked(Emitter& e) {
  if (e.b->getType()->isPointerTy()) std::swap(e.b, e.c);
  const auto [address, values] =
      e.a->getType()->isPointerTy() ? std::pair(e.a, e.c) : std::pair(e.c, e.a);
  Value* wanted = e.signs(e.b);
  for (unsigned i = 0; i < count_of(values); ++i) {
    e.only_if(e.at(wanted, i), nullptr, [&] {
      Value* value = e.at(values, i);
      return e.CreateAlignedStore(value, e.CreateConstGEP1_32(value->getType(), address, i),
                                  Align(1));
    });
  }
  return nullptr;
}

Value* gather(Emitter& e) {
  Value* wanted = e.signs(e.call.getArgOperand(3));
  return e.each([&](unsigned i) -> Value* {
    if (i >= count_of(e.c)) return e.zero();
    Value* offset =
        e.CreateMul(e.CreateSExt(e.at(e.c, i), e.getInt64Ty()), e.getInt64(e.immediate()));
    Value* otherwise = e.at(e.a, i);
    return e.only_if(e.at(wanted, i), otherwise, [&] {
      return e.CreateAlignedLoad(otherwise->getType(), e.CreatePtrAdd(e.b, offset), Align(1));
    });
  });
}

Value* scatter(Emitter& e) {
  Value* values = e.call.getArgOperand(3);
  for (unsigned i = 0; i < std::min(count_of(e.c), count_of(values)); ++i) {
    e.only_if(e.at(e.b, i), nullptr, [&] {
      Value* offset =
          e.CreateMul(e.CreateSExt(e.at(e.c, i), e.getInt64Ty()), e.getInt64(e.immediate()));
      return e.CreateAlignedStore(e.at(values, i), e.CreatePtrAdd(e.a, offset), Align(1));
    });
  }
  return nullptr;
}

Value* fence(Emitter& e) { return e.CreateFence(AtomicOrdering::SequentiallyConsistent); }
Value* nothing(Emitter& /*e*/) { return nullptr; }

// Bits of one number.

/// The low `count` bits of `value`, or all of them.
Value* emit_low_bits(Emitter& e, Value* value, Value* count) {
  Value* high = e.CreateShl(Constant::getAllOnesValue(e.type), count);
  Value* low = e.CreateAnd(value, e.CreateNot(high));
  return e.CreateSelect(e.CreateICmpULT(count, ConstantInt::get(e.type, bits_of(value))), low,
                        value);
}

Value* low_bits(Emitter& e) { return emit_low_bits(e, e.a, e.CreateAnd(e.b, 255)); }

Value* bit_field(Emitter& e) {
  Value* start = e.CreateAnd(e.b, 255);
  Value* inside = e.CreateICmpULT(start, ConstantInt::get(e.type, bits_of(e.a)));
  Value* rest = e.CreateSelect(inside, e.CreateLShr(e.a, start), e.zero());
  return emit_low_bits(e, rest, e.CreateAnd(e.CreateLShr(e.b, 8), 255));
}

/// Between the low bits and those that the mask `b` has.
template <bool spreads>
Value* move_bits(Emitter& e) {
  Value* result = e.zero();
  Value* low = e.zero();
  for (unsigned i = 0; i < bits_of(e.a); ++i) {
    Value* place = ConstantInt::get(e.type, i);
    Value* wanted = e.CreateAnd(e.CreateLShr(e.b, place), 1);
    Value* bit = e.CreateAnd(e.CreateLShr(e.a, spreads ? low : place), wanted);
    result = e.CreateOr(result, e.CreateShl(bit, spreads ? place : low));
    low = e.CreateAdd(low, wanted);
  }
  return result;
}

Value* checksum(Emitter& e) {
  constexpr std::uint64_t castagnoli = 0x82f63b78;
  Value* sum = e.CreateXor(e.CreateAnd(e.a, 0xffffffff), e.CreateZExt(e.b, e.type));
  for (unsigned i = 0; i < bits_of(e.b); ++i) {
    Value* carry = e.CreateAnd(e.CreateNeg(e.CreateAnd(sum, 1)), castagnoli);
    sum = e.CreateXor(e.CreateLShr(sum, 1), carry);
  }
  return sum;
}

struct Lowering {
  /// The intrinsics' names, without their instruction set and the types at the end.
  StringLiteral names;
  Value* (*emit)(Emitter&);
  /// For AVX-512. After these may come a vector and a mask to merge with, and a rounding mode.
  unsigned operands = 0;
};

constexpr Lowering table[] = {
    {"min", extreme<CmpInst::FCMP_OLT>},
    {"max", extreme<CmpInst::FCMP_OGT>},
    {"cmp", compare},
    {"comieq ucomieq", compare_first<CmpInst::FCMP_OEQ>},
    {"comineq ucomineq", compare_first<CmpInst::FCMP_UNE>},
    {"comilt ucomilt", compare_first<CmpInst::FCMP_OLT>},
    {"comile ucomile", compare_first<CmpInst::FCMP_OLE>},
    {"comigt ucomigt", compare_first<CmpInst::FCMP_OGT>},
    {"comige ucomige", compare_first<CmpInst::FCMP_OGE>},
    {"round", round_to_whole},
    {"rcp", reciprocal<false>},
    {"rsqrt", reciprocal<true>},
    {"cvtps2dq cvtpd2dq cvt.ps2dq cvt.pd2dq cvtss2si cvtsd2si cvtss2si64 cvtsd2si64",
     to_integer<Intrinsic::rint>},
    {"cvttps2dq cvttpd2dq cvtt.ps2dq cvtt.pd2dq cvttss2si cvttsd2si cvttss2si64 cvttsd2si64",
     to_integer<Intrinsic::trunc>},
    {"cvtpd2ps cvt.pd2", to_floats},
    {"cvtsd2ss", first_to_float},
    {"vcvtps2ph", to_halves},
    {"addsub vfmaddsub", subtract_and_add},
    {"dp dpps dppd", dot_product},
    {"hadd", horizontal<Instruction::FAdd>},
    {"hsub", horizontal<Instruction::FSub>},
    {"phadd", horizontal<Instruction::Add>},
    {"phsub", horizontal<Instruction::Sub>},
    {"phadd.sw", horizontal<Instruction::Add, true>},
    {"phsub.sw", horizontal<Instruction::Sub, true>},
    {"packsswb packssdw", pack<true>},
    {"packuswb packusdw", pack<false>},
    {"pmulh", multiply_high<true, 16>},
    {"pmulhu", multiply_high<false, 16>},
    {"pmul.hr.sw", multiply_high<true, 15, 0x4000>},
    {"pmadd.wd pmadd.ub.sw", multiply_pairs},
    {"pavg", average},
    {"psign", apply_sign},
    {"psad.bw", distances},
    {"mpsadbw", sliding_distances},
    {"phminposuw", find_least},
    {"psll pslli", shift<Instruction::Shl>},
    {"psrl psrli", shift<Instruction::LShr>},
    {"psra psrai", shift<Instruction::AShr>},
    {"psllv", shift<Instruction::Shl, true>},
    {"psrlv", shift<Instruction::LShr, true>},
    {"psrav", shift<Instruction::AShr, true>},
    {"blendv blendvps blendvpd pblendvb", blend},
    {"movmsk pmovmskb", sign_mask},
    {"ptestz vtestz", test_bits<true, false>},
    {"ptestc vtestc", test_bits<false, true>},
    {"ptestnzc vtestnzc", test_bits<false, false>},
    {"pshuf vpermilvar", permute<false>},
    {"permd permps", permute<true>},
    {"insertps", insert_float},
    {"ldu.dq", load_unaligned},
    {"maskload", load_masked},
    {"maskstore maskmov.dqu", store_masked},
    {"gather", gather},
    {"lfence sfence mfence", fence},
    {"pause clflush vzeroupper vzeroall", nothing},
    {"bzhi", low_bits},
    {"bextr", bit_field},
    {"pdep", move_bits<true>},
    {"pext", move_bits<false>},
    {"crc32", checksum},
};

constexpr Lowering avx512_table[] = {
    {"add", arithmetic<Instruction::FAdd>, 2},
    {"sub", arithmetic<Instruction::FSub>, 2},
    {"mul", arithmetic<Instruction::FMul>, 2},
    {"div", arithmetic<Instruction::FDiv>, 2},
    {"min", extreme<CmpInst::FCMP_OLT>, 2},
    {"max", extreme<CmpInst::FCMP_OGT>, 2},
    {"rndscale", round_to_fraction, 2},
    {"rcp14 rcp28", fine_reciprocal<false>, 1},
    {"rsqrt14 rsqrt28", fine_reciprocal<true>, 1},
    {"cvtps2dq cvtpd2dq cvtps2qq cvtpd2qq", to_integer<Intrinsic::rint>, 1},
    {"cvttps2dq cvttpd2dq cvttps2qq cvttpd2qq", to_integer<Intrinsic::trunc>, 1},
    {"cvtpd2ps", to_floats, 1},
    {"vcvtps2ph", to_halves, 2},
    {"vfmaddsub", subtract_and_add, 3},
    {"packsswb packssdw", pack<true>, 2},
    {"packuswb packusdw", pack<false>, 2},
    {"pmulh", multiply_high<true, 16>, 2},
    {"pmulhu", multiply_high<false, 16>, 2},
    {"pmul.hr.sw", multiply_high<true, 15, 0x4000>, 2},
    {"pmaddw pmaddubs", multiply_pairs, 2},
    {"pavg", average, 2},
    {"psad.bw", distances, 2},
    {"psll pslli", shift<Instruction::Shl>, 2},
    {"psrl psrli", shift<Instruction::LShr>, 2},
    {"psra psrai", shift<Instruction::AShr>, 2},
    {"psllv", shift<Instruction::Shl, true>, 2},
    {"psrlv", shift<Instruction::LShr, true>, 2},
    {"psrav", shift<Instruction::AShr, true>, 2},
    {"pternlog", ternary_logic, 4},
    {"pshuf vpermilvar", permute<false>, 2},
    {"permvar", look_up, 2},
    {"vpermi2var", look_up, 3},
    {"gather", gather, 5},
    {"scatter", scatter, 5},
};

constexpr Lowering masked_table[] = {{"load", load_masked}, {"store", store_masked}};

const Lowering* find_row(ArrayRef<Lowering> rows, StringRef stem) {
  const auto* found =
      find_if(rows, [&](const Lowering& row) { return is_contained(split(row.names, ' '), stem); });
  return found == rows.end() ? nullptr : found;
}

std::string without_types(StringRef name) {
  SmallVector<StringRef> words(split(name, '.'));
  while (words.size() > 1 &&
         (isDigit(words.back().front()) || is_contained({"ps", "pd", "ss", "sd", "b", "w", "d", "q",
                                                         "sf", "df", "qi", "hi", "si", "di"},
                                                        words.back()))) {
    words.pop_back();
  }
  return join(words, ".");
}

bool is_scalar_form(StringRef name) { return name.ends_with(".ss") || name.ends_with(".sd"); }

const Lowering* avx512_lowering_of(const CallInst& call, StringRef name) {
  const bool masked = name.consume_front("mask.");
  if (is_scalar_form(name)) return nullptr;
  for (const StringRef stem : {"gather", "scatter"}) {
    if (masked && name.starts_with(stem) && call.arg_size() == 5) name = stem;
  }
  const Lowering* row = find_row(avx512_table, without_types(name));
  if (row == nullptr || (call.arg_size() - row->operands) % 2 == 0) return row;
  // The current rounding mode, or to nearest with no exceptions.
  const auto rounding = constant_argument(call, call.arg_size() - 1);
  return rounding == 4 || rounding == 8 ? row : nullptr;
}

const Lowering* lowering_of(const CallInst& call) {
  StringRef name = callee_name(call);
  if (name.consume_front("llvm.masked.")) return find_row(masked_table, name.split('.').first);
  if (!name.consume_front("llvm.x86.")) return nullptr;
  const auto [set, rest] = name.split('.');
  if (set == "avx512") return avx512_lowering_of(call, rest);
  const bool has_set = is_contained(
      {"sse", "sse2", "sse3", "ssse3", "sse41", "sse42", "avx", "avx2", "fma", "bmi"}, set);
  return find_row(table, without_types(has_set ? rest : name));
}

/// Where the mask has no bit, the result keeps the element of the vector in front of the mask.
Value* merge(Emitter& e, Value* result) {
  Value* kept = e.call.getArgOperand(e.operands);
  Value* mask = e.call.getArgOperand(e.operands + 1);
  if (const auto* known = dyn_cast<Constant>(mask); known != nullptr && known->isAllOnesValue())
    return result;
  return e.each([&](unsigned i) {
    Value* computed = e.at(result, i);
    if (i >= count_of(e.a)) return computed;
    Value* left_out = e.CreateIsNull(e.CreateAnd(mask, std::uint64_t{1} << i));
    return e.CreateSelect(left_out, e.at(kept, i), computed);
  });
}

}  // namespace

void lower_x86(Function& function) {
  for (IntrinsicInst* call : all_of_kind<IntrinsicInst>(function)) {
    const Lowering* lowering = lowering_of(*call);
    if (lowering == nullptr) continue;
    Emitter e(*call, lowering->operands == 0 ? call->arg_size() : lowering->operands);
    Value* result = lowering->emit(e);
    if (call->arg_size() >= e.operands + 2) result = merge(e, result);
    // The scalar forms change only the first element.
    if (e.type->isVectorTy() && is_scalar_form(callee_name(*call))) {
      result = e.CreateInsertElement(e.a, e.at(result, 0), e.getInt32(0));
    }
    replace(*call, result);
  }
}

}  // namespace ingot::compiler
