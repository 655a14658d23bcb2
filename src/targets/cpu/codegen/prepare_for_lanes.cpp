#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/analysis/lane_plan.hpp"
#include "compiler/ir.hpp"
#include "compiler/optimize.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "targets/cpu/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// The loads and stores of an array, if nothing else is done with it and they are all of one size.
SmallVector<Instruction*> element_accesses(AllocaInst& array) {
  SmallVector<Instruction*> accesses;
  SmallVector<Instruction*> pointers{&array};
  const DataLayout& layout = array.getDataLayout();
  while (!pointers.empty()) {
    for (const Use& use : pointers.pop_back_val()->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (user->isLifetimeStartOrEnd()) continue;
      if (isa<GetElementPtrInst>(user)) {
        pointers.push_back(user);
        continue;
      }
      if (!isa<LoadInst>(user) && (!isa<StoreInst>(user) || use.getOperandNo() != 1)) return {};
      accesses.push_back(user);
      const TypeSize size = layout.getTypeStoreSize(getLoadStoreType(user));
      if (size != layout.getTypeStoreSize(getLoadStoreType(accesses.front())) ||
          !isPowerOf2_64(size) || getLoadStoreAlignment(user).value() < size) {
        return {};
      }
    }
  }
  return accesses;
}

/// Puts element `e` of every lane side by side, so that an index that all lanes share needs no
/// gather.
void interleave(AllocaInst& array, unsigned width) {
  const SmallVector<Instruction*> accesses = element_accesses(array);
  if (accesses.empty()) return;
  const DataLayout& layout = array.getDataLayout();
  const std::uint64_t size = layout.getTypeStoreSize(getLoadStoreType(accesses.front()));
  for (Instruction* access : accesses) {
    IRBuilder<> builder(access);
    Value* offset = builder.getInt64(0);
    for (Value* pointer = getLoadStorePointerOperand(access); pointer != &array;
         pointer = cast<GetElementPtrInst>(pointer)->getPointerOperand()) {
      offset =
          builder.CreateAdd(offset, emitGEPOffset(&builder, layout, cast<User>(pointer), true));
    }
    Value* lane = emit_call(builder, primitive::lane, builder.getInt64Ty());
    Value* row = builder.CreatePtrAdd(&array, builder.CreateMul(offset, builder.getInt64(width)));
    Value* address = builder.CreatePtrAdd(row, builder.CreateMul(lane, builder.getInt64(size)));
    access->setOperand(isa<LoadInst>(access) ? 0 : 1, address);
    setLoadStoreAlignment(access, Align(size));
  }
  array.setMetadata(interleaved_metadata, MDNode::get(array.getContext(), {}));
}

/// When lanes span rows, each lane's position follows from its index.
void derive_positions(Function& function, const Facts& facts) {
  for (CallInst* call : calls_to(*function.getParent(), primitive::thread_position)) {
    if (call->getFunction() != &function) continue;
    IRBuilder<> builder(call);
    const auto size = [&](int axis) -> Value* {
      if (facts.knows_threads()) return builder.getInt32(facts.threads[axis]);
      return emit_call(builder, primitive::group_size, builder.getInt32Ty(),
                       builder.getInt32(axis));
    };
    const auto axis = static_cast<int>(constant_argument(*call, 0).value_or(0));
    Value* index = emit_call(builder, primitive::thread_index, builder.getInt32Ty());
    for (int before = 0; before < axis; ++before) index = builder.CreateUDiv(index, size(before));
    replace(*call, builder.CreateURem(index, size(axis)));
  }
}

/// A group runs on one core, so an atomic load or store that only it can see may be part of a
/// vector's plain one.
void relax_group_accesses(Function& function) {
  const SyncScope::ID group = function.getContext().getOrInsertSyncScopeID(threadgroup_scope);
  for (Instruction& access : instructions(function)) {
    if (isa<LoadInst, StoreInst>(access) && getAtomicSyncScopeID(&access) == group) {
      make_plain(access);
    }
  }
}

/// A loop's way out to a failure has a block of its own, in which lanes would seem to wait for the
/// others. So each block that only leads to a failure gets a copy of it.
void fail_at_once(Function& function) {
  SmallVector<BasicBlock*> failures;
  for (BasicBlock& block : function) {
    if (succ_empty(&block) && LanePlan::is_failure(block)) failures.push_back(&block);
  }
  while (!failures.empty()) {
    BasicBlock* failure = failures.pop_back_val();
    for (BasicBlock* before : SmallVector<BasicBlock*>(predecessors(failure))) {
      if (succ_size(before) != 1) continue;
      ValueToValueMapTy copies;
      for (PHINode& phi : failure->phis()) copies[&phi] = phi.getIncomingValueForBlock(before);
      failure->removePredecessor(before, true);
      before->getTerminator()->eraseFromParent();
      for (const Instruction& original : make_range(failure->getFirstNonPHIIt(), failure->end())) {
        Instruction* copy = original.clone();
        copy->insertInto(before, before->end());
        RemapInstruction(copy, copies, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges);
        copies[&original] = copy;
      }
      failures.push_back(before);
    }
  }
  EliminateUnreachableBlocks(function);
}

}  // namespace

void prepare_for_lanes(Function& function, const LaneModel& model, const Facts& facts) {
  Module& module = *function.getParent();
  if (!model.rows) derive_positions(function, facts);
  expand_short_copies(function);
  relax_group_accesses(function);
  run_passes(module, "scalarizer<load-store>");
  for (AllocaInst* array : all_of_kind<AllocaInst>(function)) interleave(*array, model.width);
  describe_primitives(module);
  run_passes(module, "instsimplify,adce,lower-switch,unreachableblockelim,loop-simplify,lcssa");
  fail_at_once(function);
}

}  // namespace ingot::compiler
