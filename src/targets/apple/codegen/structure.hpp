#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <vector>

namespace ingot::apple {

struct Statement;
using Statements = std::vector<Statement>;

struct Statement {
  enum class Kind : std::uint8_t {
    code,    ///< The instructions of `block`, but its last.
    edge,    ///< Sets the phis of `target`, and its flag if it has one, on the way from `block`.
    branch,  ///< `if` on the condition that ends `block`.
    guard,   ///< `if` on the flag of `block`.
    loop,    ///< `while (true)`
    next_turn,
    leave_loop,
    leave_kernel,
  };

  Kind kind;
  const llvm::BasicBlock* block = nullptr;
  const llvm::BasicBlock* target = nullptr;
  bool negated = false;
  Statements body{};
  Statements otherwise{};
};

/// A function's control flow as nested statements, since Metal has no `goto`.
///
/// A block with one way in stands at that branch. Any other follows the statement of its immediate
/// dominator, or of the loop that it leaves. If threads bound elsewhere pass there too, a flag
/// guards it. No block is copied, so threads that part meet again where their paths do, and
/// SIMD-group functions see the same lanes as on any other target.
///
/// Needs: reducible control flow with no switch, and loops in simplified form.
class Structure {
 public:
  /// Also deletes blocks that would only cost a flag.
  explicit Structure(llvm::Function& function);

  [[nodiscard]] const Statements& statements() const { return statements_; }
  [[nodiscard]] bool has_flag(const llvm::BasicBlock* block) const {
    return flagged_.contains(block);
  }
  /// The block after whose code the flag of `block` is declared, and as a rule its phis.
  [[nodiscard]] const llvm::BasicBlock* opener_of(const llvm::BasicBlock* block) const;
  /// The block after whose code `value` is declared, or null if that can be where it is computed.
  [[nodiscard]] const llvm::BasicBlock* opener_of(const llvm::Instruction& value) const;

 private:
  /// Where threads that reach the end of some statements are bound.
  using Targets = llvm::SmallSetVector<const llvm::BasicBlock*, 4>;
  using Blocks = llvm::SmallVector<const llvm::BasicBlock*, 2>;

  [[nodiscard]] const llvm::Loop* home_of(const llvm::BasicBlock* block) const;
  [[nodiscard]] const llvm::Loop* loop_left_for(const llvm::BasicBlock* block) const;
  [[nodiscard]] bool stands_at_its_branch(const llvm::BasicBlock* block) const;
  Targets place(const llvm::BasicBlock* block, Statements& out);
  Targets place_code(const llvm::BasicBlock* block, Statements& out);
  Targets place_branch(const llvm::BasicBlock* block, Statements& out);
  Targets take_edge(const llvm::BasicBlock* from, const llvm::BasicBlock* to, Statements& out);
  Targets place_followers(const Blocks& followers, Targets bound, Statements& out);

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::DenseMap<const llvm::BasicBlock*, Blocks> after_block_;
  llvm::DenseMap<const llvm::Loop*, Blocks> after_loop_;
  llvm::DenseMap<const llvm::Loop*, Targets> exits_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 8> flagged_;
  Statements statements_;
};

}  // namespace ingot::apple
