#include "compiler/lookahead.hpp"

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>

#include "compiler/analysis/faults.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr unsigned most_stages = 3;
constexpr std::size_t most_writes = 32;
/// Of the loads that are started early only so that they overlap those of indices.
constexpr std::uint64_t most_early_bytes = 128;

/// The order in which the operand on `side` stands to the other one when the check passes.
CmpInst::Predicate order_of(const Check& check, unsigned side) {
  const auto& test = cast<ICmpInst>(*check.branch->getCondition());
  const auto order = check.passes == 0 ? test.getPredicate() : test.getInversePredicate();
  return side == 0 ? order : CmpInst::getSwappedPredicate(order);
}

Value* operand_of(const Check& check, unsigned side) {
  return cast<ICmpInst>(check.branch->getCondition())->getOperand(side);
}

/// Whether this is what a load gives, perhaps widened, and would give again.
bool is_constant_load(const Value* value) {
  if (isa<SExtInst, ZExtInst>(value)) value = cast<CastInst>(value)->getOperand(0);
  return isa<LoadInst>(value) && cast<LoadInst>(value)->hasMetadata(LLVMContext::MD_invariant_load);
}

bool is_below(CmpInst::Predicate order) { return ICmpInst::isLT(order) || ICmpInst::isLE(order); }

}  // namespace

Offsets::Offsets(Function& function, ArrayRef<Check> checks) {
  Evolution evolution(function);
  ScalarEvolution& scalars = evolution.scalars;
  std::map<std::tuple<CmpInst::Predicate, const SCEV*, const SCEV*>, std::size_t> families;
  for (const Check& check : checks) {
    const auto* test = dyn_cast<ICmpInst>(check.branch->getCondition());
    const Type* type = test == nullptr ? nullptr : test->getOperand(0)->getType();
    if (test == nullptr || test->isEquality() || (!type->isIntegerTy(32) && !type->isIntegerTy(64)))
      continue;
    unsigned side = is_below(order_of(check, 0)) ? 0 : 1;
    if (const Loop* loop = evolution.loops.getLoopFor(check.branch->getParent());
        loop != nullptr && loop->isLoopInvariant(test->getOperand(side)) &&
        !loop->isLoopInvariant(test->getOperand(1 - side))) {
      side = 1 - side;
    }
    const CmpInst::Predicate order = order_of(check, side);
    const SCEV* value = scalars.getSCEV(test->getOperand(side));
    const SCEV* limit = scalars.getSCEV(test->getOperand(1 - side));
    const bool is_index = order == CmpInst::ICMP_ULT && scalars.isKnownNonNegative(limit);
    const bool may_wrap = type->isIntegerTy(32) || isa<SCEVCastExpr>(value);
    const bool narrow = is_index && scalars.getUnsignedRangeMax(limit).isIntN(31) &&
                        (scalars.getUnsignedRangeMax(value).isIntN(32) ||
                         scalars.getSignedRange(value).getMinSignedBits() <= 32);
    if (narrow) {
      Type* word = Type::getInt32Ty(function.getContext());
      value = scalars.getTruncateOrNoop(value, word);
      limit = scalars.getTruncateOrNoop(limit, word);
    }
    const auto [rest, offset] = split_constant(scalars, value);
    const std::size_t family =
        families.try_emplace({order, rest, limit}, families.size()).first->second;
    entries_[check.branch] = {family, offset, side, narrow, is_index, may_wrap};
  }
}

const Offsets::Entry* Offsets::find(const Check& check) const {
  const auto entry = entries_.find(check.branch);
  return entry == entries_.end() || !isa<ICmpInst>(check.branch->getCondition()) ? nullptr
                                                                                 : &entry->second;
}

unsigned Lookahead::stage_of(const Value* value) const { return stages_.lookup(value); }

/// Whether the blocks so far leave its value alone.
bool Lookahead::is_steady(const LoadInst& load) const {
  if (writes_.size() > most_writes) return load.hasMetadata(LLVMContext::MD_invariant_load);
  return none_of(writes_, [&](const Instruction* write) { return may_change(*write, load); });
}

