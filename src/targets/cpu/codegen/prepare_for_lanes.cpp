#include <llvm/ADT/SetVector.h>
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

/// The loads, stores, copies and fills of an array, if nothing else is done with it.
SmallSetVector<Instruction*, 16> accesses_of(AllocaInst& array) {
  SmallSetVector<Instruction*, 16> accesses;
  SmallVector<Instruction*> pointers{&array};
  while (!pointers.empty()) {
    for (const Use& use : pointers.pop_back_val()->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst>(user)) {
        pointers.push_back(user);
      } else if (isa<LoadInst, MemSetInst, MemCpyInst>(user) ||
                 (isa<StoreInst>(user) && use.getOperandNo() == 1)) {
        accesses.insert(user);
      } else if (!user->isLifetimeStartOrEnd()) {
        return {};
      }
    }
  }
  return accesses;
}

std::uint64_t size_of(const Instruction& access) {
  return access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
}

/// Whether `access` is, or can be taken apart into, aligned accesses of `size` bytes.
bool has_elements_of(const Instruction& access, std::uint64_t size) {
  constexpr std::uint64_t most_parts = 4;
  if (const auto* block = dyn_cast<MemIntrinsic>(&access)) {
    const auto* copy = dyn_cast<MemCpyInst>(block);
    const std::uint64_t length = constant_argument(*block, 2).value_or(0);
    return length > 0 && length % size == 0 && !block->isVolatile() &&
           block->getDestAlign().valueOrOne() >= size &&
           (copy == nullptr || copy->getSourceAlign().valueOrOne() >= size);
  }
  Type* type = getLoadStoreType(&access);
  const bool divides = type->isIntegerTy(8 * size_of(access)) && size_of(access) % size == 0 &&
                       size_of(access) <= most_parts * size && !access.isAtomic() &&
                       !access.isVolatile();
  return getLoadStoreAlignment(&access) >= size && (size_of(access) == size || divides);
}

void loop_over_elements(MemIntrinsic& block, Type* element, Align size) {
  const std::uint64_t count = constant_argument(block, 2).value_or(0) / size.value();
  IRBuilder<> builder(&block);
  const auto [body, index] =
      SplitBlockAndInsertSimpleForLoop(builder.getInt64(count), block.getIterator());
  builder.SetInsertPoint(body);
  Value* value = nullptr;
  if (const auto* copy = dyn_cast<MemCpyInst>(&block)) {
    value = builder.CreateAlignedLoad(
        element, builder.CreateGEP(element, copy->getRawSource(), index), size);
  } else {
    value = builder.CreateMul(builder.CreateZExt(block.getArgOperand(1), element),
                              builder.getInt(APInt::getSplat(size.value() * 8, APInt(8, 1))));
  }
  builder.CreateAlignedStore(value, builder.CreateGEP(element, block.getRawDest(), index), size);
  block.eraseFromParent();
}

void split_word(Instruction& access, Type* element, Align size) {
  IRBuilder<> builder(&access);
  auto* store = dyn_cast<StoreInst>(&access);
  Value* word = Constant::getNullValue(getLoadStoreType(&access));
  for (std::uint64_t at = 0; at < size_of(access); at += size.value()) {
    Value* address =
        builder.CreatePtrAdd(getLoadStorePointerOperand(&access), builder.getInt64(at));
    if (store != nullptr) {
      builder.CreateAlignedStore(
          builder.CreateTrunc(builder.CreateLShr(store->getValueOperand(), 8 * at), element),
          address, size);
      continue;
    }
    // One part may have no value, and must not spoil the others.
    Value* part = builder.CreateFreeze(builder.CreateAlignedLoad(element, address, size));
    word = builder.CreateOr(word,
                            builder.CreateShl(builder.CreateZExt(part, word->getType()), 8 * at));
  }
  replace(access, word);
}

/// The loads and stores of an array, once they are all of one size. None if they cannot be.
SmallVector<Instruction*> element_accesses(AllocaInst& array) {
  const auto accesses = accesses_of(array);
  std::uint64_t size = ~std::uint64_t{0};
  for (const Instruction* access : accesses) {
    if (!isa<MemIntrinsic>(access)) size = std::min(size, size_of(*access));
  }
  if (!isPowerOf2_64(size) || !all_of(accesses, [&](const Instruction* access) {
        return has_elements_of(*access, size);
      })) {
    return {};
  }
  Type* element = Type::getIntNTy(array.getContext(), 8 * size);
  for (Instruction* access : accesses) {
    if (auto* block = dyn_cast<MemIntrinsic>(access)) {
      loop_over_elements(*block, element, Align(size));
    } else if (size_of(*access) != size) {
      split_word(*access, element, Align(size));
    }
  }
  return to_vector(accesses_of(array));
}

/// Puts element `e` of every lane side by side, so that an index that all lanes share needs no
/// gather.
void interleave(AllocaInst& array, unsigned width) {
  const SmallVector<Instruction*> accesses = element_accesses(array);
  if (accesses.empty()) return;
  const DataLayout& layout = array.getDataLayout();
  const std::uint64_t size = size_of(*accesses.front());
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
