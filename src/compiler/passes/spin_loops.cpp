// Each time round, a loop that may wait for another thread lets the group's other threads run. Once
// the launch has failed it also watches whether it gets anywhere, and retires the thread if not,
// since the thread that it waits for may be the one that failed. A loop that can never end fails.

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/abi.hpp"
#include "compiler/analysis/waiting.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

struct BackEdge {
  BasicBlock* from;
  BasicBlock* to;
  bool endless = false;
  AllocaInst* watch = nullptr;  ///< An `abi::Watch`.
  AllocaInst* seen = nullptr;   ///< The sum of this round's deciding values.
};

void add_to(AllocaInst* sum, Instruction& source) {
  IRBuilder<> builder(source.getContext());
  builder.SetInsertPoint(isa<PHINode>(source) ? source.getParent()->getFirstInsertionPt()
                                              : std::next(source.getIterator()));
  Value* value = &source;
  if (isa<AtomicCmpXchgInst>(source)) value = builder.CreateExtractValue(value, 0);
  if (!value->getType()->isIntegerTy() && !value->getType()->isFloatingPointTy()) return;
  value = builder.CreateBitCast(value, builder.getIntNTy(value->getType()->getScalarSizeInBits()));
  Type* type = sum->getAllocatedType();
  builder.CreateStore(
      builder.CreateAdd(builder.CreateLoad(type, sum),
                        builder.CreateSExtOrTrunc(builder.CreateFreeze(value), type)),
      sum);
}

void watch_progress(const Cycle& loop, BackEdge& edge) {
  Function& entry = *loop.getHeader()->getParent();
  IRBuilder<> builder(entry.getContext());
  edge.watch = emit_alloca(entry, ArrayType::get(builder.getInt32Ty(), sizeof(abi::Watch) / 4));
  edge.seen = emit_alloca(entry, builder.getInt32Ty());
  for (Instruction* value : deciding_values(loop)) add_to(edge.seen, *value);
  for (BasicBlock* start : loop.entries()) {
    for (BasicBlock* before : predecessors(start)) {
      if (loop.contains(before)) continue;
      builder.SetInsertPoint(before->getTerminator());
      builder.CreateStore(builder.getInt32(0), edge.seen);
      builder.CreateMemSet(edge.watch, builder.getInt8(0), sizeof(abi::Watch), Align(4));
    }
  }
}

/// A switch may have several edges to the header.
Instruction& split(const BackEdge& edge) {
  return *SplitBlockPredecessors(edge.to, edge.from, "")->getTerminator();
}

void poll(const BackEdge& edge) {
  Instruction& again = split(edge);
  IRBuilder<> builder(&again);
  Value* ends = emit_call(builder, primitive::launch_failed, builder.getInt1Ty());
  if (edge.watch != nullptr) {
    BasicBlock* before = again.getParent();
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(ends, &again, false));
    CallInst* gives_up =
        emit_call(builder, primitive::gives_up, builder.getInt1Ty(),
                  {edge.watch, builder.CreateLoad(builder.getInt32Ty(), edge.seen)});
    builder.SetInsertPoint(&again);
    PHINode* verdict = builder.CreatePHI(builder.getInt1Ty(), 2);
    verdict->addIncoming(builder.getFalse(), before);
    verdict->addIncoming(gives_up, gives_up->getParent());
    builder.CreateStore(builder.getInt32(0), edge.seen);
    ends = verdict;
  }
  ReplaceInstWithInst(SplitBlockAndInsertIfThen(ends, &again, true),
                      ReturnInst::Create(again.getContext()));
  builder.SetInsertPoint(&again);
  emit_call(builder, primitive::yield, builder.getVoidTy());
}

}  // namespace

void poll_in_spin_loops(Job& job) {
  Function& entry = *job.entry;
  CycleInfo cycles;
  cycles.compute(entry);
  if (cycles.toplevel_cycles().empty()) return;
  const DominatorTree dominators(entry);
  SmallVector<const Cycle*> loops;
  for (const Cycle* outermost : cycles.toplevel_cycles())
    append_range(loops, depth_first(outermost));
  erase_if(loops, [&](const Cycle* loop) {
    return !repeats_itself(*loop) && !may_wait(*loop, dominators);
  });

  SmallVector<BackEdge> edges;
  for (const Cycle* loop : loops) {
    BackEdge edge{nullptr, loop->getHeader(), repeats_itself(*loop)};
    // Metal has no clock, so there every waiting thread gives up at once.
    if (!edge.endless && !job.is_export()) watch_progress(*loop, edge);
    for (BasicBlock* latch : latches_of(*loop)) {
      edge.from = latch;
      edges.push_back(edge);
    }
  }
  for (const BackEdge& edge : edges) {
    if (!edge.endless) {
      poll(edge);
      continue;
    }
    const DebugLoc place = edge.from->getTerminator()->getDebugLoc();
    Instruction& again = split(edge);
    again.setDebugLoc(place);
    fail_instead(again, FailureKind::assertion,
                 "it is in a loop that can never end. To wait for another thread, read an atomic");
  }
  describe_primitives(*job.module);
}

}  // namespace ingot::compiler
