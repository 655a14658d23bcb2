#include "targets/cpu/codegen/vector_form.hpp"

#include <llvm/IR/MDBuilder.h>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {

using namespace llvm;

VectorForm::VectorForm(const LanePlan& plan, Function& vector, const Bets* bets)
    : plan_(plan),
      bets_(bets),
      vector_(vector),
      builder_(vector.getContext()),
      widener_(plan_, builder_),
      none_(builder_.getIntN(plan.model().width, 0)),
      first_loss_(plan.first_loss(bets != nullptr && bets->cover_failures()
                                      ? LanePlan::Leaving::without_failing
                                      : LanePlan::Leaving::in_any_way)) {}

BasicBlock* VectorForm::emit(ArrayRef<const BasicBlock*> landings) {
  builder_.SetInsertPoint(&vector_.getEntryBlock());
  for (std::size_t i = 0; i < plan_.order().size(); ++i) {
    stops_.push_back(
        {emit_alloca(vector_, none_->getType()), widener_.new_block(), widener_.new_block()});
    builder_.CreateStore(none_, stops_.back().lanes);
  }
  end_ = widener_.new_block();
  IRBuilder<>(end_).CreateRetVoid();
  BasicBlock* start = widener_.new_block();
  builder_.SetInsertPoint(start);
  builder_.CreateStore(first_lanes(), stops_.front().lanes);
  builder_.CreateBr(stops_.front().body);
  for (BasicBlock* block : plan_.order()) emit_block(*block, is_contained(landings, block));
  return start;
}

void VectorForm::hand_over_waiting(const BasicBlock& block, VectorForm& general) {
  for (const unsigned rank : plan_.waiting(&block).set_bits()) {
    builder_.CreateStore(load(stops_[rank].lanes), general.stops_[rank].lanes);
    for (PHINode& phi : plan_.order()[rank]->phis()) {
      const PhiVariables own = variables_of(phi);
      // At a loop's header, the lanes that go round may still use the phi's present value.
      const Widener::Forms present = widener_.forms_of(&phi);
      widener_.define(&phi, {load(own.base), load(own.guard), load(own.vector)});
      store_forms(&phi, general.variables_of(phi), nullptr);
      widener_.define(&phi, present);
    }
  }
}

Value* VectorForm::first_lanes() {
  if (bets_ != nullptr) return Constant::getAllOnesValue(none_->getType());
  return builder_.CreateTrunc(emit_call(builder_, primitive::first_lanes, builder_.getInt32Ty()),
                              none_->getType());
}

Value* VectorForm::load(AllocaInst* variable) {
  return variable == nullptr ? nullptr
                             : builder_.CreateLoad(variable->getAllocatedType(), variable);
}

VectorForm::PhiVariables VectorForm::variables_of(const PHINode& phi) {
  const auto [entry, fresh] = phis_.try_emplace(&phi);
  if (!fresh) return entry->second;
  const LaneShape shape = plan_.shape(&phi);
  PhiVariables& made = entry->second;
  if (shape.is_affine()) made.base = emit_alloca(vector_, phi.getType());
  if (shape.guarded) made.guard = emit_alloca(vector_, builder_.getInt1Ty());
  if (!shape.is_affine() || shape.guarded)
    made.vector = emit_alloca(vector_, widener_.wide(phi.getType()));
  return made;
}

/// Nothing stale may seem to live on into a loop's next iteration.
void VectorForm::forget_phis(const BasicBlock& block) {
  for (const PHINode& phi : block.phis()) {
    const PhiVariables made = variables_of(phi);
    for (AllocaInst* variable : {made.base, made.guard, made.vector}) {
      if (variable != nullptr)
        builder_.CreateStore(PoisonValue::get(variable->getAllocatedType()), variable);
    }
  }
}

void VectorForm::store_forms(Value* value, const PhiVariables& variables, Value* blend_mask) {
  if (variables.base != nullptr) builder_.CreateStore(widener_.base_of(value), variables.base);
  if (variables.guard != nullptr) builder_.CreateStore(widener_.guard_of(value), variables.guard);
  if (variables.vector == nullptr) return;
  Value* vector = widener_.vector_of(value);
  if (blend_mask != nullptr) vector = widener_.blend(blend_mask, vector, load(variables.vector));
  builder_.CreateStore(vector, variables.vector);
}

void VectorForm::set_phis(const BasicBlock& from, const BasicBlock& to, Value* blend_mask) {
  for (const PHINode& phi : to.phis())
    store_forms(phi.getIncomingValueForBlock(&from), variables_of(phi), blend_mask);
}

