// Metal's widest integer has 64 bits. Wider ones, from `__int128` or from LLVM's own rewriting,
// become lists of 64-bit limbs, lowest first, whose bits above the type's width are zero.
// Needs: no wide loads or stores.

#include <llvm/ADT/PostOrderIterator.h>

#include "compiler/ir.hpp"
#include "targets/apple/codegen/export.hpp"

namespace ingot::apple {
namespace {

using namespace llvm;
using namespace compiler;

constexpr unsigned limb_bits = 64;
using Limbs = SmallVector<Value*, 2>;

unsigned width_of(const Value* value) {
  return value->getType()->isIntegerTy() ? value->getType()->getIntegerBitWidth() : 0;
}
bool is_wide(const Value* value) { return width_of(value) > limb_bits; }
unsigned limb_count(const Value* value) { return divideCeil(width_of(value), limb_bits); }

class Splitter : IRBuilder<> {
 public:
  explicit Splitter(const Export& state) : IRBuilder<>(state.entry.getContext()), state_(state) {}

  void run() {
    SmallVector<Instruction*> wide;
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&state_.entry)) {
      for (Instruction& instruction : *block) {
        if (is_wide(&instruction) || any_of(instruction.operand_values(), is_wide)) {
          wide.push_back(&instruction);
        }
      }
    }
    for (Instruction* instruction : wide) split(*instruction);
    for (Instruction* instruction : wide) {
      if (auto* phi = dyn_cast<PHINode>(instruction)) connect(*phi);
    }
  }

 private:
  void split(Instruction& instruction) {
    SetInsertPoint(&instruction);
    Limbs result = compute(instruction);
    if (result.empty()) {
      state_.refuse(instruction,
                    "a division, conversion or bit count of integers wider than 64 bits",
                    "Work on the 64-bit halves.");
      state_.job.stop_if_refused();
    }
    if (!is_wide(&instruction)) {
      instruction.replaceAllUsesWith(CreateTrunc(result[0], instruction.getType()));
      return;
    }
    if (const unsigned top = width_of(&instruction) % limb_bits;
        !isa<PHINode>(instruction) && top != 0) {
      result.back() = CreateAnd(result.back(), maskTrailingOnes<std::uint64_t>(top));
    }
    limbs_[&instruction] = std::move(result);
  }

  void connect(PHINode& phi) {
    for (const auto [value, block] : zip(phi.incoming_values(), phi.blocks())) {
      for (const auto [limb, incoming] : zip(limbs_of(&phi), limbs_of(value))) {
        cast<PHINode>(limb)->addIncoming(incoming, block);
      }
    }
  }

  Limbs limbs_of(Value* value) {
    if (!is_wide(value)) return {CreateZExt(value, getInt64Ty())};
    if (const auto known = limbs_.find(value); known != limbs_.end()) return known->second;
    Limbs limbs(limb_count(value), getInt64(0));
    if (const auto* constant = dyn_cast<ConstantInt>(value)) {
      for (const auto [i, limb] : enumerate(limbs))
        limb = getInt64(constant->getValue().getRawData()[i]);
    }
    return limbs;
  }

  /// With the sign copied through the last limb.
  Limbs signed_limbs_of(Value* value) {
    Limbs limbs = limbs_of(value);
    const unsigned spare = (limbs.size() * limb_bits) - width_of(value);
    limbs.back() = CreateAShr(CreateShl(limbs.back(), spare), spare);
    return limbs;
  }
  Value* sign_of(const Limbs& limbs) { return CreateAShr(limbs.back(), limb_bits - 1); }

  template <class Combine>
  static Limbs each(Limbs a, const Limbs& b, Combine combine) {
    for (const auto [mine, other] : zip(a, b)) mine = combine(mine, other);
    return a;
  }

  Limbs choose(Value* condition, const Limbs& a, const Limbs& b) {
    return each(a, b, [&](Value* x, Value* y) { return CreateSelect(condition, x, y); });
  }

  Limbs add(const Limbs& a, const Limbs& b, Value* carry) {
    return each(a, b, [&](Value* x, Value* y) {
      Value* sum = CreateAdd(x, y);
      Value* total = CreateAdd(sum, CreateZExt(carry, getInt64Ty()));
      carry = CreateOr(CreateICmpULT(sum, x), CreateICmpULT(total, sum));
      return total;
    });
  }

  Value* high_product(Value* a, Value* b) {
    if (a == getInt64(0) || b == getInt64(0)) return getInt64(0);
    return emit_pure_call(*this, multiply_high, getInt64Ty(), {a, b});
  }

