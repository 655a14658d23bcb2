// LLVM 22.1's X86 back end computes `int16_t(int64_t(a) * b >> n)` from the high half of a 16-bit
// product, and loses the sign if the bits wanted go beyond the 32nd. That is llvm-project#218844,
// which #219996 mends in LLVM 24. A fence, which becomes no instruction, hides the product from the
// shift.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/ir.hpp"
#include "targets/cpu/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using namespace PatternMatch;

/// The fault needs both short factors and a short result. Either is enough here, since the back end
/// may see more of the other than this does.
bool is_at_risk(const Instruction& shift, const Instruction& product) {
  const auto is_short_factor = [&](const Value* factor) {
    return ComputeMaxSignificantBits(factor, shift.getDataLayout()) <= 17;
  };
  return all_of(product.operands(), is_short_factor) || any_of(shift.users(), [](const User* user) {
           return isa<TruncInst>(user) && user->getType()->getScalarSizeInBits() <= 16;
         });
}

}  // namespace

void fence_wide_products(Function& function) {
  for (BinaryOperator* shift : all_of_kind<BinaryOperator>(function)) {
    auto* type = dyn_cast<FixedVectorType>(shift->getType());
    Instruction* product = nullptr;
    const auto multiplies = m_CombineAnd(m_Mul(m_Value(), m_Value()), m_Instruction(product));
    if (type == nullptr || type->getScalarSizeInBits() <= 32 ||
        !match(shift, m_Shr(m_CombineOr(multiplies, m_Freeze(multiplies)), m_Value())) ||
        !is_at_risk(*shift, *product)) {
      continue;
    }
    // Only floating-point values can be fenced.
    IRBuilder<> builder(shift);
    const unsigned words = divideCeil(type->getScalarSizeInBits(), 64);
    Type* padded = type->getWithNewBitWidth(64 * words);
    Type* reals = FixedVectorType::get(builder.getDoubleTy(), type->getNumElements() * words);
    Value* fenced = builder.CreateArithmeticFence(
        builder.CreateBitCast(builder.CreateZExt(shift->getOperand(0), padded), reals), reals);
    shift->setOperand(0, builder.CreateTrunc(builder.CreateBitCast(fenced, padded), type));
  }
}

}  // namespace ingot::compiler
