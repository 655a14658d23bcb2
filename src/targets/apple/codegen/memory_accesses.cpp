// Pointers, and the plain loads, stores and copies through them.

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "targets/apple/codegen/expressions.hpp"

namespace ingot::apple {

using namespace llvm;
using Level = Text::Level;

bool Expressions::needs_coherence() const {
  const auto in_the_group =
      state_.entry.getContext().getOrInsertSyncScopeID(compiler::threadgroup_scope);
  return state_.target.metal >= metal_with_fences &&
         any_of(instructions(state_.entry), [&](const Instruction& instruction) {
           if (isa<FenceInst>(instruction))
             return getAtomicSyncScopeID(&instruction) != in_the_group;
           const Value* address = address_of(instruction);
           return address != nullptr && pointees_.of(address).space == Space::device &&
                  (instruction.isVolatile() || isStrongerThanMonotonic(order_of(instruction)));
         });
}

std::string Expressions::pointer_type(const Pointee& pointee, const std::string& element) const {
  constexpr const char* spaces[] = {"device ", "constant ", "threadgroup ", "thread "};
  const bool device = pointee.space == Space::device;
  return std::string(device && coherent_ ? "coherent(device) " : "") +
         spaces[static_cast<int>(pointee.space)] + (device && !pointee.written ? "const " : "") +
         element + "*";
}

Text Expressions::address_number(const Value* pointer) {
  return isa<ConstantData>(pointer) ? Text{"0ul"}
                                    : applied("reinterpret_cast<ulong>", text(pointer));
}

Text Expressions::index(const GetElementPtrInst& step) {
  const auto size = static_cast<std::int64_t>(room_for(pointees_.of(&step).element) / 8);
  const Offset offset = Offset::of(step);
  const std::int64_t constant = offset.constant / size;
  if (offset.terms.empty()) return {std::to_string(constant), Level::unary};
  Type* wide = Type::getInt64Ty(step.getContext());
  Text sum;
  for (const auto& [value, scale] : offset.terms) {
    Text term = value->getType() == wide ? text(value) : applied("ulong", signed_text(value));
    if (scale != size) term = infix(term, "*", integer_literal(scale / size, wide));
    sum = sum.code.empty() ? term : infix(sum, "+", term);
  }
  if (constant != 0) {
    sum = infix(sum, constant < 0 ? "-" : "+", integer_literal(std::abs(constant), wide));
  }
  // An unsigned index would promise that the pointer moves forwards.
  return step.hasNoUnsignedWrap() ? sum : applied("long", sum);
}

Text Expressions::pointer_to(const Value* pointer, const std::string& element) {
  const Pointee pointee = pointees_.of(pointer);
  if (element == element_name(pointee.element) && !isa<ConstantData>(pointer)) return text(pointer);
  return prefix("(" + pointer_type(pointee, element) + ")", text(pointer));
}

Text Expressions::accessed(const Instruction& access) {
  const Value* address = address_of(access);
  const std::string element =
      (access.isVolatile() ? "volatile " : "") + element_name(accessed_type(access));
  const auto* step = dyn_cast<GetElementPtrInst>(address);
  if (step != nullptr && is_inlined(step) && element == element_name(pointees_.of(step).element)) {
    const std::string base = text(step->getPointerOperand()).within(Level::primary);
    return {base + "[" + index(*step).code + "]"};
  }
  return {"*" + pointer_to(address, element).within(Level::unary), Level::unary};
}

Text Expressions::copy_loop(const MemIntrinsic& operation) {
  const auto* copy = dyn_cast<MemTransferInst>(&operation);
  const auto word_for = [&](const Value* pointer, MaybeAlign alignment) {
    const Pointee pointee = pointees_.of(pointer);
    return std::min(alignment.valueOrOne(),
                    Align(pointee.mixed ? 8 : room_for(pointee.element) / 8));
  };
  Align word = word_for(operation.getRawDest(), operation.getDestAlign());
  if (copy != nullptr)
    word = std::min(word, word_for(copy->getRawSource(), copy->getSourceAlign()));
  const auto length = compiler::constant_argument(operation, 2);
  word = commonAlignment(word, length.value_or(1));
  Type* type = Type::getIntNTy(operation.getContext(), word.value() * 8);
  const std::string count =
      length ? std::to_string(*length / word.value()) + "ul" : text(operation.getLength()).code;
  const Text to = pointer_to(operation.getRawDest(), element_name(type));
  if (copy != nullptr) {
    const Text from = pointer_to(copy->getRawSource(), element_name(type));
    return applied(isa<MemMoveInst>(copy) ? "ingot_move" : "ingot_copy", {to, from, {count}});
  }
  const Value* byte = operation.getArgOperand(1);
  const Text ones =
      integer_literal(APInt::getSplat(word.value() * 8, APInt(8, 1)).getZExtValue(), type);
  const bool zero = isa<Constant>(byte) && cast<Constant>(byte)->isNullValue();
  return applied("ingot_fill", {to, zero ? text(byte) : infix(text(byte), "*", ones), {count}});
}

}  // namespace ingot::apple