unsigned Lookahead::earliest(const Instruction& instruction, const Path* path) const {
  unsigned stage = 0;
  for (const Value* operand : instruction.operand_values())
    stage = std::max(stage, stage_of(operand));
  if (stage == never) return never;
  const auto* load = dyn_cast<LoadInst>(&instruction);
  if (load != nullptr && !isa<Argument>(load->getPointerOperand()->stripInBoundsOffsets())) {
    if (!load->hasMetadata(checked_metadata)) stage = std::max(stage, last_stage_);
    return load->isSimple() && path == nullptr && stage + 1 < most_stages && is_steady(*load)
               ? stage + 1
               : never;
  }
  return !isa<PHINode>(instruction) && isSafeToSpeculativelyExecute(&instruction) ? stage : never;
}

const Lookahead::Path* Lookahead::arrive(BasicBlock& block) {
  const SmallVector<Way, 2> ways = arrivals_.lookup(&block);
  open_ways_ -= ways.size();
  if (any_of(predecessors(&block),
             [&](const BasicBlock* from) { return from == &block || !seen_.contains(from); })) {
    return &paths_.emplace_back(Path{{}, never});
  }
  if (open_ways_ == 0) return nullptr;
  if (ways.size() == 1 && ways.front().branch == nullptr) return ways.front().from;
  unsigned stage = 0;
  for (const Way& way : ways) {
    if (way.from != nullptr) stage = std::max(stage, way.from->stage);
    if (way.branch != nullptr) stage = std::max(stage, stage_of(way.branch->getCondition()));
  }
  return &paths_.emplace_back(Path{ways, stage});
}

bool Lookahead::take(const Check& check, const Path* path, bool way_out) {
  const unsigned own = stage_of(check.branch->getCondition());
  const bool guessed = bold_ && path != nullptr && (way_out || path->stage > own);
  if (guessed) path = nullptr;
  const unsigned stage = std::max(own, path == nullptr ? 0 : path->stage);
  if (stage == never || (way_out && stage > 0)) return false;
  checks_.push_back(check);
  tail_.clear();
  exact_ &= !guessed;
  const Offsets::Entry* entry = offsets_.find(check);
  plain_ &= stage == 0 || (path == nullptr && entry != nullptr && entry->is_index &&
                           stage_of(operand_of(check, 1 - entry->side)) == 0 &&
                           is_constant_load(operand_of(check, entry->side)));
  if (entry != nullptr) {
    const auto [known, fresh] = families_.try_emplace({path, entry->family}, terms_.size());
    if (!fresh) {
      Term& term = terms_[known->second];
      const std::int64_t offset = entry->offset - offsets_.find(term.checks.front())->offset;
      term.checks.push_back(check);
      term.least = std::min(term.least, offset);
      term.most = std::max(term.most, offset);
      exact_ &= entry->is_index;
      return true;
    }
  }
  terms_.push_back({{check}, path, stage, guessed, way_out});
  last_stage_ = std::max(last_stage_, stage);
  return true;
}

bool Lookahead::add(BasicBlock& block, std::optional<Check> check) {
  return visit(block, check, false);
}

void Lookahead::add_way_out(const Check& stays) { visit(*stays.branch->getParent(), stays, true); }

bool Lookahead::visit(BasicBlock& block, std::optional<Check> check, bool way_out) {
  const bool first = seen_.empty();
  seen_.insert(&block);
  if (!first && !arrivals_.contains(&block)) return true;  // Only a removed check leads here.
  const Path* path = first ? nullptr : arrive(block);
  tail_.push_back(&block);
  for (Instruction& instruction : make_range(first ? block.end() : block.begin(), block.end())) {
    const unsigned stage = stages_[&instruction] = earliest(instruction, path);
    if (isa<LoadInst>(instruction) && stage != 0 && stage != never)
      loads_.push_back(cast<LoadInst>(&instruction));
    if (instruction.mayWriteToMemory() && !isa<AssumeInst>(instruction))
      writes_.push_back(&instruction);
  }

  const bool taken = check && take(*check, path, way_out);
  const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
  if (branch == nullptr && !succ_empty(&block)) path = &paths_.emplace_back(Path{{}, never});
  if (taken || (branch != nullptr && branch->isUnconditional())) branch = nullptr;
  if (succ_empty(&block)) ++open_ways_;
  for (const auto [i, next] : enumerate(successors(&block))) {
    if (taken && i != check->passes) continue;
    arrivals_[next].push_back({path, branch, static_cast<unsigned>(i)});
    ++open_ways_;
  }
  return taken || !check;
}

