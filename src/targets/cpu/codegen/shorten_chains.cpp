// In `max(max(left, diagonal), above)`, as dynamic programming has it, each cell waits two steps
// for its neighbour where one would do. So the operand that is ready last is taken last. LLVM does
// that for sums, but not for these. Only a thread that runs alone has nothing else to do meanwhile.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "targets/cpu/codegen/passes.hpp"

namespace ingot::compiler {

using namespace llvm;

void shorten_chains(Function& function) {
  constexpr unsigned carried = 8;
  DenseMap<const Value*, unsigned> depths;
  const auto measure = [&](const Instruction& instruction) {
    unsigned depth = 0;
    for (const Value* operand : instruction.operands())
      depth = std::max(depth, depths.lookup(operand));
    // Addresses come from counters, which run ahead.
    if (isa<LoadInst>(instruction)) depth = 0;
    depths[&instruction] = isa<PHINode>(instruction) ? carried : depth + 1;
  };
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    for (Instruction& instruction : *block) {
      auto* outer = dyn_cast<MinMaxIntrinsic>(&instruction);
      for (unsigned side = 0; outer != nullptr && side < 2; ++side) {
        auto* inner = dyn_cast<MinMaxIntrinsic>(outer->getArgOperand(side));
        if (inner == nullptr || inner->getIntrinsicID() != outer->getIntrinsicID() ||
            !inner->hasOneUse() || inner->getParent() != block) {
          continue;
        }
        Use& late = inner->getArgOperandUse(
            depths.lookup(inner->getLHS()) > depths.lookup(inner->getRHS()) ? 0 : 1);
        Use& other = outer->getArgOperandUse(1 - side);
        if (depths.lookup(late) <= depths.lookup(other)) continue;
        late.swap(other);
        inner->moveBefore(outer->getIterator());
        inner->dropPoisonGeneratingAnnotations();
        measure(*inner);
      }
      measure(instruction);
    }
  }
}

}  // namespace ingot::compiler
