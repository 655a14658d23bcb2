// LLVM 22.1's InstCombine turns `select(mask, masked.load(mask), other)` into a new load where the
// select stood, which may be after a store to the same memory. That is llvm-project#215453, which
// #216730 mends in LLVM 23. It does so only to a load with one use, so each masked load has a
// second one while the pass runs. A kernel's source cannot hold a masked load: only vectorising
// makes them.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/ir.hpp"
#include "compiler/long_code.hpp"
#include "targets/cpu/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using namespace PatternMatch;

constexpr unsigned mask_operand = 1;
constexpr unsigned other_lanes_operand = 2;

/// Leaves out those with every lane on, which are about to become plain loads.
SmallVector<IntrinsicInst*> masked_loads(Module& module) {
  SmallVector<IntrinsicInst*> loads;
  for (Function& function : module) append_range(loads, all_of_kind<IntrinsicInst>(function));
  erase_if(loads, [](const IntrinsicInst* call) {
    return !match(call, m_MaskedLoad(m_Value(), m_Unless(m_AllOnes()), m_Value()));
  });
  return loads;
}

/// What InstCombine meant to do: the load takes over the select's work, and stays where it is.
void absorb_select(IntrinsicInst& load) {
  Value* other = nullptr;
  if (!load.hasOneUse() ||
      !match(load.user_back(), m_Select(m_Specific(load.getArgOperand(mask_operand)),
                                        m_Specific(&load), m_Value(other)))) {
    return;
  }
  Instruction& select = *load.user_back();
  const auto* computed = dyn_cast<Instruction>(other);
  if (select.getParent() != load.getParent() ||
      (computed != nullptr && computed->getParent() == load.getParent() &&
       load.comesBefore(computed))) {
    return;
  }
  load.setArgOperand(other_lanes_operand, other);
  replace(select, &load);
}

}  // namespace

void combine_instructions(Module& module, TargetMachine* machine) {
  // A second time finds little in a long kernel, since the passes in between spare it.
  constexpr const char* combined = "ingot.combined";
  for (Function& function : module) {
    if (function.hasFnAttribute(combined)) return;
    if (machine != nullptr && is_long(function)) function.addFnAttr(combined);
  }
  SmallVector<WeakVH> second_uses;
  for (IntrinsicInst* load : masked_loads(module)) {
    second_uses.emplace_back(IRBuilder<>(load->getNextNode())
                                 .CreateIntrinsic(Intrinsic::fake_use, ArrayRef<Type*>(), {load}));
  }
  run_passes(module, "instcombine<no-verify-fixpoint>", machine);
  for (Value* use : second_uses) {
    if (use != nullptr) cast<Instruction>(use)->eraseFromParent();
  }
  for (IntrinsicInst* load : masked_loads(module)) absorb_select(*load);
}

}  // namespace ingot::compiler
