#pragma once

#include <llvm/IR/IRBuilder.h>

#include <vector>

#include "compiler/analysis/lane_plan.hpp"
#include "targets/cpu/codegen/bets.hpp"
#include "targets/cpu/codegen/widener.hpp"

namespace ingot::compiler {

/// One copy of a thread's code in a vector function, which follows a `LanePlan`. Each block has a
/// variable with the lanes that wait at it. A branch that all lanes take alike stays a branch; any
/// other adds lanes to its targets' variables and goes on with the earliest block that has some.
class VectorForm {
 public:
  /// With `bets`, it is the fast form, which only a full vector enters.
  VectorForm(const LanePlan& plan, llvm::Function& vector, const Bets* bets);

  /// Where a vector has lost a bet, or where it goes on afterwards: just before a block's branch.
  struct Crossing {
    llvm::BasicBlock* block;
    llvm::Value* mask;
  };

  /// Returns the first block. The fast form leaves the blocks of its crossings open. The general
  /// form has a crossing for each of `landings`.
  llvm::BasicBlock* emit(llvm::ArrayRef<const llvm::BasicBlock*> landings = {});

  [[nodiscard]] const Crossing& crossing(const llvm::BasicBlock* block) const {
    return crossings_.at(block);
  }
  /// Tells `general` of the lanes that wait elsewhere at a crossing, and of what they bring along.
  void hand_over_waiting(const llvm::BasicBlock& block, VectorForm& general);

  Widener& widener() { return widener_; }
  llvm::IRBuilder<>& builder() { return builder_; }

 private:
  /// The vector form of one block.
  struct Stop {
    llvm::AllocaInst* lanes;
    llvm::BasicBlock* test;  ///< Goes to `body` if there are any lanes, and else to the next stop.
    llvm::BasicBlock* body;
  };
  struct PhiVariables {
    llvm::AllocaInst* base = nullptr;
    llvm::AllocaInst* guard = nullptr;
    llvm::AllocaInst* vector = nullptr;
  };

  llvm::Value* first_lanes();
  llvm::Value* load(llvm::AllocaInst* variable);
  PhiVariables variables_of(const llvm::PHINode& phi);
  void forget_phis(const llvm::BasicBlock& block);
  void store_forms(llvm::Value* value, const PhiVariables& variables, llvm::Value* blend_mask);
  void set_phis(const llvm::BasicBlock& from, const llvm::BasicBlock& to, llvm::Value* blend_mask);
  void emit_instructions(llvm::BasicBlock& block, llvm::Value* mask);
  [[nodiscard]] llvm::BasicBlock* earliest(const llvm::BitVector& waiting) const;
  void send(const llvm::BasicBlock& from, const llvm::BasicBlock& to, llvm::Value* lanes);
  void retire(const llvm::BasicBlock& from, llvm::BasicBlock& exit, llvm::Value* lanes);
  void go(const llvm::BasicBlock& from, llvm::BasicBlock& to, llvm::Value* lanes);
  void emit_bet(const llvm::BasicBlock& from, const llvm::BranchInst& branch, llvm::Value* mask);
  void emit_drop(const llvm::BasicBlock& from, const llvm::BranchInst& branch, llvm::Value* mask,
                 bool stays_if);
  void emit_split(const llvm::BasicBlock& from, const llvm::BranchInst& branch, llvm::Value* mask);
  void emit_branch(llvm::BasicBlock& block, llvm::Value* mask);
  void emit_block(llvm::BasicBlock& block, bool lands);

  const LanePlan& plan_;
  const Bets* bets_;
  llvm::Function& vector_;
  llvm::IRBuilder<> builder_;
  Widener widener_;
  llvm::Constant* none_;
  unsigned first_loss_;
  std::vector<Stop> stops_;
  llvm::BasicBlock* end_ = nullptr;
  llvm::DenseMap<const llvm::PHINode*, PhiVariables> phis_;
  llvm::DenseMap<const llvm::BasicBlock*, Crossing> crossings_;
};

}  // namespace ingot::compiler
