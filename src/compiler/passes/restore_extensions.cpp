// LLVM writes the `int` index `i * 256 + k` as `((i << 40) + (k << 32)) >> 32`, once a loop's
// counter has 64 bits. No analysis of ranges or steps can follow that, so it becomes an extension
// again.

#include <llvm/IR/PatternMatch.h>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using namespace PatternMatch;

constexpr unsigned half = 32;

/// The high half of `value`; or null, unless its form shows that the low half is 0.
Value* high_half(Value* value, IRBuilderBase& builder, int depth = 0) {
  const auto narrow = [&](Value* wide) { return builder.CreateTrunc(wide, builder.getInt32Ty()); };
  Value* a = nullptr;
  Value* b = nullptr;
  const APInt* constant = nullptr;
  if (match(value, m_APInt(constant)) && constant->countr_zero() >= half)
    return builder.getInt(constant->extractBits(half, half));
  if (match(value, m_Shl(m_Value(a), m_APInt(constant))) && constant->uge(half) &&
      constant->ult(64))
    return builder.CreateShl(narrow(a), constant->getZExtValue() - half);
  if (match(value, m_Mul(m_Value(a), m_APInt(constant))) && constant->countr_zero() >= half)
    return builder.CreateMul(narrow(a), builder.getInt(constant->extractBits(half, half)));
  const bool adds = match(value, m_AddLike(m_Value(a), m_Value(b)));
  if (depth == 4 || (!adds && !match(value, m_Sub(m_Value(a), m_Value(b))))) return nullptr;
  a = high_half(a, builder, depth + 1);
  b = a == nullptr ? nullptr : high_half(b, builder, depth + 1);
  if (b == nullptr) return nullptr;
  return adds ? builder.CreateAdd(a, b) : builder.CreateSub(a, b);
}

}  // namespace

void restore_extensions(Function& function) {
  for (BinaryOperator* shift : all_of_kind<BinaryOperator>(function)) {
    Value* wide = nullptr;
    if (!shift->getType()->isIntegerTy(64) ||
        !match(shift, m_AShr(m_Value(wide), m_SpecificInt(half))))
      continue;
    IRBuilder<> builder(shift);
    if (Value* index = high_half(wide, builder))
      replace(*shift, builder.CreateSExt(index, shift->getType()));
  }
}

}  // namespace ingot::compiler
