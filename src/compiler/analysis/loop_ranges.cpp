#include "compiler/analysis/loop_ranges.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/PatternMatch.h>

namespace ingot::compiler {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

/// The magnitudes of a factor, of a term, and of a sum of terms.
constexpr double largest_factor = 0x1p31;
constexpr double largest_term = 0x1p58;
constexpr double largest_sum = 0x1p61;

constexpr unsigned most_branches = 12;
constexpr unsigned longest_expression = 100;

/// Conditions that all hold when the branch goes this way.
LoopRanges::Conditions parts_of(const BranchInst& branch, bool holds) {
  LoopRanges::Conditions parts{{branch.getCondition(), holds}};
  for (std::size_t i = 0; i < parts.size() && parts.size() < most_branches;) {
    Value* a = nullptr;
    Value* b = nullptr;
    if (holds ? match(parts[i].first, m_LogicalAnd(m_Value(a), m_Value(b)))
              : match(parts[i].first, m_LogicalOr(m_Value(a), m_Value(b)))) {
      parts[i].first = a;
      parts.emplace_back(b, holds);
    } else {
      ++i;
    }
  }
  return parts;
}

unsigned width_of(const SCEV* value) { return value->getType()->getIntegerBitWidth(); }

const SCEV* unextended(const SCEV* value) {
  return isa<SCEVSignExtendExpr, SCEVZeroExtendExpr>(value) ? value->operands().front() : value;
}

}  // namespace

/// A value that moves by a constant on each trip of a loop, and the window that a branch puts it
/// in.
struct LoopRanges::Counter {
  const Loop* loop;
  const SCEV* start;
  std::int64_t step;
  unsigned width;
  bool is_unsigned;
  Window window;
  Needs needs;
};

const SCEV* LoopRanges::number(std::int64_t value) {
  return scalars_.getConstant(APInt(64, value, true));
}

const SCEV* LoopRanges::plus(const SCEV* value, std::int64_t constant) {
  return scalars_.getAddExpr(value, number(constant));
}

bool LoopRanges::is_fixed(const SCEV* value) const {
  return scalars_.isLoopInvariant(value, &nest_);
}

/// The signed value of something that is fixed.
LoopRanges::Range LoopRanges::fixed(const SCEV* value, double most, Needs& needs) {
  const ConstantRange known = scalars_.getSignedRange(value);
  const double size = std::max(-known.getSignedMin().signedRoundToDouble(),
                               known.getSignedMax().signedRoundToDouble());
  const SCEV* wide = scalars_.getNoopOrSignExtend(value, number(0)->getType());
  if (size > most) {
    const auto edge = static_cast<std::int64_t>(most);
    needs.append({{number(-edge), wide}, {wide, number(edge - 1)}});
  }
  return {wide, wide, wide, std::min(size, most)};
}

std::optional<LoopRanges::Range> LoopRanges::range_of(const SCEV* value, const Place& place,
                                                      Needs& needs) {
  if (!value->getType()->isIntegerTy() || width_of(value) > 64 ||
      value->getExpressionSize() > longest_expression) {
    return std::nullopt;
  }
  // A narrow sum is taken apart even if it is fixed, so that its terms can cancel.
  if (isa<SCEVAddExpr>(value) && width_of(value) < 64) return combine(value, place, needs);
  if (isa<SCEVMulExpr>(value) && width_of(value) < 64 && value->operands().size() == 2 &&
      value->operands().front()->isAllOnesValue()) {
    return multiply(value, place, needs);
  }
  if (is_fixed(value)) {
    const auto [rest, constant] = split_constant(scalars_, value);
    const Range range = fixed(rest, largest_term, needs);
    const SCEV* sum = plus(range.value, constant);
    return Range{sum, sum, sum, range.size + static_cast<double>(std::abs(constant))};
  }
  if (isa<SCEVAddExpr, SCEVMinMaxExpr>(value)) return combine(value, place, needs);
  if (isa<SCEVMulExpr>(value)) return multiply(value, place, needs);
  if (isa<SCEVAddRecExpr>(value)) return follow(value, place, needs);
  if (isa<SCEVUnknown>(value)) return std::nullopt;
  const SCEV* operand = value->operands().front();
  if (isa<SCEVTruncateExpr>(value)) return range_of(operand, place, needs);
  // What is narrower than this is often meant to wrap, as `k % 4` is.
  if (!operand->getType()->isIntegerTy() || width_of(operand) < 32) return std::nullopt;
  if (isa<SCEVSignExtendExpr>(value)) return within(operand, {}, place, needs);
  if (isa<SCEVZeroExtendExpr>(value)) return within(operand, {number(0)}, place, needs);
  const auto* divisor = dyn_cast<SCEVConstant>(value->operands().back());
  if (!isa<SCEVUDivExpr>(value) || divisor == nullptr || !divisor->getAPInt().isStrictlyPositive())
    return std::nullopt;
  std::optional<Range> range = within(operand, {number(0)}, place, needs);
  if (!range) return std::nullopt;
  for (const SCEV** end : {&range->value, &range->low, &range->high}) {
    *end = scalars_.getUDivExpr(*end, number(divisor->getAPInt().getSExtValue()));
  }
  return range;
}

