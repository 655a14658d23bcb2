#include "compiler/analysis/lane_plan.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

bool is_collective(const Instruction& instruction) {
  return role_of(instruction) == Role::barrier || role_of(instruction) == Role::simd;
}

bool only_exits(const BasicBlock& block) {
  return !block.isEntryBlock() && succ_empty(&block) && none_of(block, is_collective) &&
         (block.getFirstNonPHIIt()->isTerminator() || LanePlan::is_failure(block));
}

}  // namespace

LanePlan::LanePlan(Function& function, const LaneModel& model, Agreement agrees)
    : model_(model), agrees_(std::move(agrees)), dominators_(function), loops_(dominators_) {
  find_collectives(function);
  choose_order(function);
  waiting_.assign(order_.size(), BitVector(order_.size()));
  do {
    while (update_shapes(function)) {
    }
  } while (update_waiting());
}

bool LanePlan::is_failure(const BasicBlock& block) {
  return any_of(block, [](const Instruction& instruction) {
    return role_of(instruction) == Role::failure ||
           callee_name(instruction) == primitive::record_failure;
  });
}

unsigned LanePlan::first_loss(Leaving leaving) const {
  const auto leaves = [&](const BasicBlock* block) {
    if (leaving == Leaving::by_returning) return isa<ReturnInst>(block->getTerminator());
    if (leaving == Leaving::without_failing && is_exit(block) && is_failure(*block)) return false;
    return succ_empty(block);
  };
  unsigned first = ~0U;
  for (const BasicBlock* block : order_) {
    const bool loses = leaves(block) || any_of(successors(block), [&](const BasicBlock* next) {
                         return is_exit(next) && leaves(next);
                       });
    if (!loses || (!diverges(block) && waiting(block).none())) continue;
    const Loop* loop = loops_.getLoopFor(block);
    first = std::min(
        first, loop == nullptr ? rank(block) + 1 : rank(loop->getOutermostLoop()->getHeader()));
  }
  return first;
}

bool LanePlan::is_reducible(Function& function) {
  const DominatorTree dominators(function);
  ReversePostOrderTraversal<const Function*> order(&function);
  return !containsIrreducibleCFG<const BasicBlock*>(order, LoopInfo(dominators));
}

LaneShape LanePlan::shape(const Value* value) const {
  return isa<Instruction>(value) ? shapes_.lookup(value) : LaneShape::uniform();
}

bool LanePlan::diverges(const BasicBlock* block) const {
  const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
  return branch != nullptr && branch->isConditional() &&
         branch->getSuccessor(0) != branch->getSuccessor(1) &&
         !shape(branch->getCondition()).is_uniform() && !(agrees_ && agrees_(*this, block));
}

void LanePlan::find_collectives(Function& function) {
  SmallVector<const BasicBlock*> pending;
  for (const BasicBlock& block : function) {
    if (any_of(block, is_collective)) pending.push_back(&block);
  }
  while (!pending.empty()) {
    const BasicBlock* block = pending.pop_back_val();
    if (collective_ahead_.insert(block).second) append_range(pending, predecessors(block));
  }
}

/// A topological sort that takes the block that became ready last, so that what a block dominates
/// follows it in one piece. Paths with no collective ahead go first: those lanes are then gone.
void LanePlan::choose_order(Function& function) {
  const auto is_back_edge = [&](const BasicBlock* from, const BasicBlock* to) {
    return loops_.isLoopHeader(to) && loops_.getLoopFor(to)->contains(from);
  };
  DenseMap<const BasicBlock*, unsigned> arrived;
  SmallVector<BasicBlock*> ready{&function.getEntryBlock()};
  const Loop* open = nullptr;
  while (!ready.empty()) {
    const auto next = find_if(reverse(ready), [&](const BasicBlock* block) {
      return open == nullptr || open->contains(block);
    });
    if (next == ready.rend()) {
      open = open->getParentLoop();
      continue;
    }
    BasicBlock* block = *next;
    ready.erase(std::next(next).base());
    if (only_exits(*block)) continue;
    ranks_[block] = order_.size();
    order_.push_back(block);
    open = loops_.getLoopFor(block);

    SmallVector<BasicBlock*> targets(successors(block));
    std::reverse(targets.begin(), targets.end());
    if (targets.size() == 2 && !leads_to_collective(targets[0]) &&
        leads_to_collective(targets[1])) {
      std::swap(targets[0], targets[1]);
    }
    for (BasicBlock* target : targets) {
      if (is_back_edge(block, target)) continue;
      const auto forward = count_if(predecessors(target), [&](const BasicBlock* from) {
        return dominators_.isReachableFromEntry(from) && !is_back_edge(from, target);
      });
      if (std::cmp_equal(++arrived[target], forward)) ready.push_back(target);
    }
  }
}

bool LanePlan::update_shapes(Function& function) {
  bool changed = false;
  const auto visit = [&](const BasicBlock& block) {
    for (const Instruction& instruction : block) {
      LaneShape next = shapes_.lookup(&instruction);
      if (next.kind == LaneShape::Kind::varying) continue;
      if (const auto* phi = dyn_cast<PHINode>(&instruction)) {
        if (joins_.contains(&block)) next = LaneShape::varying();
        for (const Value* value : phi->incoming_values()) next = next.merged(shape(value));
      } else {
        const auto shape_of = [&](const Value* value) { return shape(value); };
        next = next.merged(shape_rule(instruction, model_, shape_of).shape);
      }
      changed |= std::exchange(shapes_[&instruction], next) != next;
    }
  };
  for (const BasicBlock* block : order_) visit(*block);
  for (const BasicBlock& block : function) {
    if (is_exit(&block)) visit(block);
  }
  return changed;
}

bool LanePlan::update_waiting() {
  bool changed = false;
  const auto run_earliest = [&](BitVector blocks) {
    const int next = blocks.find_first();
    if (next < 0) return;
    blocks.reset(next);
    changed |= blocks.test(waiting_[next]);
    waiting_[next] |= blocks;
  };
  for (const BasicBlock* block : order_) {
    const BitVector before = waiting(block);
    run_earliest(before);  // No lane is left at this block.
    BitVector after = before;
    for (const BasicBlock* target : successors(block)) {
      if (is_exit(target)) continue;
      if (before.test(rank(target))) changed |= joins_.insert(target).second;
      if (!diverges(block)) after = before;
      after.set(rank(target));
      if (!diverges(block)) run_earliest(after);
    }
    if (diverges(block)) run_earliest(after);
  }
  return changed;
}

}  // namespace ingot::compiler
