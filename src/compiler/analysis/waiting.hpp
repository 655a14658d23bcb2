#pragma once

// Which loops may be waiting for another thread. A loop is any cycle, wherever it is entered.

#include <llvm/IR/CycleInfo.h>
#include <llvm/IR/Dominators.h>

namespace ingot::compiler {

/// The blocks of `loop` that lead back to its header.
llvm::SmallVector<llvm::BasicBlock*> latches_of(const llvm::Cycle& loop);

/// False only if the loop goes round equally often whatever other threads do, or if it only retries
/// a compare-exchange, which fails because another thread's succeeded.
bool may_wait(const llvm::Cycle& loop, const llvm::DominatorTree& dominators);

/// Whether its threads meet at a barrier or a SIMD-group function, and may go round until one of
/// them says otherwise.
bool may_wait_in_step(const llvm::Cycle& loop, const llvm::DominatorTree& dominators);

/// Whether each round is the same as the one before, and has no effect.
bool repeats_itself(const llvm::Cycle& loop);

/// The reads of shared memory and the loop's own counters that its exits are computed from.
llvm::SmallVector<llvm::Instruction*> deciding_values(const llvm::Cycle& loop);

}  // namespace ingot::compiler
