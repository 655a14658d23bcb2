// No load may move ahead of the check that guards it, and each check costs a comparison and a
// branch. So the checks in a stretch of code with no loop are tested together, at the first of
// them. A thread that does not pass takes a copy of the stretch, with its checks in place, and so
// still does everything that comes before its failure.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "compiler/ir.hpp"
#include "compiler/lookahead.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Checks with more instructions between them than this are not worth a copy of those.
constexpr std::size_t longest_gap = 200;

/// From `first` to the last check that can be tested there, each block after all that lead to it.
SmallVector<BasicBlock*> stretch_from(BasicBlock& first, Lookahead& lookahead) {
  SmallVector<BasicBlock*> blocks;
  std::size_t length = 0;
  std::size_t gap = 0;
  DenseMap<const BasicBlock*, unsigned> arrivals;
  for (SmallVector<BasicBlock*> ready{&first}; !ready.empty();) {
    BasicBlock* block = ready.pop_back_val();
    if (block != &first) {
      gap += block->size();
      if (gap > longest_gap) break;
      if (!may_be_copied(*block)) continue;
    }
    const std::optional<Check> check = check_at(*block);
    if (!lookahead.add(*block, check)) break;
    blocks.push_back(block);
    if (check) {
      length = blocks.size();
      gap = 0;
    }
    for (BasicBlock* next : successors(block)) {
      if (next == &first || (check && next == check->failure())) continue;
      if (next->hasNPredecessors(++arrivals[next])) ready.push_back(next);
    }
  }
  blocks.truncate(length);
  return blocks;
}

/// Gives each use outside the blocks and their copies whichever of the two values reaches it.
void join_values(ArrayRef<BasicBlock*> blocks, ValueToValueMapTy& copies) {
  const SmallPtrSet<const BasicBlock*, 16> inside(from_range, blocks);
  SmallVector<Use*> uses;
  for (BasicBlock* block : blocks) {
    for (Instruction& value : *block) {
      uses.clear();
      for (Use& use : value.uses()) {
        const auto* user = cast<Instruction>(use.getUser());
        const auto* phi = dyn_cast<PHINode>(user);
        if (!inside.contains(phi != nullptr ? phi->getIncomingBlock(use) : user->getParent()))
          uses.push_back(&use);
      }
      if (uses.empty()) continue;
      SSAUpdater updater;
      updater.Initialize(value.getType(), "");
      updater.AddAvailableValue(block, &value);
      updater.AddAvailableValue(cast<BasicBlock>(copies[block]), copies[&value]);
      for (Use* use : uses) updater.RewriteUse(*use);
    }
  }
}

/// A thread that is bound to fail leaves the copy in no other way.
void close_exits(ArrayRef<BasicBlock*> copied) {
  const SmallPtrSet<const BasicBlock*, 16> inside(from_range, copied);
  Function& function = *copied.front()->getParent();
  BasicBlock* nowhere = BasicBlock::Create(function.getContext(), "", &function);
  IRBuilder<>(nowhere).CreateUnreachable();
  for (BasicBlock* block : copied) {
    const std::optional<Check> check = check_at(*block);
    Instruction* end = block->getTerminator();
    for (const unsigned i : seq(end->getNumSuccessors())) {
      if (inside.contains(end->getSuccessor(i)) || (check && i != check->passes)) continue;
      end->getSuccessor(i)->removePredecessor(block, true);
      end->setSuccessor(i, nowhere);
    }
  }
}

void merge(SmallVector<BasicBlock*> blocks, Lookahead& lookahead) {
  BasicBlock* before = blocks.front();
  blocks.front() = before->splitBasicBlock(before->getTerminator());
  ValueToValueMapTy copies;
  const SmallVector<BasicBlock*> checked = copy_blocks(blocks, copies);
  if (lookahead.is_exact()) close_exits(checked);
  keep_checks(checked);
  join_values(blocks, copies);
  lookahead.emit(*before->getTerminator(), *checked.front());
}

}  // namespace

std::size_t merge_checks(Function& function) {
  SmallVector<Check> checks;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    if (const std::optional<Check> check = check_at(*block)) checks.push_back(*check);
  }
  if (checks.size() < 2) return 0;
  const Offsets offsets(function, checks);
  SmallPtrSet<const Instruction*, 32> done;
  std::size_t merged = 0;
  for (const Check& first : checks) {
    if (done.contains(first.branch)) continue;
    Lookahead lookahead(offsets, false);
    const SmallVector<BasicBlock*> blocks = stretch_from(*first.branch->getParent(), lookahead);
    for (const BasicBlock* block : blocks) done.insert(block->getTerminator());
    // With no load between them, checks hold nothing up.
    const bool guards_loads = any_of(drop_begin(blocks), [](const BasicBlock* block) {
      return any_of(*block, IsaPred<LoadInst>);
    });
    if (lookahead.stages() >= lookahead.checks() ||
        (!guards_loads && lookahead.comparisons() == lookahead.checks())) {
      continue;
    }
    merged += lookahead.checks();
    merge(blocks, lookahead);
  }
  if (merged > 0) drop_removed_checks(function);
  return merged;
}

}  // namespace ingot::compiler
