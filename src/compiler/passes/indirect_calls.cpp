// No target calls through a pointer. A pointer that comes from the host is pinned, and the kernel
// is analysed again for that function. Any other call becomes a choice among the functions that it
// can reach, and their addresses become numbers. See host_code.hpp for pointers in the host's data.

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>

#include "compiler/analysis/origins.hpp"
#include "compiler/host_code.hpp"
#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// The offset in a virtual table of the entry that `call` goes through, if it is such a call.
std::optional<std::uint64_t> virtual_offset(const CallInst& call) {
  const auto* entry = dyn_cast<LoadInst>(call.getCalledOperand()->stripPointerCasts());
  if (const auto* frozen = dyn_cast<FreezeInst>(call.getCalledOperand())) {
    entry = dyn_cast<LoadInst>(frozen->getOperand(0));
  }
  if (entry == nullptr) return std::nullopt;
  APInt offset(64, 0);
  const Value* table = entry->getPointerOperand()->stripAndAccumulateConstantOffsets(
      call.getDataLayout(), offset, true);
  if (callee_name(*table) == primitive::own_table) table = cast<CallInst>(table)->getArgOperand(0);
  if (isa<FreezeInst>(table)) table = cast<FreezeInst>(table)->getOperand(0);
  return isa<LoadInst>(table) ? std::optional(offset.getZExtValue()) : std::nullopt;
}

const GlobalVariable* virtual_table_of(const User& array) {
  if (!isa<ConstantArray>(array)) return nullptr;
  for (const User* group : array.users()) {
    for (const User* table : group->users()) {
      if (table->getName().starts_with("_ZTV") || table->getName().starts_with("_ZTC")) {
        return dyn_cast<GlobalVariable>(table);
      }
    }
  }
  return nullptr;
}

/// Objects point just past the offsets and the type information with which a table starts.
bool is_entry_at(const Use& entry, std::uint64_t offset) {
  const auto* first = find_if(entry.getUser()->operands(), IsaPred<Function>);
  const std::uint64_t past_first = (entry.getOperandNo() - first->getOperandNo()) * sizeof(void*);
  // Entries that nothing can call are null, and may come first.
  const std::uint64_t most = (entry.getOperandNo() - 2) * sizeof(void*);
  const bool plain =
      first->getOperandNo() <= 2 || !isa<ConstantPointerNull>(std::prev(first)->get());
  return plain ? offset == past_first : offset >= past_first && offset <= most;
}

/// Whether a pointer of unknown origin may lead `call` to `function`. Destructors have the type of
/// many methods; their place in the table tells them apart.
bool may_call(const CallInst& call, const Function& function, const Job& job) {
  return is_contained(job.pinned, &function) || any_of(function.uses(), [&](const Use& use) {
           if (const auto* caller = dyn_cast<CallBase>(use.getUser()))
             return !caller->isCallee(&use);
           const std::optional<std::uint64_t> offset = virtual_offset(call);
           return virtual_table_of(*use.getUser()) == nullptr || !offset ||
                  is_entry_at(use, *offset);
         });
}

bool is_pin_of(const PinnedFunction& pin, const Origins::Object& slot, const Job& job) {
  return pin.offset == slot.offset && holder_of(pin, job) == slot.value;
}

/// The functions that `call` may reach, each with whether that is only a guess.
MapVector<Function*, bool> targets_of(const CallInst& call, const Origins& origins,
                                      const Job& job) {
  SmallPtrSet<const Value*, 8> found;
  bool unknown = false;
  for (const Origins::Object& object : origins.of(call.getCalledOperand())) {
    unknown |= object.kind == Origins::Kind::unknown;
    if (object.kind == Origins::Kind::constant) found.insert(object.value);
    if (object.kind != Origins::Kind::slot) continue;
    for (const auto [pin, function] : zip(job.request.functions, job.pinned)) {
      if (is_pin_of(pin, object, job)) found.insert(function);
    }
  }
  MapVector<Function*, bool> targets;
  for (Function& function : *job.module) {
    if (function.getFunctionType() == call.getFunctionType() &&
        function.getName() != "__cxa_pure_virtual" &&
        (found.contains(&function) || (unknown && may_call(call, function, job)))) {
      targets[&function] =
          !found.contains(&function) || (unknown && function.hasFnAttribute(in_host_table));
    }
  }
  return targets;
}