void VectorForm::emit_instructions(BasicBlock& block, Value* mask) {
  for (const PHINode& phi : block.phis()) {
    const PhiVariables made = variables_of(phi);
    widener_.define(&phi, {load(made.base), load(made.guard), load(made.vector)});
  }
  forget_phis(block);
  widener_.set_mask(mask);
  for (Instruction& instruction : make_range(block.getFirstNonPHIIt(), std::prev(block.end()))) {
    widener_.emit(instruction);
  }
}

BasicBlock* VectorForm::earliest(const BitVector& waiting) const {
  return waiting.none() ? end_ : stops_[waiting.find_first()].test;
}

/// Leaves `lanes`, which may be none, waiting at `to`.
void VectorForm::send(const BasicBlock& from, const BasicBlock& to, Value* lanes) {
  const bool joins = plan_.waiting(&from).test(plan_.rank(&to));
  set_phis(from, to, joins ? lanes : nullptr);
  AllocaInst* there = stops_[plan_.rank(&to)].lanes;
  builder_.CreateStore(joins ? builder_.CreateOr(load(there), lanes) : lanes, there);
}

void VectorForm::retire(const BasicBlock& from, BasicBlock& exit, Value* lanes) {
  if (LanePlan::is_failure(exit)) widener_.emit_exit(from, exit, lanes);
}

/// All the block's remaining lanes go to `to`.
void VectorForm::go(const BasicBlock& from, BasicBlock& to, Value* lanes) {
  BitVector waiting = plan_.waiting(&from);
  if (plan_.is_exit(&to)) {
    retire(from, to, lanes);
    builder_.CreateBr(earliest(waiting));
    return;
  }
  send(from, to, lanes);
  const unsigned rank = plan_.rank(&to);
  waiting.set(rank);
  builder_.CreateBr(std::cmp_equal(waiting.find_first(), rank) ? stops_[rank].body
                                                               : earliest(waiting));
}

/// Goes on wherever all lanes want to, unless that is a failure. Otherwise the bet is lost.
void VectorForm::emit_bet(const BasicBlock& from, const BranchInst& branch, Value* mask) {
  MDBuilder weights(builder_.getContext());
  const bool fails = branches_to_failure(from);
  const auto go_if = [&](Value* condition, BasicBlock* there, bool last) {
    BasicBlock* other = widener_.new_block();
    builder_.CreateCondBr(condition, there, other,
                          fails || last ? weights.createLikelyBranchWeights() : nullptr);
    builder_.SetInsertPoint(other);
  };
  BasicBlock* sides[2] = {};
  for (const unsigned side : {0U, 1U}) {
    if (branch.isConditional() && !LanePlan::is_failure(*branch.getSuccessor(side)))
      sides[side] = widener_.new_block();
  }
  for (const unsigned side : {0U, 1U}) {
    if (sides[side] == nullptr) continue;
    if (Value* all = widener_.in_all_lanes(branch.getCondition(), side == 0))
      go_if(all, sides[side], side == 1);
  }
  if (branch.isConditional()) {
    Value* taken =
        builder_.CreateAnd(mask, widener_.to_bits(widener_.recompute(branch.getCondition())));
    if (sides[0] != nullptr) go_if(builder_.CreateICmpEQ(taken, mask), sides[0], false);
    if (sides[1] != nullptr) go_if(builder_.CreateIsNull(taken), sides[1], true);
  }
  crossings_[&from] = {builder_.GetInsertBlock(), mask};
  for (const unsigned side : {0U, 1U}) {
    if (sides[side] == nullptr) continue;
    builder_.SetInsertPoint(sides[side]);
    go(from, *branch.getSuccessor(side), mask);
  }
}

/// A bounds check, or an early return: mostly no lane leaves.
void VectorForm::emit_drop(const BasicBlock& from, const BranchInst& branch, Value* mask,
                           bool stays_if) {
  BasicBlock* exit = branch.getSuccessor(stays_if ? 1 : 0);
  Value* condition = branch.getCondition();
  Value* all_stay = widener_.in_all_lanes(condition, stays_if);
  const auto leaving = [&](Value* booleans) {
    Value* bits = widener_.to_bits(booleans);
    return builder_.CreateAnd(mask, stays_if ? builder_.CreateNot(bits) : bits);
  };
  Value* gone = all_stay == nullptr ? leaving(widener_.vector_of(condition)) : nullptr;
  const auto remaining = [&] {
    if (gone == nullptr) gone = leaving(widener_.recompute(condition));
    if (LanePlan::is_failure(*exit)) {
      widener_.choose(
          builder_.CreateIsNull(gone), [] { return nullptr; },
          [&] {
            retire(from, *exit, gone);
            return nullptr;
          });
    }
    return builder_.CreateXor(mask, gone);
  };
  const auto drop = [&] {
    Value* rest = widener_.share(branch, Widener::Path::rare, remaining);
    BasicBlock* some = widener_.new_block();
    builder_.CreateCondBr(builder_.CreateIsNull(rest), earliest(plan_.waiting(&from)), some);
    builder_.SetInsertPoint(some);
    return rest;
  };
  Value* rest = widener_.choose(
      all_stay != nullptr ? all_stay : builder_.CreateIsNull(gone), [&] { return mask; }, drop);
  widener_.set_mask(rest);
  go(from, *branch.getSuccessor(stays_if ? 0 : 1), rest);
}