/// A sum, a minimum or a maximum.
std::optional<LoopRanges::Range> LoopRanges::combine(const SCEV* value, const Place& place,
                                                     Needs& needs) {
  const bool sum = isa<SCEVAddExpr>(value);
  const bool least = isa<SCEVSMinExpr, SCEVUMinExpr>(value);
  const Window window{isa<SCEVUMinExpr, SCEVUMaxExpr>(value) ? number(0) : nullptr};
  const auto join = [&](const SCEV* a, const SCEV* b) {
    if (sum) return scalars_.getAddExpr(a, b);
    return least ? scalars_.getSMinExpr(a, b) : scalars_.getSMaxExpr(a, b);
  };
  const auto moving = count_if(value->operands(), [&](const SCEV* x) { return !is_fixed(x); });
  std::optional<Range> all;
  for (const SCEV* operand : value->operands()) {
    // The terms of a difference, such as a remainder, never reach their ends together.
    if (sum && moving > 1 && !is_fixed(operand) && operand->isNonConstantNegative())
      return std::nullopt;
    const auto one = sum ? range_of(operand, place, needs) : within(operand, window, place, needs);
    if (!one) return std::nullopt;
    all = !all ? *one
               : Range{join(all->value, one->value), join(all->low, one->low),
                       join(all->high, one->high),
                       sum ? all->size + one->size : std::max(all->size, one->size)};
  }
  return all->size <= largest_sum ? all : std::nullopt;
}

LoopRanges::Range LoopRanges::scale(const Range& range, const Range& factor) {
  const auto times = [&](const SCEV* x) { return scalars_.getMulExpr(x, factor.value); };
  const SCEV* a = times(range.low);
  const SCEV* b = times(range.high);
  const double size = range.size * factor.size;
  if (scalars_.isKnownNonNegative(factor.value)) return {times(range.value), a, b, size};
  if (scalars_.isKnownNonPositive(factor.value)) return {times(range.value), b, a, size};
  return {times(range.value), scalars_.getSMinExpr(a, b), scalars_.getSMaxExpr(a, b), size};
}

std::optional<LoopRanges::Range> LoopRanges::multiply(const SCEV* value, const Place& place,
                                                      Needs& needs) {
  SmallVector<const SCEV*> factors(value->operands());
  const auto* moving = find_if(factors, [&](const SCEV* x) { return !is_fixed(x); });
  if (moving == factors.end()) --moving;
  std::optional<Range> range = range_of(*moving, place, needs);
  factors.erase(moving);
  const SCEV* rest = scalars_.getMulExpr(factors);
  if (!range || !is_fixed(rest)) return std::nullopt;
  const Range factor = fixed(rest, largest_factor, needs);
  if (range->size * factor.size > largest_term) {
    range->size = largest_term / factor.size;
    const auto edge = static_cast<std::int64_t>(range->size);
    needs.append({{number(-edge), range->low}, {range->high, number(edge)}});
  }
  return scale(*range, factor);
}