void choose_among(CallInst& call, const MapVector<Function*, bool>& targets, const Job& job) {
  for (const auto& [function, guess] : targets) {
    CallBase& direct = promoteCallWithIfThenElse(call, function);
    if (guess) mark_as_guess(direct);
  }
  if (targets.empty() && job.pinned.empty() && job.is_export()) {
    refuse_if_reached(call,
                      "it calls a virtual function of an object made on the host, or a function "
                      "pointer that it reads from an array\nPass a function or lambda as an "
                      "argument, construct the object in the kernel, or use std::variant.");
  }
  fail_for_unknown_function(call);
}

void want(Job& job, const Origins::Object& slot) {
  if (any_of(job.request.functions,
             [&](const PinnedFunction& pin) { return is_pin_of(pin, slot, job); })) {
    return;
  }
  const auto* variable = dyn_cast<GlobalVariable>(slot.value);
  Place place{Place::block, 0, 0};
  if (variable != nullptr) place = host_place(*variable).value_or(place);
  place.offset = slot.offset;
  const auto same = [&](const Place& other) {
    return other.unit == place.unit && other.global == place.global && other.offset == place.offset;
  };
  if (none_of(job.result.wanted_functions, same)) job.result.wanted_functions.push_back(place);
}

bool takes_an_address(const Job& job) {
  return !job.pinned.empty() ||
         any_of(*job.module, [](const Function& function) { return function.hasAddressTaken(); });
}

/// The operands of equality tests whose other operand may be a function's number.
SmallVector<Use*> compared_with_functions(const Origins& origins, const Job& job) {
  const auto is_function = [&](const Origins::Object& object) {
    if (object.kind != Origins::Kind::slot) return isa_and_nonnull<Function>(object.value);
    return any_of(zip(job.request.functions, job.pinned), [&](const auto& pin) {
      return std::get<1>(pin) != nullptr && is_pin_of(std::get<0>(pin), object, job);
    });
  };
  SmallVector<Use*> operands;
  for (ICmpInst* test : all_of_kind<ICmpInst>(*job.entry)) {
    for (const unsigned side : {0U, 1U}) {
      const Value* other = test->getOperand(1 - side);
      const auto* bits = dyn_cast<PtrToIntOperator>(other);
      if (callee_name(*test->getOperand(side)) != primitive::host_code &&
          ((bits != nullptr && isa<Function>(bits->getPointerOperand())) ||
           any_of(origins.of(other), is_function))) {
        operands.push_back(&test->getOperandUse(side));
      }
    }
  }
  return operands;
}

/// Whether an integer may be a pointer to a member function, and not something computed from one.
bool is_only_moved(const Value* value) {
  return value->getType()->isIntegerTy(64) &&
         isa<LoadInst, PHINode, SelectInst, FreezeInst, PtrToIntOperator>(value);
}

Constant* as_address(std::uint64_t number, LLVMContext& context) {
  return ConstantExpr::getIntToPtr(ConstantInt::get(Type::getInt64Ty(context), number),
                                   PointerType::getUnqual(context));
}

enum class FromMemory : std::uint8_t { no, perhaps, surely };

FromMemory is_from_memory(const Value& value, const Origins& origins) {
  if (const auto* bits = dyn_cast<PtrToIntOperator>(&value))
    return is_from_memory(*bits->getPointerOperand(), origins);
  if (!value.getType()->isPointerTy()) {
    if (isa<Constant>(value)) return FromMemory::no;
    const auto* load = dyn_cast<LoadInst>(&value);
    return load != nullptr && !origins.may_be(load->getPointerOperand(), Origins::Kind::local)
               ? FromMemory::surely
               : FromMemory::perhaps;
  }
  FromMemory most = FromMemory::no;
  for (const Origins::Object& object : origins.of(&value)) {
    if (object.kind == Origins::Kind::unknown)
      most = std::max(most, object.doubtful ? FromMemory::perhaps : FromMemory::surely);
  }
  return most;
}

/// A pointer to a member function is an integer, and so in no list of the block's pointers.
void note_place(Job& job, const Value& value) {
  const auto* load = dyn_cast<LoadInst>(&value);
  if (load == nullptr) return;
  APInt offset(64, 0);
  const Value* holder = load->getPointerOperand()->stripAndAccumulateConstantOffsets(
      load->getDataLayout(), offset, true);
  if (const std::optional<Place> place = place_in(*holder, offset.getZExtValue()))
    job.result.code_places.push_back(*place);
}