/// Writes one stage's test.
class Lookahead::Stage {
 public:
  Stage(Lookahead& plan, unsigned number, Instruction& at)
      : plan_(plan),
        number_(number),
        builder_(at.getContext(), InstSimplifyFolder(at.getDataLayout())) {
    builder_.SetInsertPoint(&at);
  }

  /// In the order of the checks, since a later one may mean nothing unless the earlier ones pass.
  Value* test(bool ways_out) {
    Value* all = builder_.getTrue();
    for (const Term& term : plan_.terms_) {
      if (term.stage < number_ || term.way_out != ways_out) continue;
      conditional_ = term.guessed || term.path != nullptr;
      Value* passes = term.checks.size() == 1
                          ? truth(*term.checks.front().branch, term.checks.front().passes)
                          : compare_ends(term);
      if (term.guessed || ways_out) passes = builder_.CreateFreeze(passes);
      all = builder_.CreateLogicalAnd(
          all, builder_.CreateSelect(reached(term.path), passes, builder_.getTrue()));
    }
    conditional_ = false;
    return all;
  }

  /// Moves `value` here. If it needs a later stage, gives what it would be if the loads gave a
  /// constant. A plain index of 0 fails only if any would; 1 also suits indices counted from 1.
  Value* ahead(Value* value) {
    const auto stage = plan_.stages_.find(value);
    if (stage == plan_.stages_.end()) return value;
    auto* instruction = cast<Instruction>(value);
    if (stage->second <= number_) {
      plan_.stages_.erase(stage);
      for (Value* operand : instruction->operand_values()) ahead(operand);
      instruction->moveBefore(builder_.GetInsertPoint());
      if (isa<LoadInst>(instruction)) return instruction;
      instruction->dropUBImplyingAttrsAndMetadata();
      if (conditional_) instruction->dropPoisonGeneratingFlags();
      return instruction;
    }
    if (isa<LoadInst>(instruction)) {
      Type* type = value->getType();
      return !plan_.plain_ && type->isIntOrIntVectorTy() ? ConstantInt::get(type, 1)
                                                         : Constant::getNullValue(type);
    }
    if (Value* known = supposed_.lookup(value)) return known;
    Instruction* copy = instruction->clone();
    copy->dropPoisonGeneratingAnnotations();
    copy->dropUBImplyingAttrsAndMetadata();
    for (Use& operand : copy->operands()) operand.set(ahead(operand));
    return supposed_[value] = builder_.Insert(copy);
  }

  /// Moves here the other loads that can be made by now, as far as they fit in `room` bytes.
  SmallVector<Value*> start_loads(std::uint64_t& room) {
    SmallVector<Value*> started;
    for (LoadInst* load : plan_.loads_) {
      const std::uint64_t bytes = load->getDataLayout().getTypeStoreSize(load->getType());
      if (number_ == 0 || plan_.stage_of(load) != number_ || bytes > room) continue;
      room -= bytes;
      started.push_back(ahead(load));
    }
    return started;
  }

  /// Indices that have passed together do not wrap round, so their addresses differ by constants.
  void widen(const Term& term) {
    const Offsets::Entry* first = plan_.offsets_.find(term.checks.front());
    if (term.checks.size() == 1 || term.path != nullptr || !first->narrow) return;
    Value* base = builder_.CreateSExt(ahead(operand_of(term.checks.front(), first->side)),
                                      builder_.getInt64Ty());
    for (const Check& check : term.checks) {
      const Offsets::Entry& entry = *plan_.offsets_.find(check);
      Value* index = operand_of(check, entry.side);
      if (!entry.may_wrap || !isa<Instruction>(index) || index == base) continue;
      SmallVector<Value*> forms{index};
      copy_if(index->users(), std::back_inserter(forms), IsaPred<SExtInst, ZExtInst>);
      for (Value* form : forms) {
        const bool after_tests = plan_.stages_.contains(form) || plan_.stages_.contains(index);
        if (!form->getType()->isIntegerTy(64) || !after_tests) continue;
        form->replaceAllUsesWith(
            builder_.CreateNSWAdd(base, builder_.getInt64(entry.offset - first->offset)));
      }
    }
  }