/// A value that a loop of the nest steps.
std::optional<LoopRanges::Range> LoopRanges::follow(const SCEV* value, const Place& place,
                                                    Needs& needs) {
  const auto& counter = cast<SCEVAddRecExpr>(*value);
  if (!counter.isAffine() || !is_fixed(counter.getOperand(1))) return std::nullopt;
  std::optional<Trips> trips = trips_of(*counter.getLoop(), place);
  const std::optional<Range> start = range_of(counter.getStart(), place, needs);
  if (!trips || !start || start->size + largest_term > largest_sum) return std::nullopt;
  append_range(needs, trips->needs);
  const Range step = fixed(counter.getOperand(1), largest_factor, needs);
  if (trips->size * step.size > largest_term) {
    trips->size = largest_term / step.size;
    needs.push_back({trips->last, number(static_cast<std::int64_t>(trips->size))});
  }
  const SCEV* trip =
      scalars_.getAddRecExpr(number(0), number(1), counter.getLoop(), SCEV::FlagAnyWrap);
  const Range moved = scale({trip, trips->first, trips->last, trips->size}, step);
  return Range{scalars_.getAddExpr(start->value, moved.value),
               scalars_.getAddExpr(start->low, moved.low),
               scalars_.getAddExpr(start->high, moved.high), start->size + moved.size};
}

/// The signed value, which has to lie in `window`. That must itself fit the value's width.
std::optional<LoopRanges::Range> LoopRanges::within(const SCEV* value, Window window,
                                                    const Place& place, Needs& needs) {
  if (!value->getType()->isIntegerTy() || width_of(value) > 64) return std::nullopt;
  // A window that fits the operand of an extension saves asking whether the operand fits.
  if (const SCEV* inner = unextended(value);
      width_of(inner) >= 32 && window.low != nullptr && window.high != nullptr &&
      scalars_.isKnownNonNegative(window.low) &&
      scalars_.getSignedRangeMax(window.high).sle(maxIntN(width_of(inner)))) {
    value = inner;
  }
  const unsigned width = width_of(value);
  const bool exact = is_fixed(value);
  const std::optional<Range> range =
      exact ? fixed(value, largest_term, needs) : range_of(value, place, needs);
  if (!range) return std::nullopt;
  if (width < 64 && !exact) {
    if (window.low == nullptr) window.low = number(minIntN(width));
    if (window.high == nullptr) window.high = number(maxIntN(width));
  }
  if (window.low != nullptr) needs.push_back({window.low, range->low});
  if (window.high != nullptr) needs.push_back({range->high, window.high});
  return range;
}

std::optional<LoopRanges::Limit> LoopRanges::limit_of(Condition condition, const BasicBlock& block,
                                                      Needs& needs) {
  const auto* test = dyn_cast<ICmpInst>(condition.first);
  if (test == nullptr || !test->getOperand(0)->getType()->isIntegerTy() ||
      test->getOperand(0)->getType()->getIntegerBitWidth() > 64) {
    return std::nullopt;
  }
  const auto side = [&](unsigned i) {
    return scalars_.getSCEVAtScope(test->getOperand(i), evolution_.loops.getLoopFor(&block));
  };
  const unsigned moving = is_fixed(side(1)) ? 0 : 1;
  CmpInst::Predicate order = condition.second ? test->getPredicate() : test->getInversePredicate();
  if (moving == 1) order = CmpInst::getSwappedPredicate(order);
  if (order == CmpInst::ICMP_NE || !is_fixed(side(1 - moving))) return std::nullopt;
  // The counters of a loop that has ended are not followed.
  if (SCEVExprContains(side(moving), [&](const SCEV* part) {
        const auto* counter = dyn_cast<SCEVAddRecExpr>(part);
        return counter != nullptr && !is_fixed(part) && !counter->getLoop()->contains(&block);
      })) {
    return std::nullopt;
  }

  const SCEV* edge = fixed(side(1 - moving), largest_term, needs).value;
  const bool strict = CmpInst::isStrictPredicate(order);
  Window window;
  if (CmpInst::isUnsigned(order)) {
    needs.push_back({number(0), edge});
    window.low = number(0);
  }
  if (!ICmpInst::isLT(order) && !ICmpInst::isLE(order)) window.low = plus(edge, strict ? 1 : 0);
  if (!ICmpInst::isGT(order) && !ICmpInst::isGE(order)) window.high = plus(edge, strict ? -1 : 0);
  return Limit{test->getOperand(moving), side(moving), window};
}

