// The check of an index that a loop loads, as in `x[column[k]]`, cannot leave the loop, and each
// trip would wait for its own loads in turn. So another loop goes in front, which makes several
// trips at a time, tests all their checks together and starts their loads early. That the trips are
// all to be made is tested as one more check, so they need not be counted. A loop with no check
// left gains in the same way.
//
// Once the test does not pass, the next loop takes over. The last is the loop as it was, which
// makes the trips that are left, or fails.

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/ir.hpp"
#include "compiler/lookahead.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// The most instructions that all the loops in front may have.
constexpr std::size_t most_instructions = 4000;
/// Of 32 bits each. A thread that needs more leaves room for few others, or spills.
constexpr std::size_t most_registers = 112;

bool is_argument(const Value* value) {
  const auto* load = dyn_cast<LoadInst>(value);
  return load != nullptr && isa<Argument>(load->getPointerOperand()->stripInBoundsOffsets());
}

/// Arguments are read where they lie, and conditions have registers of their own.
std::size_t registers_for(const Instruction& value) {
  if (is_argument(&value) || value.getType()->isIntegerTy(1) || !value.getType()->isSized())
    return 0;
  return divideCeil(value.getDataLayout().getTypeStoreSize(value.getType()), 4);
}

/// The most registers that are in use at the start of any of the loops. Each loop is judged by
/// that, since what it needs beyond its trips is mostly computed early and kept throughout.
std::size_t registers_held(Function& function, ArrayRef<Loop*> loops) {
  const auto headers = map_to_vector(loops, [](const Loop* loop) { return loop->getHeader(); });
  DenseMap<const BasicBlock*, std::size_t> held;
  for (const BasicBlock* header : headers) {
    std::size_t& count = held[header];
    for (const PHINode& phi : header->phis()) count += registers_for(phi);
  }
  for (const auto& [value, blocks] : live_into(function, headers)) {
    for (const BasicBlock* header : blocks) held[header] += registers_for(*value);
  }
  return *max_element(make_second_range(held));
}

/// Whether it moves by an amount that is only known at run time.
bool is_strided(Value* address, const Loop& loop, ScalarEvolution& scalars) {
  return SCEVExprContains(scalars.getSCEV(address), [&](const SCEV* part) {
    const auto* counter = dyn_cast<SCEVAddRecExpr>(part);
    return counter != nullptr && counter->getLoop() == &loop &&
           !isa<SCEVConstant>(counter->getOperand(1));
  });
}

/// How many trips there are registers for: a power of two, or 0. A trip needs some for what it
/// loads, and for each address that is not a constant away from that of the trip before.
unsigned room_for_trips(const Loop& loop, ScalarEvolution& scalars, std::size_t held) {
  std::size_t needed = 0;
  for (BasicBlock* block : loop.blocks()) {
    for (Instruction& step : *block) {
      Value* address = getLoadStorePointerOperand(&step);
      if (address == nullptr) continue;
      needed += registers_for(step) + (is_strided(address, loop, scalars) ? 2 : 0);
    }
  }
  // About two thirds of those are in use at once.
  const std::size_t room = (most_registers - std::min(held, most_registers)) * 3 / 2;
  return bit_floor(room / std::max<std::size_t>(needed, 1));
}

/// To look ahead for any other way out of a loop would be to do the work of trips that are not
/// made.
bool tests_a_counter(const Value* condition, const Loop& loop, ScalarEvolution& scalars) {
  const auto* test = dyn_cast<ICmpInst>(condition);
  return test != nullptr && all_of(test->operands(), [&](Value* operand) {
           return scalars.getLoopDisposition(scalars.getSCEV(operand), &loop) !=
                  ScalarEvolution::LoopVariant;
         });
}

/// Whether the address comes from the argument block and from counters alone.
bool is_shared_by_threads(LoadInst& load, ScalarEvolution& scalars) {
  return !SCEVExprContains(scalars.getSCEV(load.getPointerOperand()), [](const SCEV* part) {
    const auto* unknown = dyn_cast<SCEVUnknown>(part);
    return unknown != nullptr && !is_argument(unknown->getValue());
  });
}

