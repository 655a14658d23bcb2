// LLVM's thresholds for unrolling suit a CPU, which predicts branches and runs ahead of them. On a
// GPU every instruction of loop control takes a turn from the work.

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "targets/cuda/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr std::size_t most_unrolled_instructions = 1000;
constexpr std::size_t most_function_instructions = 6000;

/// A call of libm stands for the code that will be inlined.
std::size_t size_of(const Loop& loop) {
  std::size_t size = 0;
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& instruction : *block) {
      const auto* call = dyn_cast<CallInst>(&instruction);
      const bool computes = call != nullptr && call->getType()->isFloatingPointTy() &&
                            call->getIntrinsicID() == Intrinsic::not_intrinsic;
      size += computes ? 40 : 1;
    }
  }
  return size;
}

void add_hint(Loop& loop, ArrayRef<Metadata*> hint) {
  LLVMContext& context = loop.getHeader()->getContext();
  loop.setLoopID(
      makePostTransformationMetadata(context, loop.getLoopID(), {}, MDNode::get(context, hint)));
}

}  // namespace

bool mark_short_loops(Function& function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  if (loops.empty() || function.getInstructionCount() > most_function_instructions) return false;
  const TargetLibraryInfoImpl known(function.getParent()->getTargetTriple());
  TargetLibraryInfo library(known);
  AssumptionCache assumptions(function);
  ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  bool marked = false;
  SmallVector<Loop*> pending(loops.begin(), loops.end());
  while (!pending.empty()) {
    Loop* loop = pending.pop_back_val();
    const BasicBlock* latch = loop->getLoopLatch();
    const std::size_t trips = latch != nullptr && loop->isLoopExiting(latch)
                                  ? evolution.getSmallConstantTripCount(loop, latch)
                                  : 0;
    if (trips == 0 || trips * size_of(*loop) > most_unrolled_instructions ||
        hasUnrollTransformation(loop) != TM_Unspecified) {
      append_range(pending, loop->getSubLoops());
      continue;
    }
    add_hint(*loop, MDString::get(function.getContext(), "llvm.loop.unroll.full"));
    marked = true;
  }
  return marked;
}

void mark_small_loops(Function& function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  for (Loop* loop : loops.getLoopsInPreorder()) {
    const std::size_t size = size_of(*loop);
    if (loop->getNumBlocks() > 1 || size > 64 || hasUnrollTransformation(loop) != TM_Unspecified)
      continue;
    LLVMContext& context = function.getContext();
    Constant* count = ConstantInt::get(Type::getInt32Ty(context), size > 32 ? 4 : 8);
    add_hint(*loop,
             {MDString::get(context, "llvm.loop.unroll.count"), ConstantAsMetadata::get(count)});
  }
}

}  // namespace ingot::compiler
