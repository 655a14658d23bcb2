// A check in a loop is a way out of it, which keeps LLVM from unrolling or vectorising the loop,
// and from moving loads. So where the range of an index is known before a loop, that range is
// tested there, once, and the loop loses the check. A thread that does not pass the test runs a
// copy of the loop with every check in place. It fails just where it would have, or not at all.
//
// The test also shows that the index does not wrap round, so it is then computed in 64 bits.

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/analysis/loop_ranges.hpp"
#include "compiler/ir.hpp"
#include "compiler/optimize.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Of a nest that is copied. Each of its loops may be copied too, so these bound the growth.
constexpr std::size_t most_instructions = 1200;
constexpr unsigned most_levels = 3;

constexpr int most_wide_strides = 3;

unsigned levels_of(const Loop& loop) {
  unsigned inside = 0;
  for (const Loop* inner : loop) inside = std::max(inside, levels_of(*inner));
  return inside + 1;
}

bool is_candidate(const Loop& loop) {
  std::size_t size = 0;
  for (const BasicBlock* block : loop.blocks()) {
    size += block->size();
    if (size > most_instructions || !may_be_copied(*block)) return false;
  }
  return levels_of(loop) <= most_levels &&
         any_of(loop.blocks(), [](BasicBlock* block) { return check_at(*block).has_value(); });
}

/// What the checks behind the same guards need.
struct Demands {
  LoopRanges::Conditions guards;
  LoopRanges::Conditions conditions;
  /// Of the needs that differ by a constant, the one that leaves least room.
  MapVector<const SCEV*, std::pair<std::int64_t, LoopRanges::Need>> needs;
};

class Nest {
 public:
  Nest(Evolution& evolution, Loop& loop) : evolution_(evolution), loop_(loop) {}

  /// Takes those checks that it can, and that no outer loop has taken.
  bool plan(SmallPtrSetImpl<const BranchInst*>& taken, const SCEVExpander& expander) {
    LoopRanges ranges(evolution_, loop_);
    const Instruction* before = loop_.getLoopPreheader()->getTerminator();
    for (BasicBlock* block : loop_.blocks()) {
      const std::optional<Check> check = check_at(*block);
      if (!check || taken.contains(check->branch)) continue;
      const std::optional<LoopRanges::Proof> proof = ranges.prove(*check);
      if (!proof || !all_of(proof->needs, [&](const LoopRanges::Need& need) {
            return expander.isSafeToExpandAt(need.less, before) &&
                   expander.isSafeToExpandAt(need.more, before);
          })) {
        continue;
      }
      taken.insert(check->branch);
      checks_.push_back(*check);
      add(*proof);
      for (const auto& [index, wide] : proof->indices) indices_.push_back({*check, index, wide});
    }
    return !checks_.empty();
  }

  /// Needs: the blocks as they were planned.
  void emit(SCEVExpander& expander) {
    IRBuilder<> builder(loop_.getLoopPreheader()->getTerminator());
    // These may mean nothing where the check is not reached.
    const auto truth = [&](LoopRanges::Condition condition) {
      Value* frozen = builder.CreateFreeze(condition.first);
      return condition.second ? frozen : builder.CreateNot(frozen);
    };
    const auto value_of = [&](const SCEV* value) {
      return expander.expandCodeFor(value, builder.getInt64Ty(), builder.GetInsertPoint());
    };
    passes_ = builder.getTrue();
    for (const Demands& demands : demands_) {
      Value* met = builder.getTrue();
      for (const auto& condition : demands.conditions)
        met = builder.CreateAnd(truth(condition), met);
      for (const auto& [key, entry] : demands.needs) {
        Value* less = value_of(entry.second.less);
        Value* more = value_of(entry.second.more);
        met = builder.CreateAnd(truth({builder.CreateICmpSLE(less, more), true}), met);
      }
      for (const auto& [guard, holds] : demands.guards)
        met = builder.CreateOr(truth({guard, !holds}), met);
      passes_ = builder.CreateAnd(met, passes_);
    }
    // A GPU takes two registers for each wide index, and gains no constant offsets from these.
    const auto is_strided = [](const Index& index) {
      return isa<SCEVAddRecExpr>(index.wide) && !isa<SCEVConstant>(index.wide->operands().back());
    };
    if (builder.GetInsertBlock()->getModule()->getTargetTriple().isGPU() &&
        count_if(indices_, is_strided) > most_wide_strides) {
      erase_if(indices_, is_strided);
    }
    for (const Index& index : indices_) widen(index, expander);
  }

