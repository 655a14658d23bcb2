// LLVM sizes a loop's vectors by its widest type. A loop that adds up bytes in an `int` then loads
// a quarter of a register at a time, and makes up for that by unrolling, which leaves more trips
// for its scalar end. Such a loop is told to fill a register with what it loads.

#include <llvm/Analysis/IVDescriptors.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <bit>

#include "compiler/analysis/checks.hpp"
#include "targets/cpu/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// The size of the widest elements that the loop steps through, if it does nothing else but
/// simple integer arithmetic. Given a width, LLVM would also reorder a sum of reals.
std::optional<unsigned> element_bits(const Loop& loop, ScalarEvolution& scalars) {
  std::optional<unsigned> bits;
  for (Instruction& instruction : *loop.getHeader()) {
    if (isa<AssumeInst>(instruction)) continue;
    if (instruction.mayHaveSideEffects() || instruction.isIntDivRem() ||
        instruction.getType()->isFPOrFPVectorTy()) {
      return std::nullopt;
    }
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (load == nullptr) continue;
    const unsigned size = load->getType()->getScalarSizeInBits();
    const auto* walk = dyn_cast<SCEVAddRecExpr>(scalars.getSCEV(load->getPointerOperand()));
    const auto* step = walk == nullptr || walk->getLoop() != &loop
                           ? nullptr
                           : dyn_cast<SCEVConstant>(walk->getStepRecurrence(scalars));
    if (step == nullptr || size == 0 || step->getAPInt() * 8 != size) return std::nullopt;
    bits = std::max(bits.value_or(0), size);
  }
  return bits;
}

}  // namespace

void mark_narrow_loops(Function& function) {
  Evolution evolution(function);
  ScalarEvolution& scalars = evolution.scalars;
  for (Loop* loop : evolution.loops.getLoopsInPreorder()) {
    if (loop->getNumBlocks() > 1 || hasVectorizeTransformation(loop) != TM_Unspecified) continue;
    const std::optional<unsigned> bits = element_bits(*loop, scalars);
    if (!bits || *bits > 16) continue;
    // The last trips get a narrower vector, unless a trip uses what the one before has read.
    const bool has_narrow_end = all_of(loop->getHeader()->phis(), [&](PHINode& carried) {
      RecurrenceDescriptor sum;
      return isa<SCEVAddRecExpr>(scalars.getSCEV(&carried)) ||
             (loop->isLoopSimplifyForm() &&
              RecurrenceDescriptor::isReductionPHI(&carried, loop, sum));
    });
    unsigned width = (has_narrow_end ? 256 : 128) / *bits;
    if (const unsigned most = scalars.getSmallConstantMaxTripCount(loop); most != 0)
      width = std::min(width, std::bit_floor(most));
    if (width <= 8) continue;
    addStringMetadataToLoop(loop, "llvm.loop.vectorize.width", width);
    addStringMetadataToLoop(loop, "llvm.loop.interleave.count", 1);
  }
}

}  // namespace ingot::compiler
