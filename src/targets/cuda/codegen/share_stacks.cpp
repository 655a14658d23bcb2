// Replaces the deep part of a recursion's stack by one of the launch's `abi::Stacks`.

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"
#include "targets/cuda/codegen/passes.hpp"

namespace ingot::compiler {

using namespace llvm;

void share_stacks(Function& entry, std::uint32_t slot) {
  SmallVector<CallInst*> calls = calls_to(*entry.getParent(), primitive::enter_stack);
  append_range(calls, calls_to(*entry.getParent(), primitive::leave_stack));
  if (calls.empty()) return;
  auto* variable = cast<AllocaInst>(calls.front()->getArgOperand(0));
  IRBuilder<> builder(&*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value* stacks = builder.CreateInBoundsPtrAdd(entry.getArg(0), builder.getInt64(slot));
  for (CallInst* call : calls) call->setArgOperand(0, stacks);
  replace(*variable, emit_call(builder, primitive::shared_stack, builder.getPtrTy(), stacks));
}

}  // namespace ingot::compiler
