// A rough count of cycles. Each block has a price, and runs some number of times. A loop takes as
// long as its instructions do, or as the chain that it carries from trip to trip if that is longer:
// hiding such chains is half of what lanes gain. The prices were fitted to public benchmarks.

#include "targets/cpu/codegen/estimate.hpp"

#include <llvm/Analysis/IVDescriptors.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <cmath>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"
#include "targets/cpu/codegen/bets.hpp"
#include "targets/cpu/codegen/host.hpp"
#include "targets/cpu/codegen/vector_maths.hpp"
#include "targets/cpu/codegen/widener.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr double unknown_trips = 32;
/// Fewer neighbouring accesses are more likely the fields of a struct than an unrolled loop.
constexpr std::size_t shortest_run = 12;

unsigned bits_of(const Instruction& instruction) {
  const DataLayout& layout = instruction.getDataLayout();
  std::uint64_t bits = 8;
  const auto consider = [&](Type* type) {
    if (type->isSized()) bits = std::max<std::uint64_t>(bits, layout.getTypeSizeInBits(type));
  };
  consider(instruction.getType());
  if (isa<CmpInst, CastInst, StoreInst>(instruction))
    consider(instruction.getOperand(0)->getType());
  return static_cast<unsigned>(bits);
}

bool divides(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return instruction.getOpcode() == Instruction::FDiv ||
         (call != nullptr && call->getIntrinsicID() == Intrinsic::sqrt);
}

/// A signed division by a power of two is a few shifts.
bool divides_integers(const Instruction& instruction) {
  return instruction.isIntDivRem() &&
         !PatternMatch::match(instruction.getOperand(1), PatternMatch::m_Power2());
}

bool compares_reals(const Value& condition) {
  return isa<FCmpInst>(condition) ||
         (isa<BinaryOperator, SelectInst>(condition) &&
          any_of(cast<User>(condition).operand_values(), IsaPred<FCmpInst>));
}

bool calls_out(const Instruction& instruction) {
  return isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction) &&
         role_of(instruction) == Role::none;
}

bool is_private(const Instruction& access) {
  return isa<AllocaInst>(getUnderlyingObject(getLoadStorePointerOperand(&access)));
}

/// Whether it is arithmetic that only finds an element of a private array. Most of that is there
/// to interleave the lanes' arrays, and the rest becomes part of the access.
bool finds_private_element(const Instruction& instruction, int depth = 0) {
  if (isa<GetElementPtrInst>(instruction))
    return isa<AllocaInst>(getUnderlyingObject(&instruction));
  return depth < 4 && isa<BinaryOperator>(instruction) && instruction.hasOneUse() &&
         finds_private_element(*instruction.user_back(), depth + 1);
}

/// How long the instruction keeps one thread's core busy.
double scalar_price(const Instruction& instruction) {
  if (isa<PHINode, GetElementPtrInst, FreezeInst, TruncInst, ZExtInst, AllocaInst>(instruction) ||
      role_of(instruction) != Role::none || instruction.isLifetimeStartOrEnd() ||
      finds_private_element(instruction)) {
    return 0;
  }
  if (instruction.isAtomic()) return 12;
  if (calls_out(instruction)) return 30;
  if (divides(instruction)) return bits_of(instruction) == 64 ? 5 : 3.5;
  if (instruction.isIntDivRem()) return isa<Constant>(instruction.getOperand(1)) ? 1.5 : 10;
  if (isa<StoreInst>(instruction)) return 0.8;
  if (isa<BranchInst, SExtInst>(instruction)) return 0.1;
  return isa<LoadInst>(instruction) || instruction.getType()->isFloatingPointTy() ? 0.45 : 0.27;
}

/// How long the instruction's users wait for it.
double latency(const Instruction& instruction) {
  if (isa<PHINode, GetElementPtrInst, FreezeInst, TruncInst, ZExtInst>(instruction)) return 0;
  if (calls_out(instruction)) return 50;
  if (divides(instruction) || divides_integers(instruction)) return 13;
  // A chain that goes through a load is a search or a list, which seldom stays in the nearest
  // cache.
  if (isa<LoadInst>(instruction)) return 14;
  if (instruction.getType()->isFloatingPointTy()) return 4;
  return instruction.getOpcode() == Instruction::Mul || instruction.isIntDivRem() ? 3 : 1;
}

Estimate& operator+=(Estimate& total, const Estimate& part) {
  total.cycles += part.cycles;
  total.gathering += part.gathering;
  total.diverging += part.diverging;
  total.by_lane += part.by_lane;
  total.spilling += part.spilling;
  return total;
}