bool is_candidate(const Loop& loop, ScalarEvolution& scalars) {
  const TransformationMode wish = hasUnrollTransformation(&loop);
  if (!loop.isInnermost() || size_of(loop) > 160 || (wish & TM_Disable) != 0 ||
      !all_of(loop.blocks(), [](const BasicBlock* block) { return may_be_copied(*block); })) {
    return false;
  }
  if (any_of(loop.blocks(), [](BasicBlock* block) { return check_at(*block).has_value(); }))
    return true;
  // LLVM unrolls a plain loop with fewer instructions, which is all that counts if no load is slow.
  const auto* end = dyn_cast<BranchInst>(loop.getHeader()->getTerminator());
  const bool plain =
      loop.getNumBlocks() == 1 && size_of(loop) <= 64 && end != nullptr && end->isConditional() &&
      tests_a_counter(end->getCondition(), loop, scalars) &&
      all_of(*loop.getHeader(), [&](Instruction& step) {
        return !isa<LoadInst>(step) || is_shared_by_threads(cast<LoadInst>(step), scalars);
      });
  return wish == TM_Unspecified && !plain;
}

/// Whether each trip reads what the next thread read on the trip before, as a filter does.
bool slides(LoadInst& load, ScalarEvolution& scalars) {
  const auto* address = dyn_cast<SCEVAddRecExpr>(scalars.getSCEV(load.getPointerOperand()));
  if (address == nullptr) return false;
  const SCEV* start = address;
  while (isa<SCEVAddRecExpr>(start)) start = start->operands().front();
  return isa<SCEVAddExpr>(start) && any_of(start->operands(), [&](const SCEV* term) {
           if (!isa<SCEVMulExpr>(term) || term->operands().size() != 2 ||
               term->operands().front() != address->getOperand(1)) {
             return false;
           }
           return SCEVExprContains(term, [](const SCEV* part) {
             const auto* value = dyn_cast<SCEVUnknown>(part);
             return value != nullptr &&
                    is_contained({Role::range, Role::geometry}, role_of(*value->getValue()));
           });
         });
}

/// Whether a trip may read what the one before has written, so that it has to wait for it.
bool is_recurrence(ArrayRef<Instruction*> body) {
  return any_of(body, [&](const Instruction* load) {
    return isa<LoadInst>(load) && any_of(body, [&](const Instruction* store) {
             return isa<StoreInst>(store) && may_change(*store, *cast<LoadInst>(load));
           });
  });
}

/// How many trips each of the loops in front makes at a time. A thread that walks along memory of
/// its own uses more of each cache line if it takes many. But loads that slide would all miss
/// together, and in a recurrence more trips only take more registers.
SmallVector<unsigned, 2> trips_for(const Loop& loop, ScalarEvolution& scalars) {
  SmallVector<Instruction*> body;
  for (BasicBlock* block : loop.blocks()) append_range(body, make_pointer_range(*block));
  const std::size_t size =
      size_of(loop) + (8 * count_if(body, [](const Instruction* step) {
                         const auto* call = dyn_cast<IntrinsicInst>(step);
                         return step->getOpcode() == Instruction::FDiv ||
                                (call != nullptr && call->getIntrinsicID() == Intrinsic::sqrt);
                       }));
  if (is_recurrence(body)) return {size > 32 ? 2U : 4U};
  const bool sliding = any_of(body, [&](Instruction* step) {
    return isa<LoadInst>(step) && slides(*cast<LoadInst>(step), scalars);
  });
  if (size > 64 || sliding) return {4};
  if (size > 32) return {8, 2};
  return {16, 4};
}

