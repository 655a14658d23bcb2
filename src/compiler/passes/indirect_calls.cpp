// No target calls through a pointer. A pointer that comes from the host is pinned, and the kernel
// is analysed again for that function. Any other call becomes a choice among the functions whose
// address the kernel takes, and those addresses become numbers.

#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>

#include "compiler/analysis/origins.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// The offset of the virtual table's entry that `call` goes through, if it looks like such a call.
std::optional<std::uint64_t> virtual_offset(const CallInst& call) {
  const auto* entry = dyn_cast<LoadInst>(call.getCalledOperand());
  if (entry == nullptr) return std::nullopt;
  APInt offset(64, 0);
  entry->getPointerOperand()->stripAndAccumulateConstantOffsets(call.getDataLayout(), offset, true);
  return offset.getZExtValue();
}

bool is_virtual_table(const User& array) {
  return isa<ConstantArray>(array) && any_of(array.users(), [](const User* group) {
           return any_of(group->users(),
                         [](const User* table) { return table->getName().starts_with("_ZTV"); });
         });
}

/// Destructors have the type of many methods, and call `operator delete`; the slot tells them
/// apart.
bool may_call(const CallInst& call, const Function& function, const Job& job) {
  if (function.getFunctionType() != call.getFunctionType() ||
      function.getName() == "__cxa_pure_virtual") {
    return false;
  }
  return is_contained(job.pinned, &function) || any_of(function.uses(), [&](const Use& use) {
           if (const auto* caller = dyn_cast<CallBase>(use.getUser()))
             return !caller->isCallee(&use);
           constexpr unsigned header_entries = 2;
           return !is_virtual_table(*use.getUser()) ||
                  virtual_offset(call) == (use.getOperandNo() - header_entries) * sizeof(void*);
         });
}

void choose_among_functions(CallInst& call, const Job& job) {
  bool any = false;
  for (Function& function : *job.module) {
    if (!may_call(call, function, job)) continue;
    promoteCallWithIfThenElse(call, &function);
    any = true;
  }
  const bool pinned = !job.pinned.empty();
  if (!any && !pinned) {
    refuse_if_reached(
        call,
        "it calls a virtual function of an object made on the host, a pointer to a member function "
        "from the host, or a function pointer that it reads from an array\nPass a function or "
        "lambda as an argument, construct the object in the kernel, or use std::variant.");
  }
  fail_instead(call, FailureKind::assertion,
               "call through a pointer to a function that is not embedded in this kernel; pass the "
               "pointer as an argument, from a file that is compiled with Ingot's plugin");
}

void want(Job& job, const Origins::Object& slot) {
  const bool pinned = any_of(job.request.functions, [&](const PinnedFunction& pin) {
    return pin.offset == slot.offset && holder_of(pin, job) == slot.value;
  });
  if (pinned) return;
  const auto* variable = dyn_cast<GlobalVariable>(slot.value);
  Place place{Place::block, 0, 0};
  if (variable != nullptr) place = host_place(*variable).value_or(place);
  place.offset = slot.offset;
  const auto same = [&](const Place& other) {
    return other.unit == place.unit && other.global == place.global && other.offset == place.offset;
  };
  if (none_of(job.result.wanted_functions, same)) job.result.wanted_functions.push_back(place);
}

}  // namespace

bool resolve_indirect_calls(Job& job) {
  SmallVector<WeakVH> calls;
  for (Function& function : *job.module) {
    for (CallInst* call : all_of_kind<CallInst>(function)) {
      if (call->isIndirectCall()) calls.emplace_back(call);
    }
  }
  // A pointer that is called must be pinned, and so must one that is compared with a function.
  SmallVector<const Value*> pointers;
  for (const Instruction& instruction : instructions(*job.entry)) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    if (call != nullptr && call->isIndirectCall()) pointers.push_back(call->getCalledOperand());
    if (isa<ICmpInst>(instruction) && isa<Function>(instruction.getOperand(1))) {
      pointers.push_back(instruction.getOperand(0));
    }
  }
  if (calls.empty() && pointers.empty()) return false;

  const Origins origins(*job.entry, job.block.fields);
  for (const Value* pointer : pointers) {
    for (const Origins::Object& object : origins.of(pointer)) {
      if (object.kind == Origins::Kind::slot) want(job, object);
    }
  }
  if (!job.result.complete()) return true;
  for (const WeakVH& handle : calls) {
    if (handle != nullptr) choose_among_functions(*cast<CallInst>(handle), job);
  }
  return !calls.empty();
}

void number_functions(Job& job) {
  for (Function& function : *job.module) {
    const bool pinned = is_contained(job.pinned, &function);
    if (!pinned && !function.hasAddressTaken()) continue;
    // The same in every kernel, since one may store it for another. Even, since the lowest bit of a
    // pointer to a member function says that it is virtual.
    const std::uint64_t number = xxh3_64bits(function.getName()) << 1U;
    Constant* address = ConstantExpr::getIntToPtr(
        ConstantInt::get(Type::getInt64Ty(function.getContext()), number), function.getType());
    function.replaceUsesWithIf(address, [](const Use& use) {
      const auto* call = dyn_cast<CallBase>(use.getUser());
      return call == nullptr || !call->isCallee(&use);
    });
    for (const auto [pin, target] : zip(job.request.functions, job.pinned)) {
      if (target == &function) job.numbered.push_back({holder_of(pin, job), pin.offset, number});
    }
  }
  job.pinned.clear();
  job.drop_unused();
}

}  // namespace ingot::compiler
