#include "targets/cpu/codegen/bets.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ProfDataUtils.h>

#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Every live value needs a phi at each way into the general form, and another after each barrier
/// there. Within these limits a kernel takes up to about twice as long to compile.
constexpr unsigned most_ways_in = 32;
constexpr unsigned most_ways_by_barriers = 64;

bool is_seen_by_others(const Instruction& instruction) {
  if (const auto* hint = dyn_cast<IntrinsicInst>(&instruction);
      hint != nullptr && hint->isAssumeLikeIntrinsic()) {
    return false;
  }
  const auto* store = dyn_cast<StoreInst>(&instruction);
  return instruction.mayHaveSideEffects() &&
         (store == nullptr || !isa<AllocaInst>(getUnderlyingObject(store->getPointerOperand())));
}

/// Such a condition changes once or twice along a row of threads, if at all.
bool compares_positions(const Value* condition, const LanePlan& plan, int depth = 0) {
  if (plan.shape(condition).is_uniform()) return true;
  if (const auto* compare = dyn_cast<ICmpInst>(condition)) {
    return plan.shape(compare->getOperand(0)).is_affine() &&
           plan.shape(compare->getOperand(1)).is_affine();
  }
  return depth < 6 && isa<BinaryOperator, SelectInst, FreezeInst>(condition) &&
         all_of(
             cast<User>(condition)->operand_values(),
             [&](const Value* part) { return compares_positions(part, plan, depth + 1); });
}

bool is_lopsided(const BranchInst& branch) {
  std::uint64_t taken = 0;
  std::uint64_t other = 0;
  return extractBranchWeights(branch, taken, other) &&
         std::max(taken, other) >= 1000 * std::min(taken, other);
}

}  // namespace

bool branches_to_failure(const BasicBlock& block) {
  return any_of(successors(&block), [](const BasicBlock* next) {
    return succ_empty(next) && LanePlan::is_failure(*next);
  });
}

Bets::Bets(Function& function, const LanePlan& general, bool on_lengths)
    : general_(general), on_lengths_(on_lengths) {
  for (const BasicBlock* block : general.order()) {
    const Loop* loop = general.loops().getLoopFor(block);
    const unsigned start =
        general.rank(loop == nullptr ? block : loop->getOutermostLoop()->getHeader());
    if (loop != nullptr) first_loop_ = std::min(first_loop_, start);
    if (any_of(*block, is_seen_by_others)) first_effect_ = std::min(first_effect_, start);
    for (const Instruction& instruction : *block) {
      barriers_ += role_of(instruction) == Role::barrier ? 1 : 0;
      cooperates_ |= role_of(instruction) == Role::barrier || role_of(instruction) == Role::simd;
    }
  }
  const auto make_plan = [&] {
    plan_.emplace(function, general.model(), [this](const LanePlan& plan, const BasicBlock* block) {
      return at(plan, block);
    });
  };
  make_plan();
  const std::size_t ways_in = count_if(
      general.order(), [&](const BasicBlock* block) { return at(block) && !restarts(block); });
  midway_ = ways_in <= most_ways_in && ways_in * barriers_ <= most_ways_by_barriers;
  if (!midway_) make_plan();
}

bool Bets::any() const {
  return any_of(general_.order(), [&](const BasicBlock* block) { return at(block); });
}

bool Bets::restarts(const BasicBlock* block) const {
  // Only a failure is rare enough to throw away what a loop has computed.
  const unsigned rank = general_.rank(block);
  return rank < first_effect_ && (rank < first_loop_ || branches_to_failure(*block));
}

bool Bets::at(const LanePlan& plan, const BasicBlock* block) const {
  const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
  if (branch == nullptr || (!midway_ && !restarts(block))) return false;
  const bool parts = branch->isConditional() && !plan.shape(branch->getCondition()).is_uniform();
  if (branches_to_failure(*block)) return parts || plan.waiting(block).any();
  if (!parts) return false;
  if (is_lopsided(*branch)) return true;
  // Threads that work together mostly take their parts by position.
  if (cooperates_) return false;
  const Loop* loop = general_.loops().getLoopFor(block);
  return compares_positions(branch->getCondition(), plan) ||
         (on_lengths_ && loop != nullptr && loop->isLoopExiting(block));
}

}  // namespace ingot::compiler
