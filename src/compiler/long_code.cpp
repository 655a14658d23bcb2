#include "compiler/long_code.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr std::size_t most_loops = 64;
constexpr std::size_t most_loops_to_hoist_from = 192;
constexpr std::size_t most_exits = 128;
constexpr std::size_t most_blocks = 600;
constexpr std::size_t most_instructions = 12'000;
constexpr std::size_t most_multiples = 128;
constexpr std::size_t most_conditions = 64;
constexpr std::ptrdiff_t most_constant_loads = 400;

bool is_long(const Loop& loop) {
  std::size_t instructions = 0;
  for (const BasicBlock* block : loop.blocks()) instructions += block->size();
  return loop.getNumBlocks() > most_blocks || instructions > most_instructions;
}

bool has_many_exits(const Loop& loop) {
  SmallVector<BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  return exiting.size() > most_exits;
}

bool has_many_exits(const Function& function) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it only reads.
  const DominatorTree dominators(const_cast<Function&>(function));
  const LoopInfo loops(dominators);
  return any_of(loops, [](const Loop* loop) { return has_many_exits(*loop); });
}

bool has_many_loops(const Function& function, std::size_t most = most_loops) {
  SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
  FindFunctionBackedges(function, back_edges);
  return back_edges.size() > most;
}

/// Strength reduction compares each multiple of an integer with all the others.
bool has_many_multiples(const Function& function) {
  DenseMap<const Value*, std::size_t> multiples;
  return any_of(instructions(function), [&](const Instruction& instruction) {
    return instruction.getOpcode() == Instruction::Mul &&
           ++multiples[instruction.getOperand(0)] > most_multiples;
  });
}

/// GVN holds each against a hundred others, and EarlyCSE has already merged those that are equal.
bool has_many_constant_loads(const Function& function) {
  return count_if(instructions(function), [](const Instruction& instruction) {
           return instruction.hasMetadata(LLVMContext::MD_invariant_load);
         }) > most_constant_loads;
}

bool asks_to_unroll(const BasicBlock& latch) {
  MDNode* hints = latch.getTerminator()->getMetadata(LLVMContext::MD_loop);
  const auto has = [&](StringRef hint) { return findOptionMDForLoopID(hints, hint) != nullptr; };
  return has("llvm.loop.unroll.full") || has("llvm.loop.unroll.enable") ||
         has("llvm.loop.unroll.count");
}

/// No pass on loops would change these, but each first gives every way out a phi for each value.
bool has_only_huge_loops(const Function& function) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it only reads.
  const DominatorTree dominators(const_cast<Function&>(function));
  const LoopInfo loops(dominators);
  return !loops.empty() && none_of(function, asks_to_unroll) &&
         all_of(loops.getLoopsInPreorder(),
                [](const Loop* loop) { return is_long(*loop) && has_many_exits(*loop); });
}

/// Leaves out the passes on loops of such a function, and LCSSA where only they need it.
void spare_huge_loops(PassInstrumentationCallbacks& callbacks) {
  constexpr StringRef adaptor = "FunctionToLoopPassAdaptor";
  const auto idle = std::make_shared<bool>(false);
  callbacks.registerBeforeNonSkippedPassCallback([=](StringRef pass, const Any& unit) {
    if (pass == adaptor) *idle = has_only_huge_loops(*any_cast<const Function*>(unit));
  });
  callbacks.registerAfterPassCallback([=](StringRef pass, const Any&, const PreservedAnalyses&) {
    if (pass == adaptor) *idle = false;
  });
  callbacks.registerShouldRunOptionalPassCallback([=](StringRef pass, const Any& unit) {
    if (pass == "LoopUnrollPass") return !has_only_huge_loops(*any_cast<const Function*>(unit));
    return !*idle || pass == "LoopSimplifyPass";
  });
}

}  // namespace

bool is_long(const Function& function) {
  return function.size() > most_blocks || function.getInstructionCount() > most_instructions;
}

SmallVector<WeakVH> hide_crowded_values(Function& function) {
  SmallVector<WeakVH> calls;
  if (!is_long(function)) return calls;
  const auto hide = [&](Use& use) {
    IRBuilder<> builder(cast<Instruction>(use.getUser()));
    calls.emplace_back(builder.CreateIntrinsic(Intrinsic::expect, use->getType(),
                                               {use, ConstantInt::get(use->getType(), 1)}));
    use.set(calls.back());
  };
  DenseMap<const Value*, std::size_t> conditions;
  DenseMap<const Value*, std::size_t> multiples;
  const auto is_crowded = [&](const Value* operand) {
    return !isa<Constant>(operand) && ++conditions[operand] > most_conditions;
  };
  for (Instruction& instruction : instructions(function)) {
    if (instruction.getOpcode() == Instruction::Mul && instruction.getType()->isIntegerTy(32) &&
        isa<Instruction>(instruction.getOperand(0)) &&
        ++multiples[instruction.getOperand(0)] > most_multiples) {
      hide(instruction.getOperandUse(0));
    }
    const auto* test =
        isa<BranchInst>(instruction) ? dyn_cast<ICmpInst>(instruction.getOperand(0)) : nullptr;
    if (test != nullptr && count_if(test->operand_values(), is_crowded) > 0)
      hide(instruction.getOperandUse(0));
  }
  return calls;
}