std::optional<LoopRanges::Counter> LoopRanges::counter_of(Condition condition,
                                                          const BasicBlock& block) {
  Needs needs;
  const std::optional<Limit> limit = limit_of(condition, block, needs);
  const auto* counter = limit ? dyn_cast<SCEVAddRecExpr>(unextended(limit->expression)) : nullptr;
  if (counter == nullptr || !counter->isAffine() || is_fixed(counter) ||
      !is_fixed(counter->getStart())) {
    return std::nullopt;
  }
  const auto* step = dyn_cast<SCEVConstant>(counter->getOperand(1));
  if (step == nullptr || !step->getAPInt().isSignedIntN(31)) return std::nullopt;
  // A negative number passes an unsigned test from below.
  const bool is_unsigned =
      isa<SCEVZeroExtendExpr>(limit->expression) ||
      (cast<ICmpInst>(condition.first)->isUnsigned() && limit->window.high == nullptr);
  const SCEV* start = fixed(counter->getStart(), largest_term, needs).value;
  return Counter{counter->getLoop(), start,       step->getAPInt().getSExtValue(),
                 width_of(counter),  is_unsigned, limit->window,
                 std::move(needs)};
}

/// The first trip on which the counter has reached `edge`.
const SCEV* LoopRanges::trips_to(const Counter& counter, const SCEV* edge) {
  const std::int64_t stride = std::abs(counter.step);
  const SCEV* distance = counter.step > 0 ? scalars_.getMinusSCEV(edge, counter.start)
                                          : scalars_.getMinusSCEV(counter.start, edge);
  return scalars_.getUDivExpr(plus(scalars_.getSMaxExpr(distance, number(0)), stride - 1),
                              number(stride));
}

void LoopRanges::keep_from_wrapping(const Counter& counter, Trips& trips) {
  append_range(trips.needs, counter.needs);
  const auto stride = static_cast<double>(std::abs(counter.step));
  if (trips.size * stride > largest_term) {
    trips.size = largest_term / stride;
    trips.needs.push_back({trips.last, number(static_cast<std::int64_t>(trips.size))});
  }
  const SCEV* end =
      scalars_.getAddExpr(counter.start, scalars_.getMulExpr(trips.last, number(counter.step)));
  if (counter.is_unsigned)
    trips.needs.push_back({number(0), counter.step > 0 ? counter.start : end});
  if (counter.width == 64) return;
  trips.needs.push_back(counter.step > 0 ? Need{end, number(maxIntN(counter.width))}
                                         : Need{number(minIntN(counter.width)), end});
}

/// The trips that one exit allows.
std::optional<LoopRanges::Trips> LoopRanges::count(const Loop& loop, BasicBlock& exiting) {
  const auto* branch = dyn_cast<BranchInst>(exiting.getTerminator());
  if (branch == nullptr || !loop.isLoopExiting(&exiting) || check_at(exiting) ||
      !evolution_.dominators.dominates(&exiting, loop.getLoopLatch())) {
    return std::nullopt;
  }
  if (const SCEV* last = scalars_.getExitCount(&loop, &exiting);
      !isa<SCEVCouldNotCompute>(last) && is_fixed(last)) {
    // A number that is not negative is no less than what is left of it in fewer bits.
    Needs needs;
    const std::optional<Range> range = range_of(last, Place(), needs);
    if (!range) return std::nullopt;
    needs.push_back({number(0), range->value});
    return Trips{number(0), range->value, range->size, std::move(needs)};
  }
  // LLVM does not count a loop whose counter may wrap round.
  for (const Condition& part : parts_of(*branch, loop.contains(branch->getSuccessor(0)))) {
    const std::optional<Counter> counter = counter_of(part, exiting);
    if (!counter || counter->loop != &loop) continue;
    const SCEV* edge = counter->step > 0 ? counter->window.high : counter->window.low;
    if (edge == nullptr) continue;
    const SCEV* last = trips_to(*counter, plus(edge, counter->step > 0 ? 1 : -1));
    Trips trips{number(0), last, 0, {}};
    trips.size = fixed(last, largest_term, trips.needs).size;
    keep_from_wrapping(*counter, trips);
    return trips;
  }
  return std::nullopt;
}

