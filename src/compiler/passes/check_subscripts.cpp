// Checks the index before each call of a container's `operator[]`, and that there is an element for
// `front` and its kin. The functions are known by their symbols. Their `size()` may be in no file,
// so the extent is read from where libstdc++ and Eigen keep it. Ingot's own headers are trusted.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/containers.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Whether `use` treats a pointer as C++ lets no reference be treated.
bool is_as_an_address(const Use& use, int depth);

/// Whether a variable is a pointer and not a reference, which look alike until they are used.
bool holds_an_address(const AllocaInst& variable, const StoreInst& first, int depth) {
  return any_of(variable.users(), [&](const User* user) {
    if (!isa<LoadInst>(user)) return user != &first;
    return any_of(user->uses(), [&](const Use& use) { return is_as_an_address(use, depth + 1); });
  });
}

bool is_as_an_address(const Use& use, int depth) {
  constexpr int deepest = 4;
  const User* user = use.getUser();
  if (depth > deepest) return false;
  if (const auto* store = dyn_cast<StoreInst>(user)) {
    if (use.getOperandNo() == StoreInst::getPointerOperandIndex()) return false;
    const auto* variable = dyn_cast<AllocaInst>(store->getPointerOperand());
    return variable == nullptr || holds_an_address(*variable, *store, depth);
  }
  if (const auto* copy = dyn_cast<MemIntrinsic>(user)) return !isa<Constant>(copy->getLength());
  if (const auto* call = dyn_cast<CallBase>(user)) {
    const unsigned i = use.getOperandNo();
    return call->isArgOperand(&use) && !call->isByValArgument(i) &&
           call->getParamDereferenceableBytes(i) + call->getParamDereferenceableOrNullBytes(i) == 0;
  }
  if (const auto* exit = dyn_cast<ReturnInst>(user))
    return !exit->getFunction()->hasRetAttribute(Attribute::Dereferenceable);
  // Clang reaches a base class by a constant number of bytes.
  if (const auto* step = dyn_cast<GetElementPtrInst>(user)) {
    return step->getNumIndices() == 1 &&
           !(step->hasAllConstantIndices() && step->getSourceElementType()->isIntegerTy(8));
  }
  if (isa<PHINode, SelectInst>(user))
    return any_of(user->uses(), [&](const Use& next) { return is_as_an_address(next, depth + 1); });
  return isa<ICmpInst, PtrToIntInst>(user);
}

/// As in `&v[v.size()]`, which is undefined, and which programs rely on.
bool takes_only_the_address(const Instruction& element) {
  return element.getType()->isPointerTy() && !element.use_empty() &&
         all_of(element.uses(), [](const Use& use) { return is_as_an_address(use, 0); });
}

void check(Instruction& at, const Bound& bound, bool may_be_the_end) {
  IRBuilder<> builder(&at);
  Value* outside = may_be_the_end ? builder.CreateICmpUGT(bound.index, bound.extent)
                                  : builder.CreateICmpUGE(bound.index, bound.extent);
  if (const auto* known = dyn_cast<Constant>(outside); known != nullptr && known->isNullValue())
    return;
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      outside, &at, true, MDBuilder(at.getContext()).createUnlikelyBranchWeights()));
  builder.SetCurrentDebugLocation(at.getDebugLoc());
  emit_call(builder, primitive::fail_bounds, builder.getVoidTy(), {bound.index, bound.extent});
}

/// Every way to an optional's value ends in this function, whose only step is to the first member.
void check_optional(Function& function) {
  const StringRef name = function.getName().split('.').first;
  if (!name.ends_with("E6_M_getEv") || !(name.starts_with("_ZNSt22_Optional_payload_baseI") ||
                                         name.starts_with("_ZNKSt22_Optional_payload_baseI"))) {
    return;
  }
  for (GetElementPtrInst* value : all_of_kind<GetElementPtrInst>(function)) {
    auto* payload = dyn_cast<StructType>(value->getSourceElementType());
    if (payload == nullptr || payload->getNumElements() < 2) continue;
    IRBuilder<> builder(value);
    Value* flag = builder.CreateStructGEP(payload, value->getPointerOperand(), 1);
    Value* engaged =
        builder.CreateTrunc(builder.CreateLoad(builder.getInt8Ty(), flag), builder.getInt1Ty());
    check(*value, {builder.getInt64(0), builder.CreateZExt(engaged, builder.getInt64Ty())}, false);
    return;
  }
}

/// A C array in a struct could overwrite its neighbours. One of a single element may be longer than
/// it says.
void check_member_array(GetElementPtrInst& element) {
  const auto* array = dyn_cast<ArrayType>(element.getSourceElementType());
  if (array == nullptr || array->getNumElements() < 2 || element.getNumIndices() != 2 ||
      !element.getOperand(2)->getType()->isIntegerTy(64) || is_library_code(element)) {
    return;
  }
  const auto* member = dyn_cast<GEPOperator>(element.getPointerOperand());
  while (member != nullptr && member->getSourceElementType()->isArrayTy())
    member = dyn_cast<GEPOperator>(member->getPointerOperand());
  if (member == nullptr || !member->getSourceElementType()->isStructTy()) {
    return;
  }
  Value* extent = ConstantInt::get(element.getOperand(2)->getType(), array->getNumElements());
  check(element, {element.getOperand(2), extent}, takes_only_the_address(element));
}

}  // namespace

void check_subscripts(Function& function) {
  for (GetElementPtrInst* element : all_of_kind<GetElementPtrInst>(function))
    check_member_array(*element);
  check_optional(function);
  for (CallBase* call : all_of_kind<CallBase>(function)) {
    if (!may_be_a_subscript(callee_name(*call)) || is_library_code(*call)) continue;
    for (const Bound& bound : emit_bounds(*call))
      check(*call, bound, bound.includes_end || takes_only_the_address(*call));
  }
}

}  // namespace ingot::compiler