Estimate operator*(const Estimate& part, double times) {
  return {part.cycles * times, part.gathering * times, part.diverging * times, part.by_lane * times,
          part.spilling * times};
}

/// About the most reals that differ from lane to lane and are needed at once.
unsigned most_live(const LanePlan& plan) {
  unsigned most = 0;
  SmallPtrSet<const Value*, 32> live;
  for (const BasicBlock* block : reverse(plan.order())) {
    for (const Instruction& instruction : reverse(*block)) {
      live.erase(&instruction);
      if (isa<PHINode>(instruction)) continue;
      for (const Value* operand : instruction.operands()) {
        if (operand->getType()->isFloatingPointTy() && !plan.shape(operand).is_affine())
          live.insert(operand);
      }
      most = std::max(most, live.size());
    }
  }
  return most;
}

/// An address, as what varies in it and a constant number of bytes.
std::pair<std::pair<const Value*, const Value*>, std::int64_t> place_of(const Instruction& access) {
  using namespace PatternMatch;
  const DataLayout& layout = access.getDataLayout();
  std::int64_t offset = 0;
  const Value* base =
      GetPointerBaseWithConstantOffset(getLoadStorePointerOperand(&access), offset, layout);
  const auto* address = dyn_cast<GetElementPtrInst>(base);
  if (address == nullptr || address->getNumIndices() != 1) return {{base, nullptr}, offset};
  Value* index = address->getOperand(1);
  const APInt* constant = nullptr;
  match(index, m_ZExtOrSExt(m_Value(index)));
  if (Value* rest = nullptr;
      match(index, m_AddLike(m_Value(rest), m_APInt(constant))) && constant->isSignedIntN(16)) {
    index = rest;
    offset += constant->getSExtValue() *
              static_cast<std::int64_t>(layout.getTypeAllocSize(address->getSourceElementType()));
  }
  return {{address->getPointerOperand(), index}, offset};
}

/// Whether most of a trip's accesses to arrays were an inner loop's, which has been unrolled.
bool has_long_runs(const Loop& loop) {
  DenseMap<std::pair<const Value*, const Value*>, SmallVector<std::int64_t>> places;
  std::size_t all = 0;
  std::size_t in_runs = 0;
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& access : *block) {
      if (!isa<LoadInst, StoreInst>(access) || is_private(access)) continue;
      const auto [varying, offset] = place_of(access);
      places[varying].push_back(offset * 8 / bits_of(access));
      ++all;
    }
  }
  for (const auto& [varying, elements] : places) {
    const std::int64_t span = *max_element(elements) - *min_element(elements);
    if (elements.size() >= shortest_run && span <= std::ssize(elements)) in_runs += elements.size();
  }
  return 4 * in_runs > 3 * all;
}

/// Whether a trip has as long a chain of reals, whose order no vector may change.
bool has_ordered_sum(const Loop& loop) {
  DenseMap<const Value*, std::size_t> depths;
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& instruction : *block) {
      if (!instruction.getType()->isFloatingPointTy()) continue;
      std::size_t depth = 0;
      for (const Value* operand : instruction.operands())
        depth = std::max(depth, depths.lookup(operand));
      if (depth >= shortest_run) return true;
      depths[&instruction] = depth + 1;
    }
  }
  return false;
}

class Estimator {
 public:
  Estimator(const Function& function, Evolution& evolution, const LanePlan& plan, unsigned width)
      : plan_(plan),
        width_(width),
        is_long_(function.getInstructionCount() > 300),
        is_crowded_(most_live(plan) > 16),
        dominators_(evolution.dominators),
        loops_(evolution.loops),
        evolution_(evolution.scalars) {}

  Estimate run() {
    // What one trip of each loop costs. The function's own blocks are those of no loop.
    DenseMap<const Loop*, Estimate> trips;
    for (const BasicBlock* block : plan_.order()) {
      const Loop* loop = loops_.getLoopFor(block);
      const Chance chance = chance_of(*block);
      const Chance own = chances_[block] = loops_.isLoopHeader(block) ? Chance{1, 1} : chance;
      Estimate price = price_of(*block) * own.of_vector;
      price.diverging = price.cycles * (1 - (own.of_thread / own.of_vector));
      trips[loop] += price;
      entered_[block] = chance;
    }
    const SmallVector<Loop*> outer_first = loops_.getLoopsInPreorder();
    for (Loop* loop : reverse(outer_first)) {
      const Estimate whole = whole_loop(*loop, trips.lookup(loop));
      trips[loop->getParentLoop()] += whole * entered_.lookup(loop->getHeader()).of_vector;
    }
    return trips[nullptr] * (1.0 / width_);
  }