std::optional<LoopRanges::Trips> LoopRanges::trips_of(const Loop& loop, const Place& place) {
  if (const auto own = place.trips.find(&loop); own != place.trips.end()) return own->second;
  if (const auto known = counts_.find(&loop); known != counts_.end()) return known->second;
  std::optional<Trips> trips;
  if (BasicBlock* latch = loop.getLoopLatch()) {
    trips = count(loop, *latch);
    for (BasicBlock* block : loop.blocks()) {
      if (!trips && block != latch) trips = count(loop, *block);
    }
  }
  return counts_[&loop] = trips;
}

/// Returns false if the condition limits a counter in a way that cannot be told before the nest.
bool LoopRanges::narrow(Place& place, Condition condition, const BasicBlock& block) {
  if (nest_.isLoopInvariant(condition.first)) {
    place.guards.push_back(condition);
    return true;
  }
  const std::optional<Counter> counter = counter_of(condition, block);
  std::optional<Trips> trips = counter ? trips_of(*counter->loop, place) : std::nullopt;
  if (!trips) {
    const auto* test = dyn_cast<ICmpInst>(condition.first);
    if (test == nullptr || test->isEquality()) return true;
    return !all_of(test->operands(), [&](Value* operand) {
      if (!operand->getType()->isIntegerTy()) return false;
      const SCEV* value = unextended(scalars_.getSCEV(operand));
      const auto* moving = dyn_cast<SCEVAddRecExpr>(value);
      return is_fixed(value) || (moving != nullptr && moving->getLoop()->contains(&block));
    });
  }
  keep_from_wrapping(*counter, *trips);
  const bool rises = counter->step > 0;
  if (const SCEV* near = rises ? counter->window.low : counter->window.high) {
    trips->first = scalars_.getSMaxExpr(trips->first, trips_to(*counter, near));
  }
  if (const SCEV* far = rises ? counter->window.high : counter->window.low) {
    const SCEV* beyond = trips_to(*counter, plus(far, rises ? 1 : -1));
    trips->last = scalars_.getSMinExpr(trips->last, plus(beyond, -1));
  }
  place.trips.insert_or_assign(counter->loop, std::move(*trips));
  return true;
}

const LoopRanges::Place* LoopRanges::place_of(BasicBlock& block) {
  if (const auto known = places_.find(&block); known != places_.end()) return known->second;
  if (&block == nest_.getHeader()) return places_[&block] = &storage_.emplace_back();
  BasicBlock* above = evolution_.dominators.getNode(&block)->getIDom()->getBlock();
  const Place* place = place_of(*above);
  const auto* branch = dyn_cast<BranchInst>(above->getTerminator());
  if (place != nullptr && branch != nullptr && branch->isConditional() &&
      block.getSinglePredecessor() == above && !check_at(*above)) {
    Place& own = storage_.emplace_back(*place);
    const bool understood = ++own.branches <= most_branches &&
                            all_of(parts_of(*branch, branch->getSuccessor(0) == &block),
                                   [&](const Condition& part) { return narrow(own, part, block); });
    place = understood ? &own : nullptr;
  }
  return places_[&block] = place;
}

std::optional<LoopRanges::Proof> LoopRanges::prove(const Check& check) {
  BasicBlock& block = *check.branch->getParent();
  const Place* place = place_of(block);
  if (place == nullptr) return std::nullopt;
  Proof proof{.guards = place->guards, .conditions = {}, .needs = {}, .indices = {}};
  for (const Condition& part : parts_of(*check.branch, check.passes == 0)) {
    if (nest_.isLoopInvariant(part.first)) {
      proof.conditions.push_back(part);
      continue;
    }
    const std::optional<Limit> limit = limit_of(part, block, proof.needs);
    const std::optional<Range> range =
        limit ? within(limit->expression, limit->window, *place, proof.needs) : std::nullopt;
    if (!range) return std::nullopt;
    proof.indices.emplace_back(limit->subject, range->value);
  }
  const auto slack = [&](const Need& need) { return scalars_.getMinusSCEV(need.more, need.less); };
  erase_if(proof.needs, [&](const Need& need) { return scalars_.isKnownNonNegative(slack(need)); });
  if (any_of(proof.needs, [&](const Need& need) { return scalars_.isKnownNegative(slack(need)); }))
    return std::nullopt;
  return proof;
}

}  // namespace ingot::compiler
