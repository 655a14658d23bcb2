// Finds the loops that may wait for another thread: those whose exit depends on an atomic or
// volatile read. Each time round, such a loop lets the group's other threads run, and retires the
// thread if the launch has failed, since the thread it waits for may be the one that failed.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Whether `value` is what `exchange` found last time round, or a fresh read of the same memory.
bool was_observed(const Value* value, const AtomicCmpXchgInst& exchange, const Loop& loop,
                  int depth = 0) {
  const auto* instruction = dyn_cast<Instruction>(value);
  if (instruction == nullptr || !loop.contains(instruction) || depth > 6) return false;
  if (instruction == &exchange) return true;
  if (const auto* load = dyn_cast<LoadInst>(instruction)) {
    return load->getPointerOperand() == exchange.getPointerOperand();
  }
  return isa<PHINode, SelectInst, CastInst, ExtractValueInst>(instruction) &&
         any_of(instruction->operands(), [&](const Use& operand) {
           return was_observed(operand, exchange, loop, depth + 1);
         });
}

/// A compare-exchange that retries with the value that it saw fails only when another succeeded.
bool is_retry(const Instruction& instruction, const Loop& loop) {
  const auto* exchange = dyn_cast<AtomicCmpXchgInst>(&instruction);
  return exchange != nullptr && was_observed(exchange->getCompareOperand(), *exchange, loop);
}

/// The instructions of a loop that depend on what other threads do.
class Dependents {
 public:
  Dependents(const Loop& loop, const LoopInfo& loops) : loop_(loop), loops_(loops) {
    for (const BasicBlock* block : loop.blocks()) {
      for (const Instruction& instruction : *block) {
        if ((instruction.isAtomic() || instruction.isVolatile()) && !instruction.use_empty() &&
            !is_retry(instruction, *loops.getLoopFor(block))) {
          add(instruction);
        }
      }
    }
    while (!pending_.empty()) follow(*pending_.pop_back_val());
  }

  [[nodiscard]] bool decide_an_exit() const {
    SmallVector<BasicBlock*> exiting;
    loop_.getExitingBlocks(exiting);
    return any_of(exiting, [&](const BasicBlock* block) {
      return found_.contains(block->getTerminator()) && !is_a_check(*block);
    });
  }

 private:
  /// A check fails or goes on one way. Clang's switch out of a scope, whose default is unreachable
  /// too, goes on in several.
  static bool is_a_check(const BasicBlock& block) {
    const auto goes_on = [](const BasicBlock* next) {
      return !isa<UnreachableInst>(next->getTerminator());
    };
    return succ_size(&block) > 1 && count_if(successors(&block), goes_on) <= 1;
  }

  void add(const Instruction& instruction) {
    if (loop_.contains(&instruction) && found_.insert(&instruction).second) {
      pending_.push_back(&instruction);
    }
  }

  void add_all(function_ref<bool(const Instruction&)> matches) {
    for (const BasicBlock* block : loop_.blocks()) {
      for (const Instruction& instruction : *block) {
        if (matches(instruction)) add(instruction);
      }
    }
  }

  void follow(const Instruction& instruction) {
    for (const User* user : instruction.users()) add(*cast<Instruction>(user));
    const bool chooses = instruction.isTerminator() && !is_a_check(*instruction.getParent());
    if (chooses && !std::exchange(followed_control_, true)) {
      add_all([&](const Instruction& other) {
        return isa<StoreInst>(other) ||
               (isa<PHINode>(other) && !loops_.isLoopHeader(other.getParent()));
      });
    }
    if (isa<StoreInst>(instruction) && !std::exchange(followed_memory_, true)) {
      add_all([](const Instruction& other) {
        const auto* load = dyn_cast<LoadInst>(&other);
        return load != nullptr && !isa<Argument>(load->getPointerOperand()->stripInBoundsOffsets());
      });
    }
  }

  const Loop& loop_;
  const LoopInfo& loops_;
  SmallPtrSet<const Instruction*, 32> found_;
  SmallVector<const Instruction*> pending_;
  bool followed_control_ = false;
  bool followed_memory_ = false;
};

}  // namespace

void poll_in_spin_loops(Function& entry) {
  const DominatorTree dominators(entry);
  const LoopInfo loops(dominators);
  SmallVector<std::pair<BasicBlock*, BasicBlock*>> back_edges;
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    if (!Dependents(*loop, loops).decide_an_exit()) continue;
    SmallVector<BasicBlock*> latches;
    loop->getLoopLatches(latches);
    for (BasicBlock* latch : latches) back_edges.emplace_back(latch, loop->getHeader());
  }
  for (const auto& [latch, header] : back_edges) {
    Instruction* again = SplitEdge(latch, header)->getTerminator();
    IRBuilder<> builder(again);
    emit_call(builder, primitive::yield, builder.getVoidTy());
    Value* failed = emit_call(builder, "ingot_launch_failed", builder.getInt1Ty());
    Instruction* retire = SplitBlockAndInsertIfThen(failed, again, true);
    ReplaceInstWithInst(retire, ReturnInst::Create(entry.getContext()));
  }
  describe_primitives(*entry.getParent());
}

}  // namespace ingot::compiler
