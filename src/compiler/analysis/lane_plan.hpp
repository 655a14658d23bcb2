#pragma once

#include <llvm/ADT/BitVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <functional>
#include <vector>

#include "compiler/analysis/lane_shape.hpp"

namespace ingot::compiler {

/// How the lanes of a SIMD-group move through a function when they keep together: of the blocks at
/// which some lanes wait, the earliest in `order()` always runs next. Lanes therefore meet again as
/// soon as their paths do. The plan knows at which blocks lanes may be waiting while another runs,
/// and from that the shape of every value.
///
/// Needs: reducible control flow with no switch, and loops in simplified and LCSSA form.
class LanePlan {
 public:
  /// Whether lanes are taken to leave a block together, by what the plan has found so far. As
  /// shapes widen, the answer for a branch whose condition varies may only turn from yes to no.
  using Agreement = std::function<bool(const LanePlan&, const llvm::BasicBlock*)>;

  LanePlan(llvm::Function& function, const LaneModel& model, Agreement agrees = {});

  /// Every block but the exits: predecessors first, and each loop in one piece.
  [[nodiscard]] const std::vector<llvm::BasicBlock*>& order() const { return order_; }
  [[nodiscard]] unsigned rank(const llvm::BasicBlock* block) const { return ranks_.at(block); }
  /// The ranks of the blocks at which other lanes may wait while this one runs.
  [[nodiscard]] const llvm::BitVector& waiting(const llvm::BasicBlock* block) const {
    return waiting_[rank(block)];
  }
  /// A bare return, or a failure. Lanes that branch there just drop out.
  [[nodiscard]] bool is_exit(const llvm::BasicBlock* block) const {
    return !ranks_.contains(block);
  }
  [[nodiscard]] bool diverges(const llvm::BasicBlock* block) const;
  /// Whether a barrier or a SIMD-group function lies in or after this block.
  [[nodiscard]] bool leads_to_collective(const llvm::BasicBlock* block) const {
    return collective_ahead_.contains(block);
  }
  enum class Leaving : std::uint8_t { by_returning, without_failing, in_any_way };
  /// The first rank at which some lanes may have left while others go on.
  [[nodiscard]] unsigned first_loss(Leaving leaving) const;
  [[nodiscard]] LaneShape shape(const llvm::Value* value) const;
  [[nodiscard]] const LaneModel& model() const { return model_; }
  [[nodiscard]] const llvm::LoopInfo& loops() const { return loops_; }

  static bool is_failure(const llvm::BasicBlock& block);
  static bool is_reducible(llvm::Function& function);

 private:
  void find_collectives(llvm::Function& function);
  void choose_order(llvm::Function& function);
  bool update_shapes(llvm::Function& function);
  bool update_waiting();

  LaneModel model_;
  Agreement agrees_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  std::vector<llvm::BasicBlock*> order_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> ranks_;
  std::vector<llvm::BitVector> waiting_;
  /// Blocks that lanes may reach at different times, whose phis therefore vary.
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> joins_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> collective_ahead_;
  llvm::DenseMap<const llvm::Value*, LaneShape> shapes_;
};

}  // namespace ingot::compiler