/// The block that leaves the loop by a counter, if `block` does. Where LLVM has joined that test
/// with another, it becomes a branch of its own again.
BasicBlock* counted_exit(BasicBlock& block, Loop& loop, Evolution& evolution) {
  using namespace PatternMatch;
  auto* branch = dyn_cast<BranchInst>(block.getTerminator());
  if (branch == nullptr || branch->isUnconditional()) return nullptr;
  const auto counts = [&](const Value* x) { return tests_a_counter(x, loop, evolution.scalars); };
  if (counts(branch->getCondition())) return &block;
  const bool stays = loop.contains(branch->getSuccessor(0));
  Value* first = nullptr;
  Value* second = nullptr;
  if (!(stays ? match(branch->getCondition(), m_LogicalAnd(m_Value(first), m_Value(second)))
              : match(branch->getCondition(), m_LogicalOr(m_Value(first), m_Value(second)))) ||
      counts(first) == counts(second)) {
    return nullptr;
  }
  BasicBlock* exit = branch->getSuccessor(stays ? 1 : 0);
  BasicBlock* rest = SplitBlock(&block, branch, &evolution.dominators, &evolution.loops);
  block.getTerminator()->eraseFromParent();
  IRBuilder<>(&block).CreateCondBr(first, stays ? rest : exit, stays ? exit : rest);
  evolution.dominators.insertEdge(&block, exit);
  for (PHINode& phi : exit->phis()) phi.addIncoming(phi.getIncomingValueForBlock(rest), &block);
  branch->setCondition(second);
  return counts(first) ? &block : rest;
}

using Blocks = SmallPtrSet<const BasicBlock*, 16>;

class Unrolled {
 public:
  /// `tested` has the blocks whose branches may be tested ahead.
  Unrolled(Loop& loop, const LoopInfo& loops, const Blocks& tested, unsigned trips) {
    LoopBlocksRPO order(&loop);
    order.perform(&loops);
    original_.assign(order.begin(), order.end());
    BasicBlock* header = loop.getHeader();
    BasicBlock* latch = loop.getLoopLatch();
    BasicBlock* before = loop.getLoopPreheader();
    head_ = before->splitBasicBlock(before->getTerminator());
    rest_ = head_->splitBasicBlock(head_->getTerminator());

    SmallVector<PHINode*> carried;
    for (PHINode& phi : header->phis()) {
      carried.push_back(IRBuilder<>(head_->getTerminator()).CreatePHI(phi.getType(), 2));
      carried.back()->addIncoming(phi.getIncomingValueForBlock(rest_), before);
      phi.setIncomingValueForBlock(rest_, carried.back());
    }
    SmallVector<Value*> values(carried.begin(), carried.end());
    BasicBlock* from = head_;
    BasicBlock* onward = rest_;
    for (unsigned trip = 0; trip < trips; ++trip) {
      ValueToValueMapTy copies;
      append_range(blocks_, copy_blocks(original_, copies));
      for (const BasicBlock* block : original_) {
        if (!tested.contains(block) || (block == latch && trip + 1 == trips && !check_at(*latch)))
          continue;
        auto* branch = cast<BranchInst>(copies[block->getTerminator()]);
        const bool stays = loop.contains(block->getTerminator()->getSuccessor(0));
        ways_out_[branch->getParent()] = {branch, stays ? 0U : 1U};
      }
      for (const auto [phi, value] : zip(header->phis(), values))
        replace(*cast<PHINode>(copies[&phi]), value);
      for (auto [phi, value] : zip(header->phis(), values)) {
        value = phi.getIncomingValueForBlock(latch);
        if (Value* copy = copies.lookup(value)) value = copy;
      }
      from->getTerminator()->replaceSuccessorWith(onward, cast<BasicBlock>(copies[header]));
      onward = cast<BasicBlock>(copies[header]);
      from = cast<BasicBlock>(copies[latch]);
      from->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
    }
    latch_ = from;
    latch_->getTerminator()->replaceSuccessorWith(onward, head_);
    for (const auto [phi, value] : zip(carried, values)) phi->addIncoming(value, latch_);
    // Until there is a test, so that the analyses find both loops. From a constant they would
    // conclude that the first makes no trip, and so that nothing in it wraps round.
    head_->getTerminator()->eraseFromParent();
    IRBuilder<> builder(head_);
    builder.CreateCondBr(builder.CreateFreeze(PoisonValue::get(builder.getInt1Ty())),
                         blocks_.front(), rest_);
  }