  void copy() {
    ValueToValueMapTy copies;
    const SmallVector<BasicBlock*> checked = copy_blocks(loop_.getBlocks(), copies);
    keep_checks(checked);
    Instruction* way_in = loop_.getLoopPreheader()->getTerminator();
    IRBuilder<>(way_in).CreateCondBr(passes_, loop_.getHeader(), checked.front(),
                                     MDBuilder(way_in->getContext()).createLikelyBranchWeights());
    way_in->eraseFromParent();
    for (const auto& [use, wide] : widened_) use->set(wide);
    for (const Check& check : checks_) check.remove();
  }

 private:
  struct Index {
    Check check;
    Value* narrow;
    const SCEV* wide;
  };

  void add(const LoopRanges::Proof& proof) {
    ScalarEvolution& scalars = evolution_.scalars;
    auto* same = find_if(demands_, [&](const Demands& d) { return d.guards == proof.guards; });
    Demands& demands = same != demands_.end() ? *same : demands_.emplace_back();
    demands.guards = proof.guards;
    append_range(demands.conditions, proof.conditions);
    for (const LoopRanges::Need& need : proof.needs) {
      const auto [rest, room] = split_constant(scalars, scalars.getMinusSCEV(need.more, need.less));
      auto& tightest = demands.needs.try_emplace(rest, room, need).first->second;
      if (room < tightest.first) tightest = {room, need};
    }
  }

  /// Notes the uses, after the check, of the index as 64 bits.
  void widen(const Index& index, SCEVExpander& expander) {
    ScalarEvolution& scalars = evolution_.scalars;
    if (!isa<SCEVAddRecExpr>(index.wide) || !isa<Instruction>(index.narrow) ||
        !expander.isSafeToExpandAt(index.wide, index.check.branch)) {
      return;
    }
    SmallVector<Value*> forms{index.narrow};
    copy_if(index.narrow->users(), std::back_inserter(forms), IsaPred<SExtInst>);
    Value* wide = nullptr;
    for (Value* form : forms) {
      if (!form->getType()->isIntegerTy(64)) continue;
      // LLVM may know that an extension steps evenly only from the check, which is about to go.
      if (!isa<CastInst>(form) && isa<SCEVAddRecExpr>(scalars.getSCEV(form))) continue;
      for (Use* use : SmallVector<Use*>(make_pointer_range(form->uses()))) {
        const auto* user = cast<Instruction>(use->getUser());
        if (isa<PHINode>(user) || !loop_.contains(user) ||
            !evolution_.dominators.dominates({index.check.branch->getParent(), index.check.next()},
                                             *use)) {
          continue;
        }
        if (wide == nullptr) {
          wide = expander.expandCodeFor(index.wide, form->getType(), index.check.branch);
        }
        widened_.emplace_back(use, wide);
      }
    }
  }

  Evolution& evolution_;
  Loop& loop_;
  SmallVector<Check> checks_;
  SmallVector<Demands, 1> demands_;
  SmallVector<Index> indices_;
  SmallVector<std::pair<Use*, Value*>> widened_;
  Value* passes_ = nullptr;
};

std::size_t copy_nests(Function& function) {
  Evolution evolution(function);
  if (none_of(evolution.loops.getLoopsInPreorder(), [](Loop* loop) { return is_candidate(*loop); }))
    return 0;
  for (Loop* loop : to_vector(evolution.loops)) {
    evolution.normalise(*loop);
  }
  SCEVExpander expander(evolution.scalars, "range");
  SmallPtrSet<const BranchInst*, 16> taken;
  std::deque<Nest> nests;
  for (Loop* loop : evolution.loops.getLoopsInPreorder()) {
    if (!loop->isLoopSimplifyForm() || !is_candidate(*loop)) continue;
    if (!nests.emplace_back(evolution, *loop).plan(taken, expander)) nests.pop_back();
  }
  for (Nest& nest : nests) nest.emit(expander);
  expander.clear();
  // Outer loops first, so that their copies hold no copies.
  for (Nest& nest : nests) nest.copy();
  return taken.size();
}

}  // namespace

std::size_t hoist_checks(Function& function) {
  std::size_t hoisted = 0;
  // A load that has lost its check may leave the loop, and be the start of another index.
  for (int round = 0; round < 2; ++round) {
    const std::size_t more = copy_nests(function);
    if (more == 0) break;
    hoisted += more;
    run_passes(*function.getParent(),
               "simplifycfg,early-cse<memssa>,loop-mssa(licm<allowspeculation>,loop-rotate),"
               "instcombine<no-verify-fixpoint>,loop(indvars),gvn,adce,simplifycfg");
  }
  return hoisted;
}

}  // namespace ingot::compiler
