// Runs the threads of a kernel as the lanes of a vector. After a branch that may part them, such as
// a check, the mask is no longer a constant: every later access is a masked one, and every barrier
// saves it. So the code is written twice. A full vector starts in a fast form, which bets that its
// lanes agree, and moves to the general form when they do not.

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"
#include "targets/cpu/codegen/cheap_values.hpp"
#include "targets/cpu/codegen/passes.hpp"
#include "targets/cpu/codegen/vector_form.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// A longer kernel gets only the general form, so as to compile in reasonable time.
constexpr unsigned longest_doubled = 1500;
/// Each has its mask and values alive in all the blocks before it, and compiling slows with both.
constexpr unsigned most_waiting_places = 64;

/// Which form of which of a thread's values something in the vector function is.
struct Meaning {
  Value* scalar;
  Value* Widener::Forms::* form;
};
using Meanings = DenseMap<const Value*, Meaning>;

/// A block with no lanes is skipped, so a path can seem to lead around a value to its use, as with
/// what `b` computes for `if (a || b) ... else use()`. No lane takes that path: it brings poison.
void bridge_skipped_blocks(Function& vector, Meanings& meanings) {
  const DominatorTree dominators(vector);
  for (Instruction* value : all_of_kind<Instruction>(vector)) {
    SmallVector<Use*> stranded;
    BasicBlock* fork = value->getParent();
    for (Use& use : value->uses()) {
      if (dominators.dominates(value, use)) continue;
      stranded.push_back(&use);
      fork = dominators.findNearestCommonDominator(fork,
                                                   cast<Instruction>(use.getUser())->getParent());
    }
    if (fork == value->getParent()) continue;
    SmallVector<PHINode*> bridges;
    SSAUpdater updater(&bridges);
    updater.Initialize(value->getType(), "");
    updater.AddAvailableValue(fork, PoisonValue::get(value->getType()));
    updater.AddAvailableValue(value->getParent(), value);
    for (Use* use : stranded) updater.RewriteUse(*use);
    if (!meanings.contains(value)) continue;
    const Meaning meaning = meanings.at(value);
    for (const PHINode* bridge : bridges) meanings[bridge] = meaning;
  }
}

/// A whole vector waits at a barrier, so no lane of it may have other work left.
void check_barriers(const LanePlan& plan) {
  for (const BasicBlock* block : plan.order()) {
    const bool waits =
        any_of(*block, [](const Instruction& i) { return role_of(i) == Role::barrier; });
    if (waits && plan.waiting(block).any()) {
      throw CannotVectorize{
          "a barrier lies in a branch or loop whose condition may differ between threads"};
    }
  }
}

void check_waiting_places(const LanePlan& plan) {
  for (const BasicBlock* block : plan.order()) {
    if (plan.waiting(block).count() > most_waiting_places)
      throw CannotVectorize{"its threads may part in too many ways at once"};
  }
}

Meanings meanings_in(const Widener& widener, const LanePlan& plan) {
  Meanings meanings;
  for (BasicBlock* block : plan.order()) {
    for (Instruction& scalar : *block) {
      const Widener::Forms forms = widener.forms_of(&scalar);
      for (const auto form :
           {&Widener::Forms::base, &Widener::Forms::guard, &Widener::Forms::vector}) {
        if (forms.*form != nullptr) meanings.try_emplace(forms.*form, &scalar, form);
      }
    }
  }
  return meanings;
}

/// Each other block that uses `value` computes it for itself, so the fast form need not keep it.
void compute_where_used(Instruction& value) {
  SmallDenseMap<BasicBlock*, Value*> own{{value.getParent(), &value}};
  for (Use* use : SmallVector<Use*>(make_pointer_range(value.uses()))) {
    auto* user = cast<Instruction>(use->getUser());
    const auto* phi = dyn_cast<PHINode>(user);
    BasicBlock* block = phi != nullptr ? phi->getIncomingBlock(*use) : user->getParent();
    Value*& local = own[block];
    if (local == nullptr) {
      IRBuilder<> builder(block, block->getFirstInsertionPt());
      local = compute_again(&value, builder);
    }
    use->set(local);
  }
}

class Vectorizer {
 public:
  Vectorizer(Function& scalar, Function& vector, const LaneModel& model)
      : scalar_(scalar), vector_(vector), plan_(scalar, model), general_(plan_, vector, nullptr) {
    BasicBlock::Create(vector.getContext(), "", &vector);
  }

