// Code that was written for a GPU asks for whole nests of loops to be unrolled, to keep its arrays
// in registers. Where a SIMD-group is a vector, each instruction becomes several and the arrays do
// not fit anyway. So if the kernel would grow too long, its longest nests keep their outer loops.

#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/analysis/checks.hpp"
#include "compiler/ir.hpp"
#include "compiler/optimize.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Ingot's own headers count on what they ask for.
bool asks_to_unroll(const Instruction& latch) {
  MDNode* hints = latch.getMetadata(LLVMContext::MD_loop);
  return hints != nullptr && !is_library_code(latch) &&
         (findOptionMDForLoopID(hints, "llvm.loop.unroll.full") != nullptr ||
          findOptionMDForLoopID(hints, "llvm.loop.unroll.enable") != nullptr);
}

class Growth {
 public:
  explicit Growth(Function& function)
      : evolution_(function), whole_(function.getInstructionCount()) {
    for (const Loop* loop : evolution_.loops.getLoopsInPreorder()) {
      const BasicBlock* latch = loop->getLoopLatch();
      if (latch == nullptr || !asks_to_unroll(*latch->getTerminator())) continue;
      trips_[loop] = evolution_.scalars.getSmallConstantTripCount(loop);
    }
  }

  /// The function's length, if no loop may grow beyond `longest`. Lists those that would.
  std::uint64_t length(std::uint64_t longest, SmallVector<Loop*>& kept) const {
    kept.clear();
    std::uint64_t total = whole_;
    for (Loop* loop : evolution_.loops) total += added(*loop, longest, kept);
    return total;
  }

 private:
  std::uint64_t added(Loop& loop, std::uint64_t longest, SmallVector<Loop*>& kept) const {
    std::uint64_t own = 0;
    for (const BasicBlock* block : loop.blocks()) own += block->size();
    std::uint64_t inside = 0;
    for (Loop* inner : loop) inside += added(*inner, longest, kept);
    const std::uint64_t trips = std::max(trips_.lookup(&loop), 1U);
    if (trips * (own + inside) <= longest) return (trips * (own + inside)) - own;
    if (trips > 1) kept.push_back(&loop);
    return inside;
  }

  Evolution evolution_;
  std::uint64_t whole_;
  DenseMap<const Loop*, unsigned> trips_;
};

}  // namespace

void limit_unrolling(Function& entry, std::uint64_t most_instructions) {
  Module& module = *entry.getParent();
  if (calls_to(module, primitive::simd_shuffle).empty() ||
      !calls_to(module, primitive::require_constant).empty() ||
      none_of(instructions(entry), asks_to_unroll)) {
    return;
  }
  run_passes(module,
             "sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg,"
             "loop(loop-rotate)");
  const Growth growth(entry);
  SmallVector<Loop*> kept;
  std::uint64_t longest = most_instructions;
  // Unrolling the innermost loops pays too well to give it up.
  while (growth.length(longest, kept) > most_instructions && longest > most_instructions / 32) {
    longest /= 2;
  }
  LLVMContext& context = entry.getContext();
  for (Loop* loop : kept) {
    loop->setLoopID(makePostTransformationMetadata(
        context, loop->getLoopID(), {"llvm.loop.unroll."},
        MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable"))));
  }
}

}  // namespace ingot::compiler
