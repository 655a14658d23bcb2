#include "targets/apple/codegen/structure.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/analysis/lane_plan.hpp"

namespace ingot::apple {
namespace {

using namespace llvm;
using Kind = Statement::Kind;

bool only_returns(const BasicBlock* block) {
  return succ_empty(block) && block->front().isTerminator();
}

bool only_fails(const BasicBlock* block) {
  return succ_empty(block) && block->getSinglePredecessor() != nullptr &&
         compiler::LanePlan::is_failure(*block);
}

Function& without_empty_blocks(Function& function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  SmallVector<BasicBlock*> empty;
  for (BasicBlock& block : drop_begin(function)) {
    if (block.getSinglePredecessor() != nullptr) FoldSingleEntryPHINodes(&block);
    const BasicBlock* next = block.getSingleSuccessor();
    if (next != nullptr && block.front().isTerminator() && !loops.isLoopHeader(next)) {
      empty.push_back(&block);
    }
  }
  for (BasicBlock* block : empty) TryToSimplifyUncondBranchFromEmptyBlock(block);
  return function;
}

void append(Statements& out, Statements more) { std::ranges::move(more, std::back_inserter(out)); }

}  // namespace

Structure::Structure(Function& function)
    : dominators_(without_empty_blocks(function)), loops_(dominators_) {
  for (const BasicBlock* block : ReversePostOrderTraversal<const Function*>(&function)) {
    if (stands_at_its_branch(block)) continue;
    const Loop* left = loop_left_for(block);
    (left != nullptr ? after_loop_[left] : after_block_[opener_of(block)]).push_back(block);
  }
  place(&function.getEntryBlock(), statements_);
  if (statements_.back().kind == Kind::leave_kernel) statements_.pop_back();
}

/// The loop in whose braces the block stands, other than one that it heads.
const Loop* Structure::home_of(const BasicBlock* block) const {
  const Loop* loop = loops_.getLoopFor(only_fails(block) ? block->getSinglePredecessor() : block);
  return loops_.isLoopHeader(block) ? loop->getParentLoop() : loop;
}

/// The outermost loop that lies between the block and its immediate dominator, if any.
const Loop* Structure::loop_left_for(const BasicBlock* block) const {
  const Loop* left = nullptr;
  for (const Loop* loop = loops_.getLoopFor(dominators_.getNode(block)->getIDom()->getBlock());
       loop != home_of(block); loop = loop->getParentLoop()) {
    left = loop;
  }
  return left;
}

bool Structure::stands_at_its_branch(const BasicBlock* block) const {
  return block->isEntryBlock() || only_returns(block) || loops_.isLoopHeader(block) ||
         (block->getUniquePredecessor() != nullptr && loop_left_for(block) == nullptr);
}

const BasicBlock* Structure::opener_of(const BasicBlock* block) const {
  const Loop* left = loop_left_for(block);
  return left != nullptr ? left->getLoopPreheader()
                         : dominators_.getNode(block)->getIDom()->getBlock();
}

const BasicBlock* Structure::opener_of(const Instruction& value) const {
  const BasicBlock* opener = isa<PHINode>(value) ? opener_of(value.getParent()) : nullptr;
  for (const Loop* loop = loops_.getLoopFor(value.getParent()); loop != nullptr;
       loop = loop->getParentLoop()) {
    const bool outlives = any_of(value.uses(), [&](const Use& use) {
      const auto* phi = dyn_cast<PHINode>(use.getUser());
      const BasicBlock* place = phi != nullptr ? phi->getIncomingBlock(use)
                                               : cast<Instruction>(use.getUser())->getParent();
      return !loop->contains(only_fails(place) ? place->getSinglePredecessor() : place);
    });
    if (outlives) opener = loop->getLoopPreheader();
  }
  return opener;
}

Structure::Targets Structure::place(const BasicBlock* block, Statements& out) {
  if (!loops_.isLoopHeader(block)) return place_code(block, out);
  const Loop* loop = loops_.getLoopFor(block);
  Statements body;
  Targets bound = place_code(block, body);
  if (!bound.empty()) {
    body.push_back({Kind::leave_loop});
  } else if (body.back().kind == Kind::next_turn) {
    body.pop_back();
  }
  out.push_back({.kind = Kind::loop, .body = std::move(body)});
  bound.insert_range(exits_[loop]);
  return place_followers(after_loop_.lookup(loop), std::move(bound), out);
}

Structure::Targets Structure::place_code(const BasicBlock* block, Statements& out) {
  out.push_back({Kind::code, block});
  Targets bound;
  if (succ_empty(block)) {
    out.push_back({Kind::leave_kernel});
  } else if (const BasicBlock* next = block->getUniqueSuccessor()) {
    bound = take_edge(block, next, out);
  } else {
    bound = place_branch(block, out);
  }
  return place_followers(after_block_.lookup(block), std::move(bound), out);
}

Structure::Targets Structure::place_branch(const BasicBlock* block, Statements& out) {
  Statement branch{Kind::branch, block};
  Targets first = take_edge(block, block->getTerminator()->getSuccessor(0), branch.body);
  Targets second = take_edge(block, block->getTerminator()->getSuccessor(1), branch.otherwise);

  // An arm that never reaches its end goes first, and the other then needs no braces. Of two such,
  // a failure is first, and the one that goes round the loop, or else the longer, is last.
  const auto rank = [](const Targets& bound, const Statements& arm) {
    const bool fails = arm.front().kind == Kind::edge && only_fails(arm.front().target);
    return std::tuple(!bound.empty(), !fails, arm.back().kind == Kind::next_turn, arm.size());
  };
  Statements rest;
  if (first.empty() || second.empty()) {
    branch.negated = rank(second, branch.otherwise) < rank(first, branch.body);
    if (branch.negated) std::swap(branch.body, branch.otherwise);
    std::swap(rest, branch.otherwise);
  }
  out.push_back(std::move(branch));
  append(out, std::move(rest));
  first.insert_range(second);
  return first;
}

Structure::Targets Structure::take_edge(const BasicBlock* from, const BasicBlock* to,
                                        Statements& out) {
  if (only_returns(to)) {
    out.push_back({Kind::leave_kernel});
    return {};
  }
  out.push_back({Kind::edge, from, to});
  const Loop* loop = loops_.getLoopFor(from);
  if (loop != nullptr && to == loop->getHeader()) {
    out.push_back({Kind::next_turn});
    return {};
  }
  if (stands_at_its_branch(to)) return place(to, out);
  Targets bound;
  if (loop != nullptr && !loop->contains(to)) {
    exits_[loop].insert(to);
    out.push_back({Kind::leave_loop});
  } else {
    bound.insert(to);
  }
  return bound;
}

Structure::Targets Structure::place_followers(const Blocks& followers, Targets bound,
                                              Statements& out) {
  for (const BasicBlock* block : followers) {
    bound.remove(block);
    if (bound.empty()) {
      bound = place(block, out);
      continue;
    }
    flagged_.insert(block);
    Statement guard{Kind::guard, block};
    bound.insert_range(place(block, guard.body));
    out.push_back(std::move(guard));
  }
  return bound;
}

}  // namespace ingot::apple
