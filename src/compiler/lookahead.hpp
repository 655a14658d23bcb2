#pragma once

// Tests the checks of some blocks before the first of them, so that the blocks need none. A thread
// that does not pass goes elsewhere, having done nothing, to code that has its checks in place.
//
// Checks that differ by a constant become one comparison. Checks of indices that the blocks load
// are tested in a later *stage*, once all those loads are done:
//
//   stage 0    k + 3 < size of column
//   stage 1    load column[k] to column[k + 3], and compare each with the size of x
//
// So column[k + 3] is loaded although x[column[k]] may fail. That is only done for loads that
// `mark_checked_loads` has found to be in bounds whatever memory holds. LLVM may have dropped such
// a load's own check as implied by one that now comes later. So each stage also tests that the
// later checks would pass if their loads gave some constant: with that in memory, the kernel itself
// would get there.

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/IRBuilder.h>

#include <deque>
#include <map>

#include "compiler/analysis/checks.hpp"

namespace ingot::compiler {

/// Which branches of a function make the same comparison but for a constant.
class Offsets {
 public:
  struct Entry {
    std::size_t family;
    std::int64_t offset;
    unsigned side;  ///< The operand that has the constant.
    bool narrow;    ///< The low 32 bits of the operands decide.
    bool is_index;  ///< It passes from 0 up to something that is not negative.
    bool may_wrap;  ///< LLVM cannot tell the operand from its neighbours' by the constant.
  };

  /// Needs: `checks` in the function as it is now. The answers outlive changes to it.
  Offsets(llvm::Function& function, llvm::ArrayRef<Check> checks);
  [[nodiscard]] const Entry* find(const Check& check) const;

 private:
  llvm::DenseMap<const llvm::BranchInst*, Entry> entries_;
};

class Lookahead {
 public:
  /// One that is `bold` also tests checks that the thread may turn out not to reach.
  Lookahead(const Offsets& offsets, bool bold) : offsets_(offsets), bold_(bold) {}

  /// Takes the next block, which follows all that lead to it, and perhaps ends in a check. Returns
  /// false if that cannot be tested ahead. What the first block does but branch is not looked at.
  bool add(llvm::BasicBlock& block, std::optional<Check> check);
  /// Likewise a block that ends in a way out of a loop. Unless that depends on data, it is tested
  /// before everything else.
  void add_way_out(const Check& stays);

  [[nodiscard]] std::size_t checks() const { return checks_.size(); }
  [[nodiscard]] std::size_t comparisons() const { return terms_.size(); }
  [[nodiscard]] unsigned stages() const { return last_stage_ + 1; }
  /// Whether a thread that does not pass is bound to fail one of the checks.
  [[nodiscard]] bool is_exact() const { return exact_ && plain_; }

  /// Puts the tests before `at`, and removes the checks. Needs: `otherwise` without phis.
  void emit(llvm::Instruction& at, llvm::BasicBlock& otherwise);

 private:
  static constexpr unsigned never = ~0U;

  struct Path;
  /// An edge. With no branch it is always taken.
  struct Way {
    const Path* from;
    const llvm::BranchInst* branch;
    unsigned successor;
  };
  /// When a block is reached. Null stands for always.
  struct Path {
    llvm::SmallVector<Way, 2> ways;
    unsigned stage;
  };
  /// One comparison. It stands for checks whose offsets from the first lie in a range.
  struct Term {
    llvm::SmallVector<Check, 1> checks;
    const Path* path;
    unsigned stage;
    bool guessed;
    bool way_out;
    std::int64_t least = 0;
    std::int64_t most = 0;
  };
  class Stage;

  [[nodiscard]] unsigned stage_of(const llvm::Value* value) const;
  [[nodiscard]] unsigned earliest(const llvm::Instruction& instruction, const Path* path) const;
  [[nodiscard]] bool is_steady(const llvm::LoadInst& load) const;
  const Path* arrive(llvm::BasicBlock& block);
  bool take(const Check& check, const Path* path, bool way_out);
  bool visit(llvm::BasicBlock& block, std::optional<Check> check, bool way_out);

  const Offsets& offsets_;
  bool bold_;
  bool exact_ = true;
  bool plain_ = true;  ///< Each check of a later stage has an index just as it was loaded.
  unsigned last_stage_ = 0;
  std::size_t open_ways_ = 0;
  llvm::SmallVector<Check> checks_;
  std::vector<Term> terms_;
  std::map<std::pair<const Path*, std::size_t>, std::size_t> families_;
  std::deque<Path> paths_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> seen_;
  llvm::DenseMap<const llvm::BasicBlock*, llvm::SmallVector<Way, 2>> arrivals_;
  /// The first stage at which each instruction that is still in the blocks can be had.
  llvm::DenseMap<const llvm::Value*, unsigned> stages_;
  llvm::SmallVector<llvm::LoadInst*> loads_;
  llvm::SmallVector<const llvm::Instruction*> writes_;
  /// The blocks after the last check, which a thread may also reach without having passed.
  llvm::SmallVector<const llvm::BasicBlock*> tail_;
};

}  // namespace ingot::compiler
