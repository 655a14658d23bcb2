// The check of an index that a loop loads, as in `x[column[k]]`, cannot leave the loop, and each
// trip would wait for its own loads in turn. So a second loop goes in front, which makes several
// trips at a time and tests all their checks together. That the trips are all to be made is tested
// as one more check, so no count of them is needed.
//
// Once that test does not pass, the loop as it was takes over. It makes the trips that are left, or
// fails.

#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/ir.hpp"
#include "compiler/lookahead.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// How many trips to make at a time, or 0.
unsigned trips_for(const Loop& loop) {
  if (!loop.isInnermost() || (hasUnrollTransformation(&loop) & TM_Disable) != 0 ||
      none_of(loop.blocks(), [](BasicBlock* block) { return check_at(*block).has_value(); }) ||
      !all_of(loop.blocks(), [](const BasicBlock* block) { return may_be_copied(*block); })) {
    return 0;
  }
  const std::size_t size = size_of(loop);
  if (size <= 80) return 4;
  return size <= 160 ? 2 : 0;
}

class Unrolled {
 public:
  Unrolled(Loop& loop, const LoopInfo& loops, unsigned trips) {
    LoopBlocksRPO order(&loop);
    order.perform(&loops);
    original_.assign(order.begin(), order.end());
    BasicBlock* header = loop.getHeader();
    BasicBlock* latch = loop.getLoopLatch();
    BasicBlock* before = loop.getLoopPreheader();
    head_ = before->splitBasicBlock(before->getTerminator());
    rest_ = head_->splitBasicBlock(head_->getTerminator());

    SmallVector<PHINode*> carried;
    for (PHINode& phi : header->phis()) {
      carried.push_back(IRBuilder<>(head_->getTerminator()).CreatePHI(phi.getType(), 2));
      carried.back()->addIncoming(phi.getIncomingValueForBlock(rest_), before);
      phi.setIncomingValueForBlock(rest_, carried.back());
    }
    SmallVector<Value*> values(carried.begin(), carried.end());
    BasicBlock* from = head_;
    BasicBlock* onward = rest_;
    for (unsigned trip = 0; trip < trips; ++trip) {
      ValueToValueMapTy copies;
      append_range(blocks_, copy_blocks(original_, copies));
      for (const auto [phi, value] : zip(header->phis(), values))
        replace(*cast<PHINode>(copies[&phi]), value);
      for (auto [phi, value] : zip(header->phis(), values)) {
        value = phi.getIncomingValueForBlock(latch);
        if (Value* copy = copies.lookup(value)) value = copy;
      }
      from->getTerminator()->replaceSuccessorWith(onward, cast<BasicBlock>(copies[header]));
      onward = cast<BasicBlock>(copies[header]);
      from = cast<BasicBlock>(copies[latch]);
      from->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
    }
    latch_ = from;
    latch_->getTerminator()->replaceSuccessorWith(onward, head_);
    for (const auto [phi, value] : zip(carried, values)) phi->addIncoming(value, latch_);
    const SmallPtrSet<const BasicBlock*, 32> inside(from_range, blocks_);
    for (BasicBlock* block : blocks_) {
      auto* branch = dyn_cast<BranchInst>(block->getTerminator());
      if (block == latch_ || branch == nullptr || branch->isUnconditional()) continue;
      const bool stays = inside.contains(branch->getSuccessor(0));
      if (stays != inside.contains(branch->getSuccessor(1)))
        ways_out_[block] = {branch, stays ? 0U : 1U};
    }
  }

  void list(SmallVectorImpl<Check>& checks) const {
    for (BasicBlock* block : blocks_) {
      if (ways_out_.contains(block)) checks.push_back(ways_out_.at(block));
    }
  }

  /// Returns false, and leaves the first loop unreachable, if a check cannot be tested ahead.
  bool finish(const Offsets& offsets) {
    Lookahead lookahead(offsets, true);
    lookahead.add(*head_, std::nullopt);
    for (BasicBlock* block : blocks_) {
      const std::optional<Check> check = check_at(*block);
      if (!check && ways_out_.contains(block)) {
        lookahead.add_way_out(ways_out_.at(block));
      } else if (!lookahead.add(*block, check)) {
        head_->getTerminator()->setSuccessor(0, rest_);
        return false;
      }
    }
    lookahead.emit(*head_->getTerminator(), *rest_);
    keep_checks(original_);
    keep_rolled(*latch_);
    return true;
  }

 private:
  SmallVector<BasicBlock*> original_;
  SmallVector<BasicBlock*> blocks_;
  BasicBlock* head_;
  BasicBlock* latch_;
  BasicBlock* rest_;
  /// The branches that leave the first loop, but for the last.
  DenseMap<const BasicBlock*, Check> ways_out_;
};

}  // namespace

std::size_t unroll_checked_loops(Function& function) {
  std::deque<Unrolled> unrolled;
  SmallVector<Check> checks;
  {
    Evolution evolution(function);
    SmallVector<Loop*> loops = evolution.loops.getLoopsInPreorder();
    erase_if(loops, [](const Loop* loop) { return trips_for(*loop) == 0; });
    for (Loop* loop : loops) evolution.normalise(*loop);
    for (Loop* loop : loops) {
      if (const unsigned trips = trips_for(*loop);
          trips != 0 && loop->isLoopSimplifyForm() &&
          isa<BranchInst>(loop->getLoopLatch()->getTerminator())) {
        unrolled.emplace_back(*loop, evolution.loops, trips).list(checks);
      }
    }
  }
  if (unrolled.empty()) return 0;
  const Offsets offsets(function, checks);
  const std::size_t count =
      count_if(unrolled, [&](Unrolled& loop) { return loop.finish(offsets); });
  drop_removed_checks(function);
  return count;
}

}  // namespace ingot::compiler