 private:
  /// That a block runs in one trip of its loop: for a given thread, and for any lane of a vector.
  struct Chance {
    double of_thread = 0;
    double of_vector = 0;
  };

  /// As seen from `loop`, in which an inner loop is one step.
  [[nodiscard]] Chance chance_in(const BasicBlock* block, const Loop* loop) const {
    const Loop* own = loops_.getLoopFor(block);
    if (own == loop || own == nullptr) return chances_.lookup(block);
    while (own->getParentLoop() != loop && own->getParentLoop() != nullptr)
      own = own->getParentLoop();
    return entered_.lookup(own->getHeader());
  }

  /// Whether both sides of the block's branch go on, in the same loop.
  [[nodiscard]] bool forks(const BasicBlock& block) const {
    const Loop* loop = loops_.getLoopFor(&block);
    return succ_size(&block) == 2 && all_of(successors(&block), [&](const BasicBlock* next) {
             return !plan_.is_exit(next) && (loop == nullptr || loop->contains(next));
           });
  }

  /// For a loop's header, the chance that the loop is entered.
  [[nodiscard]] Chance chance_of(const BasicBlock& block) const {
    if (block.isEntryBlock()) return {1, 1};
    const Loop* loop = loops_.getLoopFor(&block);
    if (loops_.isLoopHeader(&block)) loop = loop->getParentLoop();
    Chance sum;
    for (const BasicBlock* from : predecessors(&block)) {
      if (!chances_.contains(from)) continue;
      const Chance before = chance_in(from, loop);
      const bool apart = width_ > 1 && plan_.diverges(from);
      const double share = forks(*from) ? 0.6 : 1;
      sum.of_thread += before.of_thread * share;
      sum.of_vector += before.of_vector * (apart ? 1 : share);
    }
    const Chance most = chance_in(dominators_.getNode(&block)->getIDom()->getBlock(), loop);
    constexpr double least = 1e-3;
    return {std::max(std::min(sum.of_thread, most.of_thread), least),
            std::max(std::min(sum.of_vector, most.of_vector), least)};
  }

  [[nodiscard]] double registers(unsigned bits) const {
    return std::ceil(static_cast<double>(bits) * width_ / cpu::host().vector_bits);
  }

  /// Of one operation on a whole register. Two units take the longest, and three the others.
  [[nodiscard]] double vector_price(unsigned bits) const {
    return registers(bits) * (bits * width_ >= 512 && cpu::host().vector_bits == 512 ? 0.6 : 0.45);
  }

  [[nodiscard]] bool is_masked(const BasicBlock& block) const {
    return plan_.waiting(&block).any();
  }

  [[nodiscard]] Estimate access_price(const Instruction& access) const {
    const Value* pointer = getLoadStorePointerOperand(&access);
    const LaneShape shape = plan_.shape(pointer);
    const unsigned bits = bits_of(access);
    const bool stores = isa<StoreInst>(access);
    const bool masked = is_masked(*access.getParent());
    const double step = std::abs(static_cast<double>(shape.stride)) * 8 / bits;
    if (shape.is_affine() && step <= 8 && (step > 0 || !stores)) {
      // A small struct's fields share their run.
      const double shuffles = step > 1 ? std::min(step * 1.4, 0.9 * width_ / registers(bits)) : 1;
      const double with_mask = stores ? 6 : 2;
      const double masking = masked && !cpu::host().has_masks ? with_mask : 0;
      return {registers(bits) * shuffles * (masking + (stores ? 1 : 0.55))};
    }
    double price = (stores ? 1.4 : 1.0) * std::max(width_, 8U);
    if (!is_one_gather(access)) {
      const bool extracts = !shape.is_affine() && needs_elements(*pointer, plan_);
      price = ((stores ? 1.3 : 0.85) + (extracts ? 1 : 0) + (masked ? 2 : 0)) * width_;
      if (masked) price += 5;
    }
    // Such lanes all fall in a few sets of the cache, which has eight ways or so.
    if (width_ > 8 && shape.is_affine() && shape.stride % 2048 == 0) price *= 4;
    return {.cycles = price, .gathering = price};
  }

  [[nodiscard]] double branch_price(const BasicBlock& block) const {
    if (!plan_.diverges(&block)) return scalar_price(*block.getTerminator());
    return forks(block) ? 4 : 1;
  }