 private:
  Value* truth(const BranchInst& branch, unsigned successor) {
    Value* condition = ahead(branch.getCondition());
    return successor == 0 ? condition : builder_.CreateNot(condition);
  }

  Value* reached(const Path* path) {
    if (path == nullptr) return builder_.getTrue();
    if (Value* known = reached_.lookup(path)) return known;
    Value* any = builder_.getFalse();
    for (const Way& way : path->ways) {
      Value* taken = reached(way.from);
      if (way.branch != nullptr)
        taken = builder_.CreateLogicalAnd(taken, truth(*way.branch, way.successor));
      any = builder_.CreateLogicalOr(any, taken);
    }
    return reached_[path] = any;
  }

  Value* operand(const Term& term, bool moving) {
    const Offsets::Entry& entry = *plan_.offsets_.find(term.checks.front());
    Value* value = ahead(operand_of(term.checks.front(), moving ? entry.side : 1 - entry.side));
    return entry.narrow ? builder_.CreateTrunc(value, builder_.getInt32Ty()) : value;
  }

  /// Compares the end that lies furthest from the limit, and leaves room for the others.
  Value* compare_ends(const Term& term) {
    const CmpInst::Predicate order =
        order_of(term.checks.front(), plan_.offsets_.find(term.checks.front())->side);
    const bool below = is_below(order);
    Value* first = operand(term, true);
    Value* limit = operand(term, false);
    Type* type = first->getType();
    Value* end =
        builder_.CreateAdd(first, ConstantInt::getSigned(type, below ? term.least : term.most));
    if (term.least == term.most) return builder_.CreateICmp(order, end, limit);
    const std::int64_t room = term.most - term.least - (CmpInst::isStrictPredicate(order) ? 0 : 1);
    Intrinsic::ID move = below ? Intrinsic::usub_sat : Intrinsic::uadd_sat;
    if (CmpInst::isSigned(order)) move = below ? Intrinsic::ssub_sat : Intrinsic::sadd_sat;
    return builder_.CreateICmp(
        CmpInst::getStrictPredicate(order), end,
        builder_.CreateBinaryIntrinsic(move, limit, ConstantInt::get(type, room)));
  }

  Lookahead& plan_;
  unsigned number_;
  bool conditional_ = false;
  IRBuilder<InstSimplifyFolder> builder_;
  DenseMap<const Value*, Value*> supposed_;
  DenseMap<const Path*, Value*> reached_;
};

void Lookahead::emit(Instruction& at, BasicBlock& otherwise) {
  for (const BasicBlock* block : tail_) {
    for (const Instruction& instruction : *block) stages_.erase(&instruction);
  }
  const auto require = [&](Value* passes, ArrayRef<Value*> started = {}) {
    BasicBlock* tested = at.getParent();
    BasicBlock* next = tested->splitBasicBlock(&at);
    BasicBlock* away = &otherwise;
    // LLVM would move a load back behind the test, unless both sides use it.
    if (!started.empty()) {
      IRBuilder<> builder(BasicBlock::Create(at.getContext(), "", at.getFunction()));
      for (Value* load : started) builder.CreateIntrinsic(Intrinsic::fake_use, {}, load);
      away = builder.CreateBr(&otherwise)->getParent();
    }
    tested->getTerminator()->eraseFromParent();
    IRBuilder<>(tested).CreateCondBr(passes, next, away,
                                     MDBuilder(at.getContext()).createLikelyBranchWeights());
  };
  if (any_of(terms_, [](const Term& term) { return term.way_out; }))
    require(Stage(*this, 0, at).test(true));
  std::uint64_t room = most_early_bytes;
  for (unsigned number = 0; number <= last_stage_; ++number) {
    Stage stage(*this, number, at);
    Value* passes = stage.test(false);
    const SmallVector<Value*> started = stage.start_loads(room);
    for (const Term& term : terms_) {
      if (term.stage == number) stage.widen(term);
    }
    require(passes, started);
  }
  Stage(*this, last_stage_ + 1, at).start_loads(room);
  for (const Check& check : checks_) check.remove();
}

}  // namespace ingot::compiler