  Vectorized run() {
    check_barriers(plan_);
    check_waiting_places(plan_);
    std::optional<Bets> bets;
    if (scalar_.getInstructionCount() <= longest_doubled) bets.emplace(scalar_, plan_, true);
    if (bets && !bets->any()) bets.reset();
    for (const BasicBlock* block : plan_.order()) {
      if (bets && bets->at(block) && !bets->restarts(block)) landings_.push_back(block);
    }
    general_.widener().define(scalar_.getArg(0), {.base = vector_.getArg(0)});
    BasicBlock* start = general_.emit(landings_);
    Instruction* jump = IRBuilder<>(&vector_.getEntryBlock()).CreateBr(start);
    general_.widener().finish_sharing();
    meanings_ = meanings_in(general_.widener(), plan_);
    unsigned distant_accesses = general_.widener().distant_accesses();
    if (bets) {
      bridge_skipped_blocks(vector_, meanings_);
      const auto needs = needs_of_landings();
      jump->eraseFromParent();
      distant_accesses = add_fast_form(*bets, start, needs);
    }
    EliminateUnreachableBlocks(vector_);
    bridge_skipped_blocks(vector_, meanings_);
    return {vector_, distant_accesses, bets.has_value()};
  }

 private:
  using Needs = SmallVector<std::pair<Instruction*, SmallVector<BasicBlock*>>>;

  /// The general form's values that a vector must bring along, with the landings that need each.
  Needs needs_of_landings() {
    SmallVector<BasicBlock*> blocks;
    for (const BasicBlock* block : landings_) blocks.push_back(general_.crossing(block).block);
    if (blocks.empty()) return {};
    const Needs all = live_into(vector_, blocks);
    for (const auto& [value, where] : reverse(all)) {
      if (is_cheap(value)) compute_where_used(*value);
    }
    return live_into(vector_, blocks);
  }

  /// Returns how many of its accesses gather or scatter.
  unsigned add_fast_form(const Bets& bets, BasicBlock* general_start, const Needs& needs) {
    for (CallInst* call : all_of_kind<CallInst>(vector_)) {
      if (role_of(*call) == Role::barrier) call->addFnAttr(Attribute::Cold);
    }
    VectorForm fast(bets.plan(), vector_, &bets);
    Widener& widener = fast.widener();
    widener.define(scalar_.getArg(0), {.base = vector_.getArg(0)});
    for (const AllocaInst* variable : all_of_kind<AllocaInst>(scalar_))
      widener.define(variable, general_.widener().forms_of(variable));
    BasicBlock* fast_start = fast.emit();

    IRBuilder<>& builder = fast.builder();
    builder.SetInsertPoint(&vector_.getEntryBlock());
    Value* full = builder.CreateICmpEQ(
        emit_call(builder, primitive::first_lanes, builder.getInt32Ty()),
        builder.getInt32(maskTrailingOnes<std::uint32_t>(plan_.model().width)));
    builder.CreateCondBr(full, fast_start, general_start,
                         MDBuilder(vector_.getContext()).createLikelyBranchWeights());

    DenseMap<const BasicBlock*, BasicBlock*> departures;  // By their landings.
    for (const BasicBlock* block : plan_.order()) {
      if (!bets.at(block)) continue;
      builder.SetInsertPoint(fast.crossing(block).block);
      if (bets.restarts(block)) {
        builder.CreateBr(general_start);
        continue;
      }
      const VectorForm::Crossing landing = general_.crossing(block);
      fast.hand_over_waiting(*block, general_);
      builder.CreateBr(landing.block);
      cast<PHINode>(landing.mask)->addIncoming(fast.crossing(block).mask, builder.GetInsertBlock());
      departures[landing.block] = builder.GetInsertBlock();
    }
    for (const auto& [value, landings] : needs) {
      if (!meanings_.contains(value)) throw CannotVectorize{"internal error: a value is lost"};
      const Meaning meaning = meanings_.at(value);
      SmallVector<std::pair<BasicBlock*, Value*>> copies;
      for (const BasicBlock* landing : landings) {
        BasicBlock* departure = departures.at(landing);
        builder.SetInsertPoint(departure->getTerminator());
        Value* copy = widener.guard_of(meaning.scalar);
        if (meaning.form == &Widener::Forms::base) copy = widener.base_of(meaning.scalar);
        if (meaning.form == &Widener::Forms::vector) copy = widener.vector_of(meaning.scalar);
        // As an instruction of this block, so that `bridge_skipped_blocks` can mend its operand.
        copies.emplace_back(departure, builder.CreateSelect(builder.getTrue(), copy, copy));
      }
      use_copies(*value, copies);
    }
    widener.finish_sharing();
    return widener.distant_accesses();
  }

  Function& scalar_;
  Function& vector_;
  LanePlan plan_;
  VectorForm general_;
  SmallVector<const BasicBlock*> landings_;
  Meanings meanings_;
};

}  // namespace

Vectorized vectorize(Function& scalar, const LaneModel& model) {
  Function* vector = Function::Create(scalar.getFunctionType(), GlobalValue::ExternalLinkage,
                                      "ingot.vector", scalar.getParent());
  vector->setAttributes(scalar.getAttributes());
  try {
    const Vectorized result = Vectorizer(scalar, *vector, model).run();
    std::string problems;
    raw_string_ostream stream(problems);
    if (verifyFunction(*vector, &stream)) throw CannotVectorize{"internal error: " + problems};
    describe_primitives(*scalar.getParent());
    return result;
  } catch (const CannotVectorize&) {
    vector->eraseFromParent();
    throw;
  }
}

}  // namespace ingot::compiler