void VectorForm::emit_split(const BasicBlock& from, const BranchInst& branch, Value* mask) {
  Value* condition = branch.getCondition();
  const auto* compare = dyn_cast<ICmpInst>(condition);
  // Comparing 64-bit lanes takes several vectors; the two ends mostly tell as much.
  const bool first = plan_.rank(branch.getSuccessor(0)) < plan_.rank(branch.getSuccessor(1));
  Value* alike = compare != nullptr && !compare->getOperand(0)->getType()->isIntegerTy(32)
                     ? widener_.in_all_lanes(condition, first)
                     : nullptr;
  Value* taken = alike == nullptr
                     ? widener_.to_bits(widener_.vector_of(condition))
                     : widener_.choose(
                           alike, [&] { return first ? builder_.CreateNot(none_) : none_; },
                           [&] { return widener_.to_bits(widener_.recompute(condition)); });
  BitVector waiting = plan_.waiting(&from);
  for (const unsigned side : {0U, 1U}) {
    send(from, *branch.getSuccessor(side),
         builder_.CreateAnd(mask, side == 0 ? taken : builder_.CreateNot(taken)));
    waiting.set(plan_.rank(branch.getSuccessor(side)));
  }
  builder_.CreateBr(earliest(waiting));
}

void VectorForm::emit_branch(BasicBlock& block, Value* mask) {
  const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
  if (branch == nullptr) {
    builder_.CreateBr(earliest(plan_.waiting(&block)));
  } else if (bets_ != nullptr && bets_->at(&block)) {
    emit_bet(block, *branch, mask);
  } else if (branch->isUnconditional() || branch->getSuccessor(0) == branch->getSuccessor(1)) {
    go(block, *branch->getSuccessor(0), mask);
  } else if (!plan_.diverges(&block)) {
    BasicBlock* sides[] = {widener_.new_block(), widener_.new_block()};
    builder_.CreateCondBr(widener_.base_of(branch->getCondition()), sides[0], sides[1],
                          branch->getMetadata(LLVMContext::MD_prof));
    for (const unsigned side : {0U, 1U}) {
      builder_.SetInsertPoint(sides[side]);
      go(block, *branch->getSuccessor(side), mask);
    }
  } else if (plan_.is_exit(branch->getSuccessor(0)) || plan_.is_exit(branch->getSuccessor(1))) {
    const bool second_fails = LanePlan::is_failure(*branch->getSuccessor(1));
    emit_drop(block, *branch, mask,
              !plan_.is_exit(branch->getSuccessor(0)) ||
                  (plan_.is_exit(branch->getSuccessor(1)) && second_fails));
  } else {
    emit_split(block, *branch, mask);
  }
}

void VectorForm::emit_block(BasicBlock& block, bool lands) {
  const Stop stop = stops_[plan_.rank(&block)];
  BasicBlock* skip = widener_.new_block();
  builder_.SetInsertPoint(stop.test);
  builder_.CreateCondBr(builder_.CreateIsNull(load(stop.lanes)), skip, stop.body);
  builder_.SetInsertPoint(skip);
  builder_.CreateStore(none_, stop.lanes);
  forget_phis(block);
  builder_.CreateBr(earliest(plan_.waiting(&block)));

  builder_.SetInsertPoint(stop.body);
  // LLVM cannot tell that the lanes of a branch's two sides add up to all of them again.
  const bool whole = plan_.rank(&block) < first_loss_ && plan_.waiting(&block).none();
  Value* mask = whole ? first_lanes() : load(stop.lanes);
  builder_.CreateStore(none_, stop.lanes);
  emit_instructions(block, mask);
  if (lands) {
    BasicBlock* before = builder_.GetInsertBlock();
    BasicBlock* landing = widener_.new_block();
    builder_.CreateBr(landing);
    builder_.SetInsertPoint(landing);
    PHINode* either = builder_.CreatePHI(mask->getType(), 2);
    either->addIncoming(mask, before);
    mask = either;
    widener_.set_mask(mask);
    crossings_[&block] = {landing, mask};
  }
  emit_branch(block, mask);
}

}  // namespace ingot::compiler
