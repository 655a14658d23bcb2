// Only an optimised build says which loads give a pointer to a virtual table, so this knows them by
// what Clang does with the result. Each such use is of the object that the pointer was read from,
// as one value, which in a user's code is rare: that loads a variable anew for each mention.

#include <llvm/IR/PatternMatch.h>

#include "compiler/host_code.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

bool is_called_on(const Value& function, const Value* object) {
  return any_of(function.uses(), [&](const Use& use) {
    const auto* call = dyn_cast<CallBase>(use.getUser());
    // The place for a result may come first.
    return call != nullptr && call->isCallee(&use) && any_of(call->args(), [&](const Use& given) {
             return given == object && given.getOperandNo() < 2;
           });
  });
}

/// As the offset of a virtual base does, or that of the whole object.
bool moves(const Value& offset, const Value* object) {
  return any_of(offset.users(), [&](const User* user) {
    return match(user, m_PtrAdd(m_Specific(object), m_Specific(&offset))) ||
           (match(user, m_Add(m_Specific(&offset), m_ConstantInt())) && moves(*user, object));
  });
}

/// `typeid` has no use of the object to show, and so this rules out what else reads `p[-1]`.
bool may_be_for_typeid(const LoadInst& pointer) {
  if (const MDNode* tag = pointer.getMetadata(LLVMContext::MD_tbaa))
    return tag->isTBAAVtableAccess();
  const auto* member = dyn_cast<GetElementPtrInst>(pointer.getPointerOperand());
  const bool is_variable = isa<AllocaInst, Constant>(pointer.getPointerOperand()) ||
                           (member != nullptr && member->getNumIndices() > 1);
  return !is_variable && any_of(*pointer.getModule(), [](const Function& function) {
    return function.getName().contains("St9type_info");
  });
}

bool reads_table(const User& user, const LoadInst& pointer) {
  if (const auto* test = dyn_cast<ICmpInst>(&user)) {
    // A cast to a final class.
    const auto* point = dyn_cast<GEPOperator>(test->getOperand(1));
    return point != nullptr && is_virtual_table(*point->getPointerOperand());
  }
  const auto* address = dyn_cast<GetElementPtrInst>(&user);
  if (address == nullptr || address->getNumIndices() != 1 || !address->hasOneUse()) return false;
  const auto* entry = dyn_cast<LoadInst>(address->user_back());
  if (entry == nullptr) return false;
  const Value* object = pointer.getPointerOperand();
  if (entry->getType()->isIntegerTy(64))
    return match(address->getOperand(1), m_Negative()) && moves(*entry, object);
  if (address->getSourceElementType()->isIntegerTy(8)) {
    // A pointer to a member function, which may be virtual or not.
    return any_of(entry->users(), [&](const User* choice) {
      return isa<PHINode>(choice) && is_called_on(*choice, object);
    });
  }
  if (!address->getSourceElementType()->isPointerTy() || !address->hasAllConstantIndices())
    return false;
  return match(address->getOperand(1), m_AllOnes()) ? may_be_for_typeid(pointer)
                                                    : is_called_on(*entry, object);
}

}  // namespace

void mark_table_reads(Function& function) {
  for (LoadInst* pointer : all_of_kind<LoadInst>(function)) {
    if (!pointer->getType()->isPointerTy()) continue;
    for (Use& use : make_early_inc_range(pointer->uses())) {
      if (use.getOperandNo() != 0 || !reads_table(*use.getUser(), *pointer)) continue;
      IRBuilder<> builder(cast<Instruction>(use.getUser()));
      use.set(emit_own_table(builder, pointer));
    }
  }
}

}  // namespace ingot::compiler
