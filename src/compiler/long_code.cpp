#include "compiler/long_code.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr std::size_t most_loops = 64;
constexpr std::size_t most_exits = 128;
constexpr std::size_t most_blocks = 600;
constexpr std::size_t most_instructions = 12'000;
constexpr std::size_t most_multiples = 128;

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

bool has_many_loops(const Function& function) {
  SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
  FindFunctionBackedges(function, back_edges);
  return back_edges.size() > most_loops;
}

/// Strength reduction compares each multiple of an integer with all the others.
bool has_many_multiples(const Function& function) {
  DenseMap<const Value*, std::size_t> multiples;
  return any_of(instructions(function), [&](const Instruction& instruction) {
    return instruction.getOpcode() == Instruction::Mul &&
           ++multiples[instruction.getOperand(0)] > most_multiples;
  });
}

bool asks_to_unroll(const BasicBlock& latch) {
  MDNode* hints = latch.getTerminator()->getMetadata(LLVMContext::MD_loop);
  const auto has = [&](StringRef hint) { return findOptionMDForLoopID(hints, hint) != nullptr; };
  return has("llvm.loop.unroll.full") || has("llvm.loop.unroll.enable") ||
         has("llvm.loop.unroll.count");
}

}  // namespace

bool is_long(const Function& function) {
  return function.size() > most_blocks || function.getInstructionCount() > most_instructions;
}

void spare_long_code(const Module& module, PassInstrumentationCallbacks& callbacks) {
  const bool has_long = any_of(module, [](const Function& function) { return is_long(function); });
  if (!has_long && none_of(module, [](const Function& f) { return f.size() > most_exits; })) return;
  const bool many_loops = has_long && any_of(module, [](const Function& function) {
                            return !function.isDeclaration() && has_many_loops(function);
                          });
  callbacks.registerShouldRunOptionalPassCallback([=](StringRef pass, const Any& unit) {
    // What is hoisted out of a long loop, or sunk through a long function, is alive in most of its
    // blocks. Register allocation then pays for each value in each block, and spills it after all.
    if (const auto* loop = any_cast<const Loop*>(&unit)) {
      // This and constraint elimination try to prove each check from all the others.
      if (pass == "IndVarSimplifyPass" && has_many_exits(**loop)) return false;
      // These ask of every branch above a loop what it says about the loop's counter.
      if (is_contained({"IndVarSimplifyPass", "LoopDeletionPass"}, pass)) return !many_loops;
      return pass != "LICMPass" || !is_long(**loop);
    }
    const auto* function = any_cast<const Function*>(&unit);
    if (pass == "ConstraintEliminationPass") return !has_many_exits(**function);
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
    const bool whole = is_long(function);
    if (!whole && !has_many_multiples(function)) continue;
    long_units_[("function (" + function.getName() + ")").str()] = {
        whole, whole && has_many_loops(function)};
  }
  context_.setOptPassGate(*this);
}

LongCodeGate::~LongCodeGate() { context_.setOptPassGate(previous_); }

bool LongCodeGate::shouldRunPass(StringRef pass, StringRef unit) const {
  const auto found = long_units_.find(unit);
  if (found == long_units_.end()) return true;
  if (is_contained({"slsr", "nary-reassociate"}, pass)) return false;
  if (!found->second.is_long) return true;
  if (pass == "loop-reduce") return !found->second.has_many_loops;
  // Without the first two, the pieces that `shorten_blocks` has made also stay apart.
  return !is_contained({"codegenprepare", "gvn", "consthoist", "partially-inline-libcalls",
                        "early-machinelicm", "machine-sink", "post-RA-sched", "break-false-deps"},
                       pass);
}

}  // namespace ingot::compiler
