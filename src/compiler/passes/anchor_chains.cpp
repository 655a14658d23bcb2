// InstCombine moves an instruction to the block of its only user, one block at a time, and then
// looks at its operands again. In a chain such as a sum of checked subscripts, each step drags all
// the earlier ones along: the time grows with the square of the length, and every term stays alive
// to the end. A second user now and then holds the chain in place.

#include <llvm/ADT/PostOrderIterator.h>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {

using namespace llvm;

SmallVector<WeakVH> anchor_chains(Function& function) {
  constexpr unsigned longest = 8;
  SmallVector<WeakVH> anchors;
  DenseMap<const Value*, unsigned> lengths;  // In blocks.
  for (BasicBlock* block : ReversePostOrderTraversal(&function)) {
    for (Instruction& link : make_early_inc_range(*block)) {
      if (isa<PHINode>(link) || link.mayHaveSideEffects() || link.isTerminator()) continue;
      unsigned length = 0;
      for (const Value* operand : link.operand_values()) {
        const auto found = lengths.find(operand);
        if (found == lengths.end()) continue;
        const bool crosses = cast<Instruction>(operand)->getParent() != block;
        length = std::max(length, found->second + (crosses ? 1 : 0));
      }
      if (length < longest) {
        if (link.hasOneUser()) lengths[&link] = length;
        continue;
      }
      anchors.emplace_back(IRBuilder<>(link.getNextNode())
                               .CreateIntrinsic(Intrinsic::fake_use, ArrayRef<Type*>(), {&link}));
    }
  }
  return anchors;
}

}  // namespace ingot::compiler
