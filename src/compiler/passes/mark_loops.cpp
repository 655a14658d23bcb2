// LLVM's thresholds for unrolling suit one thread of a CPU, which predicts branches and runs ahead
// of them. On a GPU every instruction of loop control takes a turn from the work, and a CPU's
// vector of threads repeats a loop's checks and masks at each trip.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/analysis/checks.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

bool depends_on_counter(const Value* value, const Loop& loop, int depth = 0) {
  const auto* instruction = dyn_cast<Instruction>(value);
  if (instruction == nullptr || !loop.contains(instruction) || depth > 8) return false;
  if (isa<PHINode>(instruction)) return instruction->getParent() == loop.getHeader();
  return !instruction->mayReadFromMemory() && any_of(instruction->operands(), [&](const Use& use) {
    return depends_on_counter(use, loop, depth + 1);
  });
}

/// Whether the loop's counter indexes a private array that would fit in registers.
bool steps_through_locals(const Loop& loop, std::uint64_t most_bytes) {
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& instruction : *block) {
      if (!isa<GetElementPtrInst>(instruction)) continue;
      const auto* array = dyn_cast<AllocaInst>(getUnderlyingObject(&instruction));
      const auto bytes =
          array == nullptr ? std::nullopt : array->getAllocationSize(array->getDataLayout());
      if (bytes && *bytes <= most_bytes && depends_on_counter(&instruction, loop)) {
        return true;
      }
    }
  }
  return false;
}

void add_hint(Loop& loop, ArrayRef<Metadata*> hint) {
  LLVMContext& context = loop.getHeader()->getContext();
  loop.setLoopID(
      makePostTransformationMetadata(context, loop.getLoopID(), {}, MDNode::get(context, hint)));
}

}  // namespace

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

bool mark_short_loops(Function& function, const Unrolling& unrolling) {
  Evolution evolution(function);
  const LoopInfo& loops = evolution.loops;
  const std::size_t whole = function.getInstructionCount();
  if (loops.empty() || whole > unrolling.for_registers.function) return false;
  // What each loop will have grown to, with those that stay loops counted once.
  DenseMap<const Loop*, std::size_t> sizes;
  bool marked = false;
  const SmallVector<Loop*> outer_first = loops.getLoopsInPreorder();
  for (Loop* loop : reverse(outer_first)) {
    std::size_t size = size_of(*loop);
    for (const Loop* inner : *loop) size += sizes[inner] - size_of(*inner);
    const BasicBlock* latch = loop->getLoopLatch();
    const std::size_t trips = latch != nullptr && loop->isLoopExiting(latch)
                                  ? evolution.scalars.getSmallConstantTripCount(loop, latch)
                                  : 0;
    const auto fits = [&](Unrolling::Limits limits) {
      return whole <= limits.function && trips * size <= limits.loop;
    };
    const bool unroll =
        trips != 0 && hasUnrollTransformation(loop) == TM_Unspecified &&
        (fits(unrolling.for_speed) ||
         (fits(unrolling.for_registers) && steps_through_locals(*loop, unrolling.register_bytes)));
    sizes[loop] = unroll ? size * trips : size;
    if (unroll) add_hint(*loop, MDString::get(function.getContext(), "llvm.loop.unroll.full"));
    marked |= unroll;
  }
  return marked;
}

void mark_small_loops(Function& function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  const SmallVector<Loop*, 4> all = loops.getLoopsInPreorder();
  // LLVM takes longer to unroll each loop the more there are.
  constexpr std::size_t most_loops = 192;
  for (Loop* loop : all) {
    if (all.size() > most_loops && loop->getLoopLatch() != nullptr &&
        hasUnrollTransformation(loop) == TM_Unspecified) {
      keep_rolled(*loop->getLoopLatch());
    }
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
