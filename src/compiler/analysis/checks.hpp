#pragma once

// What the passes that move checks share. A check is a branch that has a failure on one side.

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <optional>

namespace ingot::compiler {

struct Check {
  llvm::BranchInst* branch;
  unsigned passes;  ///< The successor that goes on.

  [[nodiscard]] llvm::BasicBlock* next() const { return branch->getSuccessor(passes); }
  [[nodiscard]] llvm::BasicBlock* failure() const { return branch->getSuccessor(1 - passes); }
  /// Leaves a branch on a constant, for `drop_removed_checks`.
  void remove() const {
    branch->setCondition(llvm::ConstantInt::getBool(branch->getContext(), passes == 0));
  }
};

bool leads_to_failure(const llvm::BasicBlock* block);
/// The check that ends this block, unless it is one that `keep_checks` has marked.
std::optional<Check> check_at(llvm::BasicBlock& block);
/// Marks code that runs only when a test made ahead has not passed, so that no pass copies it again
/// and none unrolls its loops.
void keep_checks(llvm::ArrayRef<llvm::BasicBlock*> blocks);
bool is_kept(const llvm::BasicBlock* block);
/// Keeps LLVM from unrolling the loop that has this latch.
void keep_rolled(llvm::BasicBlock& latch);
void drop_removed_checks(llvm::Function& function);
/// Whether the threads of a group may run different copies of this block.
bool may_be_copied(const llvm::BasicBlock& block);
/// By what `apply_facts` has noted on the two.
bool may_change(const llvm::Instruction& write, const llvm::LoadInst& load);

/// Copies of `blocks` that refer to each other, and to whatever `copies` holds already. The phis of
/// the blocks that they leave to have entries for them.
llvm::SmallVector<llvm::BasicBlock*> copy_blocks(llvm::ArrayRef<llvm::BasicBlock*> blocks,
                                                 llvm::ValueToValueMapTy& copies);

/// Scalar evolution, with the analyses that it refers to.
struct Evolution {
  explicit Evolution(llvm::Function& function);
  /// Gives a loop and those inside it a preheader, one latch, and phis for the values that leave.
  void normalise(llvm::Loop& loop);

  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;
  llvm::TargetLibraryInfoImpl known;
  llvm::TargetLibraryInfo library;
  llvm::AssumptionCache assumptions;
  llvm::ScalarEvolution scalars;
};

/// `value` as something else plus a small constant, which may be 0.
std::pair<const llvm::SCEV*, std::int64_t> split_constant(llvm::ScalarEvolution& scalars,
                                                          const llvm::SCEV* value);

}  // namespace ingot::compiler
