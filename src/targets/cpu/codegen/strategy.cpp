// Threads as the lanes of a vector are fastest while they keep together. Where they gather or
// diverge, a narrower vector may do better, or a thread at a time, whose inner loops LLVM can then
// vectorise. Every strategy gives the same bits.

#include "targets/cpu/codegen/strategy.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "base/settings.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/long_double.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "targets/cpu/codegen/bets.hpp"
#include "targets/cpu/codegen/estimate.hpp"
#include "targets/cpu/codegen/host.hpp"
#include "targets/cpu/codegen/passes.hpp"
#include "targets/cpu/codegen/widener.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

bool has(Function& entry, Role role) {
  return any_of(instructions(entry), [&](const Instruction& i) { return role_of(i) == role; });
}

bool loops_between_barriers(Function& entry) {
  const DominatorTree dominators(entry);
  const LoopInfo loops(dominators);
  return any_of(loops.getLoopsInPreorder(), [](const Loop* loop) {
    return none_of(loop->blocks(), [](const BasicBlock* block) {
      return any_of(*block, [](const Instruction& i) { return role_of(i) == Role::barrier; });
    });
  });
}

/// As in `out[i] += ...`, which can stay in a register only once the loop has no check.
bool sums_in_memory(Function& entry) {
  const DominatorTree dominators(entry);
  const LoopInfo loops(dominators);
  return any_of(all_of_kind<StoreInst>(entry), [&](StoreInst* store) {
    const Loop* loop = loops.getLoopFor(store->getParent());
    return loop != nullptr && loop->isLoopInvariant(store->getPointerOperand());
  });
}

/// Whether it has no reals, and its arrays hold only bytes.
bool works_on_bytes(Function& entry) {
  return all_of(instructions(entry), [](const Instruction& instruction) {
    if (instruction.getType()->isFPOrFPVectorTy() || instruction.isAtomic()) return false;
    const Value* pointer = getLoadStorePointerOperand(&instruction);
    return pointer == nullptr || getLoadStoreType(&instruction)->isIntegerTy(8) ||
           isa<Argument, CallInst>(getUnderlyingObject(pointer));
  });
}

/// Short kernels take two registers' worth of threads to hide latency, and long ones one, to spill
/// less. Short ones with barriers take as many as can be, since each vector pays to stop and to go
/// on, unless a loop outweighs that. So do the shortest on bytes, to fill a register.
unsigned usual_width(Function& entry) {
  const bool is_long = entry.getInstructionCount() > 600;
  if (!is_long && has(entry, Role::barrier) && !loops_between_barriers(entry)) return 32;
  if (entry.getInstructionCount() <= 150 && cpu::host().vector_bits >= 256 &&
      !has(entry, Role::barrier) && works_on_bytes(entry))
    return 32;
  return cpu::host().vector_bits / (is_long ? 32 : 16);
}

LaneModel rows_of(Function& entry, unsigned width, const Facts& facts) {
  if (facts.knows_threads()) width = std::min<unsigned>(width, PowerOf2Ceil(facts.threads.x));
  const bool aligned = facts.knows_threads() &&
                       (facts.threads.x % width == 0 || facts.threads.count() == facts.threads.x);
  return {.width = width,
          .rows = true,
          .aligned_index = aligned,
          .long_rows = !has(entry, Role::barrier)};
}

std::string objection_to_lanes(Function& entry, const Variant& variant, const Binary& binary) {
  if (settings().resumable) return "INGOT_CPU_PATH is resumable";
  if (variant.request.options.opt_level == 0) return "opt_level is 0";
  if (binary.spins) return "a loop waits on an atomic or volatile read, perhaps for another thread";
  if (variant.analysis.info.heap_slot != 0) return "it uses the heap";
  if (!LanePlan::is_reducible(entry)) return "it has recursion, or a goto into a loop";
  if (is_softened(*entry.getParent()) && !has(entry, Role::simd) && !has(entry, Role::barrier))
    return "its arithmetic in software has no vector form";
  if (!variant.request.pins_data && !has(entry, Role::simd) && !has(entry, Role::barrier))
    return "it is a general variant, which must compile quickly";
  if (variant.facts.knows_threads() && variant.facts.threads.count() == 1) {
    return variant.request.rank == 0 ? "a group has one thread"
                                     : "the range is too small to give each core a vector";
  }
  return "";
}

/// Takes from LLVM the choices that it might make otherwise in another strategy or variant. It
/// would round the product of two constants, and give either zero as the greater of 0 and -0.
void settle_operations(Function& entry, bool has_fma) {
  for (IntrinsicInst* call : all_of_kind<IntrinsicInst>(entry)) {
    const Intrinsic::ID id = call->getIntrinsicID();
    Intrinsic::ID settled = id;
    if (id == Intrinsic::fmuladd && has_fma) settled = Intrinsic::fma;
    if (id == Intrinsic::maxnum && !call->hasNoSignedZeros()) settled = Intrinsic::maximumnum;
    if (id == Intrinsic::minnum && !call->hasNoSignedZeros()) settled = Intrinsic::minimumnum;
    if (settled == id || call->getType()->getScalarSizeInBits() < 32) continue;
    call->setCalledFunction(
        Intrinsic::getOrInsertDeclaration(entry.getParent(), settled, call->getType()));
  }
}