  void list(SmallVectorImpl<Check>& checks) const {
    for (BasicBlock* block : blocks_) {
      if (ways_out_.contains(block)) checks.push_back(ways_out_.at(block));
    }
  }

  /// Returns false, and leaves the first loop unreachable, if a check cannot be tested ahead.
  bool finish(const Offsets& offsets) {
    auto* undecided = cast<Instruction>(cast<BranchInst>(head_->getTerminator())->getCondition());
    head_->getTerminator()->eraseFromParent();
    undecided->eraseFromParent();
    IRBuilder<>(head_).CreateBr(blocks_.front());
    Lookahead lookahead(offsets, true);
    lookahead.add(*head_, std::nullopt);
    const bool all_ahead = all_of(blocks_, [&](BasicBlock* block) {
      const std::optional<Check> check = check_at(*block);
      if (check || !ways_out_.contains(block)) return lookahead.add(*block, check);
      lookahead.add_way_out(ways_out_.at(block));
      return true;
    });
    if (!all_ahead || lookahead.checks() == 0) {
      head_->getTerminator()->setSuccessor(0, rest_);
      return false;
    }
    lookahead.emit(*head_->getTerminator(), *rest_);
    keep_checks(original_);
    keep_rolled(*latch_);
    return true;
  }

 private:
  SmallVector<BasicBlock*> original_;
  SmallVector<BasicBlock*> blocks_;
  BasicBlock* head_;
  BasicBlock* latch_;
  BasicBlock* rest_;
  /// The branches that leave the first loop, but for the last.
  DenseMap<const BasicBlock*, Check> ways_out_;
};

std::deque<Unrolled> copy_loops(Function& function) {
  Evolution evolution(function);
  Blocks tested;
  SmallVector<std::pair<Loop*, unsigned>> wanted;
  std::size_t size = 0;
  const SmallVector<Loop*, 4> loops = evolution.loops.getLoopsInPreorder();
  if (loops.empty()) return {};
  const std::size_t held = registers_held(function, loops);
  for (Loop* loop : loops) {
    if (!is_candidate(*loop, evolution.scalars)) continue;
    const unsigned room = room_for_trips(*loop, evolution.scalars, held);
    if (room < 2) continue;
    evolution.normalise(*loop);
    if (!loop->isLoopSimplifyForm() || !isa<BranchInst>(loop->getLoopLatch()->getTerminator()))
      continue;
    SmallVector<BasicBlock*> exiting;
    loop->getExitingBlocks(exiting);
    for (BasicBlock* block : exiting)
      tested.insert(check_at(*block) ? block : counted_exit(*block, *loop, evolution));
    SmallVector<unsigned, 2> counts = trips_for(*loop, evolution.scalars);
    if (counts.front() > room) {
      counts = {room};
      if (room >= 8) counts.push_back(room / 4);
    }
    for (const unsigned trips : counts) {
      wanted.emplace_back(loop, trips);
      size += trips * size_of(*loop);
    }
  }
  const std::size_t excess = PowerOf2Ceil(divideCeil(size, most_instructions));
  std::deque<Unrolled> unrolled;
  for (const auto& [loop, trips] : wanted) {
    if (trips / excess > 1) unrolled.emplace_back(*loop, evolution.loops, tested, trips / excess);
  }
  return unrolled;
}

}  // namespace

std::size_t unroll_checked_loops(Function& function) {
  std::deque<Unrolled> unrolled = copy_loops(function);
  if (unrolled.empty()) return 0;
  SmallVector<Check> checks;
  for (const Unrolled& loop : unrolled) loop.list(checks);
  const Offsets offsets(function, checks);
  const std::size_t count =
      count_if(unrolled, [&](Unrolled& loop) { return loop.finish(offsets); });
  drop_removed_checks(function);
  return count;
}

}  // namespace ingot::compiler