void close_many_exits(Function& function) {
  if (function.size() <= most_exits) return;
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  SmallVector<Loop::Edge> exits;
  for (const Loop* loop : loops) {
    if (has_many_exits(*loop)) loop->getExitEdges(exits);
  }
  for (const auto [from, exit] : exits) {
    if (exit->getSinglePredecessor() == nullptr) continue;
    const Loop* loop = loops.getLoopFor(from)->getOutermostLoop();
    for (Instruction& user : make_range(exit->getFirstNonPHIIt(), exit->end())) {
      for (Use& use : user.operands()) {
        if (!isa<Instruction>(use) || !loop->contains(cast<Instruction>(use))) continue;
        PHINode* phi = PHINode::Create(use->getType(), 1, "", exit->begin());
        phi->addIncoming(use, from);
        use.set(phi);
      }
    }
  }
}

void spare_long_code(const Module& module, bool has_target,
                     PassInstrumentationCallbacks& callbacks) {
  if (any_of(module, has_many_constant_loads)) {
    callbacks.registerShouldRunOptionalPassCallback(
        [](StringRef pass, const Any& /*unit*/) { return pass != "GVNPass"; });
  }
  const bool has_long = any_of(module, [](const Function& function) { return is_long(function); });
  if (!has_long && none_of(module, [](const Function& f) { return f.size() > most_exits; })) return;
  if (has_long) spare_huge_loops(callbacks);
  callbacks.registerShouldRunOptionalPassCallback([](StringRef pass, const Any& unit) {
    // This and constraint elimination try to prove each check from all the others.
    if (pass == "IndVarSimplifyPass") return !has_many_exits(*any_cast<const Loop*>(unit));
    return pass != "ConstraintEliminationPass" || !has_many_exits(*any_cast<const Function*>(unit));
  });
  // Without a target, passes decide what is constant, and so which kernels are refused.
  if (!has_target) return;
  const bool many_loops = has_long && any_of(module, [](const Function& function) {
                            return !function.isDeclaration() && has_many_loops(function);
                          });
  // For each load that it hoists, LICM searches all the loops before it for a store.
  const bool hoists = !many_loops || none_of(module, [](const Function& function) {
    return !function.isDeclaration() && has_many_loops(function, most_loops_to_hoist_from);
  });
  callbacks.registerShouldRunOptionalPassCallback([=](StringRef pass, const Any& unit) {
    // What is hoisted out of a long loop, or sunk through a long function, is alive in most of its
    // blocks. Register allocation then pays for each value in each block, and spills it after all.
    if (const auto* loop = any_cast<const Loop*>(&unit)) {
      // These ask of every branch above a loop what it says about the loop's counter.
      if (is_contained({"IndVarSimplifyPass", "LoopDeletionPass"}, pass)) return !many_loops;
      return pass != "LICMPass" || (hoists && !is_long(**loop));
    }
    const auto* function = any_cast<const Function*>(&unit);
    if (pass == "CorrelatedValuePropagationPass") return !has_only_huge_loops(**function);
    // It searches hundreds of blocks for each load, and EarlyCSE has found most of what it would.
    if (pass == "GVNPass") return (*function)->size() <= 2 * most_blocks;
    if (pass == "LoopUnrollPass") return !many_loops || any_of(**function, asks_to_unroll);
    return !is_contained({"SinkingPass", "InstSimplifyPass", "JumpThreadingPass"}, pass) ||
           !is_long(**function);
  });
}

LongCodeGate::LongCodeGate(const Module& module)
    : context_(module.getContext()), previous_(context_.getOptPassGate()) {
  for (const Function& function : module) {
    const Unit unit{is_long(function), has_many_multiples(function),
                    has_many_constant_loads(function)};
    if (!unit.is_long && !unit.has_many_multiples && !unit.has_many_constant_loads) continue;
    long_units_[("function (" + function.getName() + ")").str()] = unit;
    many_loops_ |= unit.is_long && has_many_loops(function);
  }
  context_.setOptPassGate(*this);
}

LongCodeGate::~LongCodeGate() { context_.setOptPassGate(previous_); }

bool LongCodeGate::shouldRunPass(StringRef pass, StringRef unit) const {
  // A pass on loops is not told its function.
  if (pass == "Loop Strength Reduction") return !many_loops_;
  const auto found = long_units_.find(unit);
  if (found == long_units_.end()) return true;
  if (!found->second.is_long) {
    if (pass == "gvn") return !found->second.has_many_constant_loads;
    return !found->second.has_many_multiples || !is_contained({"slsr", "nary-reassociate"}, pass);
  }
  // Without the first two, the pieces that `shorten_blocks` has made also stay apart.
  return !is_contained(
      {"codegenprepare", "gvn", "consthoist", "partially-inline-libcalls", "early-machinelicm",
       "machine-sink", "post-RA-sched", "break-false-deps", "slsr", "nary-reassociate"},
      pass);
}

}  // namespace ingot::compiler
