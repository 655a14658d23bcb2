// Passing an argument by value copies it. Where a thread only reads that copy, it reads the block
// instead, so that a table does not end up in every thread's private memory. Needs: a constant
// block.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// The copy and its original are two objects, so only addresses in the copy may be compared.
bool compares_within(const ICmpInst& test, const AllocaInst& variable) {
  return all_of(test.operand_values(), [&](const Value* pointer) {
    SmallVector<const Value*> objects;
    getUnderlyingObjects(pointer, objects, nullptr, 0);
    return all_of(objects, [&](const Value* object) {
      return object == &variable || isa<ConstantPointerNull>(object);
    });
  });
}

/// The copy that fills `variable`, if nothing else can write to it or tell it from its original.
MemTransferInst* only_writer(AllocaInst& variable) {
  MemTransferInst* writer = nullptr;
  SmallVector<Instruction*> pointers{&variable};
  SmallPtrSet<Instruction*, 16> seen;
  while (!pointers.empty()) {
    for (const Use& use : pointers.pop_back_val()->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      auto* copy = dyn_cast<MemTransferInst>(user);
      if (isa<GetElementPtrInst, PHINode, SelectInst>(user)) {
        if (seen.insert(user).second) pointers.push_back(user);
      } else if (copy != nullptr && use.getOperandNo() == 0) {
        if (use.get() != &variable || std::exchange(writer, copy) != nullptr) return nullptr;
      } else if (const auto* test = dyn_cast<ICmpInst>(user)) {
        if (!compares_within(*test, variable)) return nullptr;
      } else if (copy == nullptr && !isa<LoadInst>(user)) {
        return nullptr;
      }
    }
  }
  return writer;
}

bool share(AllocaInst& variable, Function& entry) {
  MemTransferInst* copy = only_writer(variable);
  if (copy == nullptr) return false;
  const auto offset = offset_from(copy->getRawSource(), entry.getArg(0), entry.getDataLayout());
  if (!offset) return false;
  const Align alignment = commonAlignment(entry.getArg(0)->getParamAlign().valueOrOne(), *offset);
  if (alignment < variable.getAlign()) return false;
  copy->eraseFromParent();
  IRBuilder<> builder(&variable);
  replace(variable, builder.CreateInBoundsPtrAdd(entry.getArg(0), builder.getInt64(*offset)));
  return true;
}

}  // namespace

bool share_block_copies(Function& entry) {
  bool changed = false;
  for (AllocaInst* variable : all_of_kind<AllocaInst>(entry)) changed |= share(*variable, entry);
  return changed;
}

}  // namespace ingot::compiler