  [[nodiscard]] Estimate lanes_price(const Instruction& instruction) const {
    const double scalar = scalar_price(instruction);
    const unsigned bits = bits_of(instruction);
    const auto by_lane = [&] {
      const double price = (scalar + 2.5) * width_;
      return Estimate{.cycles = price, .by_lane = price - (scalar * width_)};
    };
    if (role_of(instruction) != Role::none) return {};
    if (instruction.isAtomic() || instruction.isVolatile()) return by_lane();
    if (isa<StoreInst>(instruction)) return access_price(instruction);
    if (isa<BranchInst>(instruction)) return {branch_price(*instruction.getParent())};
    const LaneShape shape = plan_.shape(&instruction);
    if (shape.is_affine()) return {scalar + (shape.guarded ? 0.3 : 0)};
    if (isa<LoadInst>(instruction)) return access_price(instruction);
    if (isa<PHINode>(instruction))
      return {is_masked(*instruction.getParent()) ? 2 * vector_price(bits) : 0};
    if (isa<GetElementPtrInst, FreezeInst>(instruction)) return {};
    if (const auto* call = dyn_cast<CallInst>(&instruction); calls_out(instruction))
      return has_vector_form(*call) ? Estimate{scalar * registers(bits)} : by_lane();
    if (divides(instruction))
      return {scalar * std::max(1.0, static_cast<double>(bits) * width_ / 256)};
    if (divides_integers(instruction)) {
      if (bits > 32) return by_lane();
      return {isa<Constant>(instruction.getOperand(1)) ? 10 * registers(bits) : 2.0 * width_};
    }
    // Only AVX-512 multiplies 64-bit integers, or converts them to and from reals.
    const bool pieced = bits == 64 && !cpu::host().has_masks &&
                        (instruction.getOpcode() == Instruction::Mul ||
                         isa<SIToFPInst, UIToFPInst, FPToSIInst, FPToUIInst>(instruction));
    const double price = vector_price(bits) * (pieced || instruction.isIntDivRem() ? 4 : 1);
    if (registers(bits) == 1) return {price};
    if (is_crowded_) return {.cycles = price * 1.7, .spilling = price * 0.7};
    return {price * (is_long_ ? 1.4 : 1)};
  }

  [[nodiscard]] Estimate price_of(const BasicBlock& block) const {
    Estimate price;
    for (const Instruction& instruction : block)
      price += width_ == 1 ? Estimate{scalar_price(instruction)} : lanes_price(instruction);
    if (width_ == 1 && is_long_) price.cycles *= 1.2;
    // The threads of a core take turns at such a branch, which is then hard to predict. Tests of
    // reals, such as a cut-off, are the hardest.
    if (width_ == 1 && forks(block) && plan_.diverges(&block))
      price.cycles += compares_reals(*block.getTerminator()->getOperand(0)) ? 12 : 4;
    return price;
  }

  struct Chain {
    double cycles = -1;
    bool gathers = false;  ///< Then little else of the trip can be done meanwhile.
    friend auto operator<=>(const Chain&, const Chain&) = default;
  };

  /// The longest chain from a value that the loop carries to one for the next trip.
  [[nodiscard]] Chain carried_chain(const Loop& loop) const {
    Chain longest{0};
    for (const PHINode& carried : loop.getHeader()->phis()) {
      DenseMap<const Value*, Chain> ready{{&carried, Chain{0}}};
      for (const BasicBlock* block : loop.blocks()) {
        for (const Instruction& instruction : *block) {
          if (block == loop.getHeader() && isa<PHINode>(instruction)) continue;
          Chain start;
          for (const Value* operand : instruction.operands())
            start = std::max(start, ready.lookup(operand));
          if (start.cycles < 0) continue;
          const bool gathers = width_ > 1 && isa<LoadInst>(instruction) &&
                               !plan_.shape(getLoadStorePointerOperand(&instruction)).is_affine();
          ready[&instruction] = {start.cycles + latency(instruction) + (gathers ? 14 : 0),
                                 start.gathers || gathers};
        }
      }
      longest =
          std::max(longest, ready.lookup(carried.getIncomingValueForBlock(loop.getLoopLatch())));
    }
    return longest;
  }

