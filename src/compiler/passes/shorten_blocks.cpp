// Instructions are selected and scheduled a block at a time, and each access is compared with most
// of the others in its block. So the longest blocks are cut into pieces.

#include "compiler/passes/passes.hpp"

namespace ingot::compiler {

using namespace llvm;

void shorten_blocks(Function& function, unsigned most_instructions) {
  // Those at constant distances from one address count once, and are soon told apart.
  constexpr unsigned most_addresses = 48;
  SmallVector<Instruction*> cuts;
  for (BasicBlock& block : function) {
    SmallPtrSet<const Value*, 16> addresses;
    unsigned length = 0;
    for (Instruction& instruction : make_range(block.getFirstNonPHIIt(), block.end())) {
      // Only those of the first block are part of the frame.
      if (isa<AllocaInst>(instruction)) {
        while (!cuts.empty() && cuts.back()->getParent() == &block) cuts.pop_back();
      }
      const Value* address = getLoadStorePointerOperand(&instruction);
      if (address != nullptr) addresses.insert(address->stripInBoundsConstantOffsets());
      ++length;
      if (isa<AllocaInst>(instruction) ||
          (length <= most_instructions && addresses.size() <= most_addresses)) {
        continue;
      }
      cuts.push_back(&instruction);
      addresses.clear();
      length = 1;
    }
  }
  // From the end, so that each instruction moves once.
  for (Instruction* cut : reverse(cuts)) cut->getParent()->splitBasicBlock(cut);
}

}  // namespace ingot::compiler
