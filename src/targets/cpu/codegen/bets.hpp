#pragma once

// Most branches that could part a vector's lanes do not: checks pass, and few vectors straddle an
// edge of the grid. Code that bets on this needs no masks there, and its counters stay scalars.

#include "compiler/analysis/lane_plan.hpp"

namespace ingot::compiler {

/// The branches at which the fast form of a vector function bets that its lanes agree. A vector
/// that loses a bet goes on in the general form, from the same place or from the start.
class Bets {
 public:
  /// With `on_lengths`, it also bets that lanes leave a loop together, for as long as that holds.
  Bets(llvm::Function& function, const LanePlan& general, bool on_lengths);
  Bets(const Bets&) = delete;
  Bets& operator=(const Bets&) = delete;

  /// How lanes move while no bet is lost.
  [[nodiscard]] const LanePlan& plan() const { return *plan_; }
  [[nodiscard]] bool at(const llvm::BasicBlock* block) const { return at(*plan_, block); }
  [[nodiscard]] bool any() const;
  /// Whether the vector has done nothing yet that others can see, so that it may start again. That
  /// keeps no value alive for the general form.
  [[nodiscard]] bool restarts(const llvm::BasicBlock* block) const;
  /// Whether no lane fails in the fast form while others go on.
  [[nodiscard]] bool cover_failures() const { return midway_; }

 private:
  [[nodiscard]] bool at(const LanePlan& plan, const llvm::BasicBlock* block) const;

  const LanePlan& general_;
  bool on_lengths_;
  bool midway_ = true;  ///< Whether there are bets that do not restart.
  unsigned barriers_ = 0;
  bool cooperates_ = false;
  unsigned first_effect_ = ~0U;
  unsigned first_loop_ = ~0U;
  std::optional<LanePlan> plan_;
};

bool branches_to_failure(const llvm::BasicBlock& block);

}  // namespace ingot::compiler