  Limbs multiply(const Limbs& a, const Limbs& b) {
    const std::size_t count = a.size();
    Limbs product(count, getInt64(0));
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; i + j < count; ++j) {
        Limbs term(count, getInt64(0));
        term[i + j] = CreateMul(a[i], b[j]);
        if (i + j + 1 < count) term[i + j + 1] = high_product(a[i], b[j]);
        product = add(product, term, getFalse());
      }
    }
    return product;
  }

  /// To the left if `by` is negative. `fill` comes in at the top.
  Limbs shift_right(const Limbs& a, std::int64_t by, Value* fill) {
    const auto at = [&](std::int64_t i) -> Value* {
      if (i < 0) return getInt64(0);
      return i < std::ssize(a) ? a[i] : fill;
    };
    const std::int64_t whole = divideFloorSigned(by, std::int64_t{limb_bits});
    const std::int64_t bits = by - (whole * limb_bits);
    Limbs result;
    for (std::int64_t i = whole; i < whole + std::ssize(a); ++i) {
      result.push_back(
          bits == 0 ? at(i)
                    : CreateOr(CreateLShr(at(i), bits), CreateShl(at(i + 1), limb_bits - bits)));
    }
    return result;
  }

  /// A distance that varies takes a step for each of its bits.
  Limbs shift(Instruction& instruction) {
    const bool arithmetic = instruction.getOpcode() == Instruction::AShr;
    const int direction = instruction.getOpcode() == Instruction::Shl ? -1 : 1;
    Value* operand = instruction.getOperand(0);
    Limbs result = arithmetic ? signed_limbs_of(operand) : limbs_of(operand);
    Value* fill = arithmetic ? sign_of(result) : getInt64(0);
    Value* distance = limbs_of(instruction.getOperand(1))[0];
    if (const auto* fixed = dyn_cast<ConstantInt>(distance)) {
      return shift_right(result, direction * fixed->getSExtValue(), fill);
    }
    for (std::int64_t step = 1; std::cmp_less(step, width_of(operand)); step *= 2) {
      result = choose(CreateIsNotNull(CreateAnd(distance, step)),
                      shift_right(result, direction * step, fill), result);
    }
    return result;
  }

  Value* compare(ICmpInst& test) {
    const auto limbs = [&](unsigned i) {
      return test.isSigned() ? signed_limbs_of(test.getOperand(i)) : limbs_of(test.getOperand(i));
    };
    const Limbs a = limbs(0);
    const Limbs b = limbs(1);
    Value* result = CreateICmp(test.getUnsignedPredicate(), a[0], b[0]);
    for (std::size_t i = 1; i < a.size(); ++i) {
      const auto predicate = i + 1 == a.size() ? test.getPredicate() : test.getUnsignedPredicate();
      result = CreateSelect(CreateICmpEQ(a[i], b[i]), result, CreateICmp(predicate, a[i], b[i]));
    }
    return result;
  }

  Limbs compute(Instruction& instruction) {
    const auto operand = [&](unsigned i) { return limbs_of(instruction.getOperand(i)); };
    Limbs result;
    switch (const unsigned opcode = instruction.getOpcode()) {
      case Instruction::PHI:
        while (result.size() < limb_count(&instruction))
          result.push_back(CreatePHI(getInt64Ty(), 2));
        return result;
      case Instruction::Freeze:
      case Instruction::Trunc:
      case Instruction::ZExt:
        result = operand(0);
        result.resize(limb_count(&instruction), getInt64(0));
        return result;
      case Instruction::SExt:
        result = signed_limbs_of(instruction.getOperand(0));
        result.resize(limb_count(&instruction), sign_of(result));
        return result;
      case Instruction::And:
      case Instruction::Or:
      case Instruction::Xor:
        return each(operand(0), operand(1), [&](Value* a, Value* b) {
          return CreateBinOp(static_cast<Instruction::BinaryOps>(opcode), a, b);
        });
      case Instruction::Add:
        return add(operand(0), operand(1), getFalse());
      case Instruction::Sub:
        result = operand(1);
        for (Value*& limb : result) limb = CreateNot(limb);
        return add(operand(0), result, getTrue());
      case Instruction::Mul:
        return multiply(operand(0), operand(1));
      case Instruction::Shl:
      case Instruction::LShr:
      case Instruction::AShr:
        return shift(instruction);
      case Instruction::Select:
        return choose(instruction.getOperand(0), operand(1), operand(2));
      case Instruction::ICmp:
        return {compare(cast<ICmpInst>(instruction))};
      default:
        return {};
    }
  }

  const Export& state_;
  DenseMap<const Value*, Limbs> limbs_;
};

}  // namespace

void split_wide_integers(Export& state) { Splitter(state).run(); }

}  // namespace ingot::apple