/// The host's address of a function would differ from its number, though the function is the same.
void translate_addresses_from_memory(Job& job) {
  const Origins origins(*job.entry);
  SmallVector<std::pair<Use*, FromMemory>> operands;
  for (Use* operand : compared_with_functions(origins, job)) {
    const auto* test = cast<ICmpInst>(operand->getUser());
    if (operand->get()->getType()->isPointerTy() ||
        (test->isEquality() && all_of(test->operand_values(), is_only_moved))) {
      operands.emplace_back(operand, is_from_memory(*operand->get(), origins));
    }
  }
  for (const auto [operand, from_memory] : operands) {
    if (from_memory == FromMemory::no) continue;
    job.result.wants_host_code = true;
    Value* value = operand->get();
    note_place(job, *value);
    auto* test = cast<ICmpInst>(operand->getUser());
    IRBuilder<> builder(test);
    Value* pointer = builder.CreateBitOrPointerCast(value, builder.getPtrTy());
    Value* own = pointer;
    for (const auto [index, number] : enumerate(job.host_numbers)) {
      if (number == 0) continue;
      own = builder.CreateSelect(emit_is_host_code(builder, pointer, index),
                                 as_address(number, builder.getContext()), own);
    }
    operand->set(builder.CreateBitOrPointerCast(own, value->getType()));
    if (from_memory == FromMemory::perhaps) continue;
    Value* bits = builder.CreatePtrToInt(own, builder.getInt64Ty());
    Value* is_hosts = builder.CreateICmpSGT(bits, builder.getInt64(0));
    // An odd integer stands for a virtual function.
    if (!value->getType()->isPointerTy())
      is_hosts = builder.CreateAnd(is_hosts, builder.CreateIsNull(builder.CreateAnd(bits, 1)));
    fail_if(is_hosts, *test, FailureKind::assertion, unknown_function_message);
  }
  describe_primitives(*job.module);
}

/// A recursive function is not inlined, and so does not learn from its callers that it is a guess.
void mark_guessed_functions(const Job& job) {
  const auto is_defined = [](const Function& function) { return !function.isDeclaration(); };
  if (count_if(*job.module, is_defined) == 1) return;
  SetVector<Function*> sure;
  sure.insert(job.entry);
  for (std::size_t i = 0; i < sure.size(); ++i) {
    for (const CallInst* call : all_of_kind<CallInst>(*sure[i])) {
      if (call->getCalledFunction() != nullptr && !follows_a_guess(*call))
        sure.insert(call->getCalledFunction());
    }
  }
  for (Function& function : *job.module) {
    if (sure.contains(&function)) continue;
    for (Instruction& instruction : instructions(function)) {
      if (instruction.getDebugLoc()) mark_as_guess(instruction);
    }
  }
}

}  // namespace

bool resolve_indirect_calls(Job& job) {
  SmallVector<CallInst*> calls;
  for (Function& function : *job.module) {
    for (CallInst* call : all_of_kind<CallInst>(function)) {
      if (call->isIndirectCall()) calls.push_back(call);
    }
  }
  if (calls.empty() && !takes_an_address(job)) return false;

  // A pointer that is called must be pinned, and so must one that is compared with a function.
  const Origins origins(*job.entry);
  const auto want_all = [&](const Value* pointer) {
    for (const Origins::Object& object : origins.of(pointer)) {
      if (object.kind == Origins::Kind::slot) want(job, object);
    }
  };
  for (const CallInst* call : calls) want_all(call->getCalledOperand());
  for (const Use* operand : compared_with_functions(origins, job)) want_all(operand->get());
  if (!job.result.complete()) return true;

  std::vector<std::pair<WeakVH, MapVector<Function*, bool>>> choices;
  for (CallInst* call : calls) choices.emplace_back(call, targets_of(*call, origins, job));
  for (const auto& [call, targets] : choices) {
    if (call != nullptr) choose_among(*cast<CallInst>(call), targets, job);
  }
  canonicalize_libm(*job.module);
  return !calls.empty();
}

void number_functions(Job& job) {
  mark_guessed_functions(job);
  if (!takes_an_address(job)) return;
  translate_addresses_from_memory(job);
  for (Function& function : *job.module) {
    const bool pinned = is_contained(job.pinned, &function);
    if (!pinned && !function.hasAddressTaken()) continue;
    const std::uint64_t number = number_of(function);
    Constant* address = as_address(number, function.getContext());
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