  /// Whether an access stays where it is, or moves to the next element at each trip.
  bool steps_by_one(Instruction& access, const Loop& loop) {
    Value* pointer = getLoadStorePointerOperand(&access);
    if (evolution_.isLoopInvariant(evolution_.getSCEV(pointer), &loop))
      return isa<LoadInst>(access);
    // A narrow index may wrap round, until its check is hoisted.
    std::int64_t scale = 1;
    const auto* address = dyn_cast<GetElementPtrInst>(pointer->stripInBoundsConstantOffsets());
    if (address != nullptr && address->getNumIndices() == 1 &&
        isa<SExtInst, ZExtInst>(address->getOperand(1))) {
      pointer = cast<User>(address->getOperand(1))->getOperand(0);
      scale = static_cast<std::int64_t>(
          access.getDataLayout().getTypeAllocSize(address->getSourceElementType()));
    }
    const auto* walk = dyn_cast<SCEVAddRecExpr>(evolution_.getSCEV(pointer));
    const auto* step = walk == nullptr || walk->getLoop() != &loop
                           ? nullptr
                           : dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution_));
    return step != nullptr && step->getAPInt().abs() * scale * 8 == bits_of(access);
  }

  /// How many trips LLVM will run at once, in a thread that runs alone.
  unsigned inner_width(Loop& loop) {
    if (isa<SCEVCouldNotCompute>(evolution_.getExitCount(&loop, loop.getLoopLatch()))) return 1;
    unsigned bits = 8;
    for (PHINode& carried : loop.getHeader()->phis()) {
      if (evolution_.isSCEVable(carried.getType()) &&
          isa<SCEVAddRecExpr>(evolution_.getSCEV(&carried))) {
        continue;
      }
      // What the trip before has read is passed along.
      if (isa<LoadInst>(carried.getIncomingValueForBlock(loop.getLoopLatch()))) continue;
      RecurrenceDescriptor sum;
      if (!RecurrenceDescriptor::isReductionPHI(&carried, &loop, sum) || sum.hasExactFPMath())
        return 1;
      bits = std::max(bits, bits_of(carried));
    }
    for (BasicBlock* block : loop.blocks()) {
      if (block != loop.getLoopLatch() && loop.isLoopExiting(block) && !branches_to_failure(*block))
        return 1;
      const bool always = dominators_.dominates(block, loop.getLoopLatch());
      for (Instruction& instruction : *block) {
        if (instruction.isAtomic()) return 1;
        if (!isa<LoadInst, StoreInst>(instruction)) continue;
        if (!steps_by_one(instruction, loop) ||
            (!always && bits_of(instruction) < 32 && !cpu::host().has_masks)) {
          return 1;
        }
        bits = std::max(bits, bits_of(instruction));
      }
    }
    return cpu::host().vector_bits / bits;
  }

  [[nodiscard]] Estimate whole_loop(Loop& loop, Estimate trip) {
    const bool uneven = any_of(loop.blocks(), [&](const BasicBlock* block) {
      return plan_.diverges(block) && any_of(successors(block), [&](const BasicBlock* next) {
               return !loop.contains(next) && !LanePlan::is_failure(*next);
             });
    });
    const unsigned counted = loop.isLoopExiting(loop.getLoopLatch())
                                 ? evolution_.getSmallConstantTripCount(&loop, loop.getLoopLatch())
                                 : 0;
    const double trips = counted != 0 ? counted : unknown_trips;
    if (loop.isInnermost() && loop.getHeader()->size() < 500) {
      if (const unsigned together = width_ == 1 ? inner_width(loop) : 1; together > 1)
        return {10 + (trip.cycles * std::max(trips / together, 1.0))};
      if (has_long_runs(loop) && !has_ordered_sum(loop)) {
        // Alone, a thread takes such a run as a vector. Lanes must each fetch their own lines.
        trip.cycles = width_ == 1 ? trip.cycles / 4 : trip.cycles + trip.gathering;
        trip.gathering *= 2;
      }
      const Chain chain = carried_chain(loop);
      // The next thread starts while the chain of a short loop ends.
      const double wait = chain.cycles * (trips < 32 ? 0.5 : 0.8);
      trip.cycles = chain.gathers ? trip.cycles + wait : std::max(trip.cycles, wait);
    }
    Estimate whole = trip * trips;
    if (uneven && width_ > 1) {
      // A vector goes on until its longest lane ends.
      const double idle = whole.cycles * 0.2 * std::log2(width_);
      whole = whole * (1 + (0.2 * std::log2(width_)));
      whole.diverging += idle;
    }
    if (uneven) whole.cycles += 12;
    return whole;
  }

  const LanePlan& plan_;
  unsigned width_;
  bool is_long_;     ///< It may have more values than there are registers.
  bool is_crowded_;  ///< It has.
  const DominatorTree& dominators_;
  const LoopInfo& loops_;
  ScalarEvolution& evolution_;
  DenseMap<const BasicBlock*, Chance> chances_;
  DenseMap<const BasicBlock*, Chance> entered_;
};

}  // namespace

Estimate estimate(const Function& function, Evolution& evolution, const LanePlan& plan,
                  unsigned width) {
  return Estimator(function, evolution, plan, width).run();
}

}  // namespace ingot::compiler