Function& prepared_copy(Function& entry, const LaneModel& model, const Facts& facts) {
  ValueToValueMapTy copies;
  Function& copy = *CloneFunction(&entry, copies);
  prepare_for_lanes(copy, model, facts);
  return copy;
}

const char* chief_loss(const Estimate& lanes) {
  if (lanes.spilling > std::max({lanes.gathering, lanes.diverging, lanes.by_lane}))
    return "it has more values than there are registers";
  if (lanes.gathering >= std::max(lanes.diverging, lanes.by_lane))
    return "neighbouring threads use distant addresses";
  return lanes.diverging >= lanes.by_lane
             ? "neighbouring threads take different paths, or loop for different lengths"
             : "it has operations with no vector form";
}

struct Choice {
  unsigned width;
  std::string reason;    ///< Empty if lanes lose little at the usual width.
  bool gathers = false;  ///< For much of its time.
};

Choice cheapest_width(Function& prepared, const LaneModel& usual) {
  const LanePlan general(prepared, usual);
  const Bets bets(prepared, general, false);
  const LanePlan& plan = bets.plan();
  Evolution evolution(prepared);
  const Estimate widest = estimate(prepared, evolution, plan, usual.width);
  if (widest.gathering + widest.diverging + widest.by_lane + widest.spilling < 0.15 * widest.cycles)
    return {usual.width, ""};
  unsigned width = usual.width;
  double cycles = widest.cycles;
  // The simpler code wins a near tie: it compiles sooner, and its estimate is the surer. Less than
  // a register is no simpler than a whole one.
  for (const unsigned narrower : {16U, 8U, 4U, 1U}) {
    if (narrower >= usual.width) continue;
    const double other = estimate(prepared, evolution, plan, narrower).cycles;
    const bool simpler = narrower == 1 || narrower * 32 >= cpu::host().vector_bits;
    if (other > cycles * (simpler ? 1.1 : 1)) continue;
    width = narrower;
    cycles = other;
  }
  return {width,
          formatv("{0}. By the estimate for {1}, a thread takes {2:f0} cycles this way, and "
                  "{3:f0} as one of {4} lanes",
                  chief_loss(widest), cpu::host().name, cycles, widest.cycles, usual.width),
          widest.gathering > 0.3 * widest.cycles};
}

/// Throws `CannotVectorize`.
Vectorized run_as_lanes(Function& entry, const Variant& variant, Binary& binary) {
  const Facts& facts = variant.facts;
  const bool optimizes = variant.request.options.opt_level >= 2;
  const bool forced = settings().cpu_lanes != 0;
  const bool whole_groups = has(entry, Role::simd);
  LaneModel model = whole_groups
                        ? LaneModel::of_simd_groups(facts)
                        : rows_of(entry, forced ? settings().cpu_lanes : usual_width(entry), facts);
  if (model.width == 1)
    throw CannotVectorize{forced ? "INGOT_CPU_LANES is 1" : "groups are one thread wide along x"};
  Function* prepared = &prepared_copy(entry, model, facts);
  const Choice choice = forced || whole_groups || has(entry, Role::barrier)
                            ? Choice{model.width, ""}
                            : cheapest_width(*prepared, model);
  const bool narrowed = choice.width != model.width;
  if (choice.width == 1) throw CannotVectorize{choice.reason, true};
  // Where lanes keep together, a check is one scalar comparison, and not worth a copy of its loop.
  const bool hoisted = optimizes && (forced || !choice.reason.empty() || sums_in_memory(entry)) &&
                       hoist_checks(entry) > 0;
  // Between checks, each lane's loaded values wait on the stack. Only a short kernel bears a copy.
  const bool merged = optimizes && choice.gathers && binary.cost <= 300 && merge_checks(entry) > 0;
  if (narrowed) model = rows_of(entry, choice.width, facts);
  if (narrowed || hoisted || merged) {
    prepared->eraseFromParent();
    prepared = &prepared_copy(entry, model, facts);
  }
  const Vectorized vector = vectorize(*prepared, model);
  binary.lanes = model.width;
  binary.linear_lanes = !model.rows;
  binary.notes.push_back("Vectorised: " + std::to_string(model.width) +
                         " threads run as one vector." +
                         (narrowed ? " No more do, because " + choice.reason + "." : ""));
  if (vector.distant_accesses > 0) {
    binary.notes.push_back(
        "Accesses that gather or scatter, because neighbouring threads use distant addresses: " +
        std::to_string(vector.distant_accesses) + ".");
  }
  return vector;
}

}  // namespace

Vectorized apply_strategy(Function& entry, const Variant& variant, Binary& binary) {
  settle_operations(entry, variant.machine.getMCSubtargetInfo()->checkFeatures("+fma"));
  std::string objection = objection_to_lanes(entry, variant, binary);
  bool lanes_lose = false;
  if (objection.empty()) {
    try {
      const Vectorized vector = run_as_lanes(entry, variant, binary);
      keep_only(*entry.getParent(), {&vector.function});
      return vector;
    } catch (const CannotVectorize& refusal) {
      objection = refusal.reason;
      lanes_lose = refusal.by_estimate;
      keep_only(*entry.getParent(), {&entry});
    }
  }
  if (variant.request.options.opt_level >= 2 && !binary.spins) {
    hoist_checks(entry);
    merge_checks(entry);
  }
  binary.notes.push_back("Not vectorised, because " + objection + ".");
  return {entry, 0, false, lanes_lose};
}

}  // namespace ingot::compiler
