// Finds everything in a kernel that has no device form. What may be called is an allow-list: the
// primitives, libm, and LLVM's portable intrinsics.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include "abi/matched_names.hpp"
#include "abi/stacks.hpp"
#include "compiler/analysis/origins.hpp"
#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/objection.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr std::uint64_t most_private_bytes = 500 * 1024;

bool is_portable(const Function& intrinsic) {
  const Intrinsic::ID id = intrinsic.getIntrinsicID();
  if (is_contained({Intrinsic::memcpy, Intrinsic::memcpy_inline, Intrinsic::memmove,
                    Intrinsic::memset, Intrinsic::assume, Intrinsic::lifetime_start,
                    Intrinsic::lifetime_end, Intrinsic::stacksave, Intrinsic::stackrestore},
                   id)) {
    return true;
  }
  return !intrinsic.isTargetIntrinsic() && intrinsic.isSpeculatable();
}

std::string objection_to_symbol(StringRef name) {
  const std::string call = "it calls " + readable(name);
  if (name.starts_with("__cxa_guard") || name == "__cxa_atexit") {
    return "it initialises a static local variable, which takes a host\nMake that constexpr, or "
           "pass its value in.";
  }
  if (name.starts_with("pthread_mutex_") || name.starts_with("pthread_rwlock_")) {
    return "it locks a mutex, which exists only on the host\nUse an atomic, or parallel_reduce.";
  }
  if (name.contains("St13random_device")) {
    return "it uses std::random_device, which exists only on the host\nDraw a seed before the "
           "launch, and seed each thread's engine with that and the thread's index.";
  }
  if (name.starts_with("omp_set_lock") || name.starts_with("omp_unset_lock")) {
    return "it uses a mutex, which exists only on the host\nUpdate the shared value with an "
           "atomic, "
           "or compute it with parallel_reduce.";
  }
  if (name == "__errno_location") {
    return "it uses errno, which exists only on the host\nTest the result instead. For std::stoi "
           "and its kin, use std::from_chars or strtol, and parse reals before the launch.";
  }
  if (is_contained({"rand", "srand", "random", "srandom", "drand48", "lrand48", "srand48"}, name)) {
    return call +
           ", whose state exists only on the host\nGive each thread an engine of <random>, or use "
           "rand_r, seeded with its index.";
  }
  if (name.starts_with("_ZNSo") || name.starts_with("_ZStls") || name.contains("ostream")) {
    return call + ", but streams exist only on the host\nUse ingot::println or std::printf.";
  }
  if (name.starts_with("_ZSt") || name.starts_with("_ZNSt") || name.starts_with("_ZNKSt")) {
    return call +
           ", which exists only on the host\nThat part of the standard library is not in its "
           "headers. Call it before the launch and pass in the result.";
  }
  return call +
         ", which exists only on the host\nIf the function is yours, compile its file with "
         "Ingot's plugin too. Otherwise call it before the launch and pass in the result.";
}

std::string objection_in_range(Role role, const char* action) {
  if (role != Role::geometry && role != Role::group && role != Role::barrier &&
      role != Role::simd) {
    return "";
  }
  return "it uses thread positions, threadgroup memory, a barrier or a SIMD-group function, but " +
         std::string(action) +
         " chooses its own groups\nUse the index that it passes, or use launch.";
}

/// Whether it belongs to the function of a `parallel_reduce`, and not to the kernel around that.
bool is_reduced(const Instruction& instruction) {
  for (const DILocation* at = instruction.getDebugLoc(); at != nullptr; at = at->getInlinedAt()) {
    if (at->getScope()->getSubprogram()->getName().contains(abi::matched::reduced_function))
      return true;
  }
  return false;
}

std::string objection_to_primitive(const CallInst& call, int rank) {
  const StringRef name = callee_name(call);
  if (name == primitive::refuse) return literal_of(call.getArgOperand(0)).value_or("it is refused");
  if (name == primitive::require_constant && !isa<ConstantInt>(call.getArgOperand(0))) {
    return literal_of(call.getArgOperand(1)).value_or("an argument must be a constant") +
           "\nUse a literal, a template argument or specialize().";
  }
  if (rank > 0) return objection_in_range(role_of(name), "parallel_for");
  if (is_reduced(call)) return objection_in_range(role_of(name), "parallel_reduce");
  if (role_of(name) != Role::group) return "";
  return "it asks for threadgroup memory that cannot be placed\nA dynamic slot is a constant from "
         "0 "
         "to 7, and elements are aligned to at most 1024 bytes.";
}

bool is_extended_float(const Type* type) {
  return type->getScalarType()->isFP128Ty() ||
         (type->isVectorTy() && type->getScalarType()->isX86_FP80Ty());
}

std::string objection_to_instruction(const Instruction& instruction) {
  if (is_extended_float(instruction.getType()) ||
      any_of(instruction.operands(),
             [](const Use& use) { return is_extended_float(use->getType()); })) {
    return "it computes with __float128 or a vector of long doubles, which a GPU does not "
           "have\nUse double or long double.";
  }
  if (isa<CallBrInst, VAArgInst>(instruction)) {
    return "it uses asm goto or C varargs\nUse a plain goto, or a variadic template.";
  }
  if (instruction.isAtomic() && !isa<FenceInst>(instruction)) {
    Type* type = isa<LoadInst, StoreInst>(instruction) ? getLoadStoreType(&instruction)
                                                       : instruction.getOperand(1)->getType();
    if (instruction.getDataLayout().getTypeStoreSize(type) > 8) {
      return "it uses an atomic wider than 64 bits\nSplit the value, or guard it with a lock.";
    }
  }
  return "";
}

std::string name_of(const Value& variable) {
  return "'" + readable(original_name(cast<GlobalValue>(variable))) + "'";
}

/// What is wrong with a function that may never be called is left for a thread that does call it.
class Offences {
 public:
  explicit Offences(Job& job) : job_(job) {}

  void add(Instruction& at, const std::string& message) {
    if (!follows_a_guess(at)) {
      job_.refuse(at, message);
    } else if (!isa<PHINode>(at)) {
      deferred_.emplace_back(&at, message);
    }
  }

  void report() {
    job_.stop_if_refused();
    for (const auto& [at, message] : deferred_) {
      if (at == nullptr) continue;
      const auto [what, fix] = StringRef(message).split('\n');
      fail_instead(*cast<Instruction>(at), FailureKind::assertion,
                   ("in a function that is called through a pointer, " + what + ". " + fix).str());
    }
    if (deferred_.empty()) return;
    for (Function& function : *job_.module) {
      if (!function.isDeclaration()) removeUnreachableBlocks(function);
    }
    job_.drop_unused();
    describe_primitives(*job_.module);
  }

 private:
  Job& job_;
  std::vector<std::pair<WeakVH, std::string>> deferred_;
};

/// Follows constants too, since a constant table may hold a variable's address.
void check_globals(Offences& offences, Instruction& user, const Value* value, bool in_table,
                   SmallPtrSetImpl<const Value*>& seen) {
  const auto* constant = dyn_cast<Constant>(value);
  if (constant == nullptr || isa<ConstantData, Function>(constant)) return;
  const auto* variable = dyn_cast<GlobalVariable>(constant);
  if (variable == nullptr || !variable->isDeclaration()) {
    if (!seen.insert(constant).second) return;
    for (const Value* operand : constant->operands()) {
      check_globals(offences, user, operand, in_table || variable != nullptr, seen);
    }
  } else if (const MDNode* objection = variable->getMetadata(objection_metadata)) {
    offences.add(user, cast<MDString>(objection->getOperand(0))->getString().str());
  } else if (variable->isThreadLocal()) {
    offences.add(user, "it uses the thread_local variable " + name_of(*variable) +
                           "\nPass its value as an argument.");
  } else if (in_table) {
    offences.add(user, "it reads a constant that holds the address of the variable " +
                           name_of(*variable) + "\nUse that variable directly.");
  } else if (!is_threadgroup_memory(*variable) && BlockLayout::of(*variable).size == 0) {
    offences.add(user, "it reads " + name_of(*variable) +
                           ", whose size is not known in this file\nDeclare it with its size.");
  }
}

void check_writes(Job& job, Offences& offences) {
  const Origins origins(*job.entry);
  for (const Origins::Access& access : origins.accesses()) {
    if (!access.writes || access.escapes) continue;
    // Through private memory, a pointer only may be any of those that were stored there, so
    // `guard_pointers` tests it.
    const auto objects = origins.of(access.pointer);
    SmallVector<const Value*> direct;
    getUnderlyingObjects(access.pointer, direct, nullptr, 0);
    const bool private_too = any_of(
        objects, [](const Origins::Object& object) { return object.kind == Origins::Kind::local; });
    for (const Origins::Object& object : objects) {
      if (object.kind != Origins::Kind::holder ||
          ((private_too || object.doubtful) && !is_contained(direct, object.value)))
        continue;
      offences.add(
          *access.instruction,
          isa<Argument>(object.value)
              ? "it writes to an argument or capture that all threads share\nCopy it into a "
                "local variable first."
              : "it writes to the global variable " + name_of(*object.value) +
                    ", of which a kernel has only a copy\nWrite to an Array instead.");
    }
  }
}

}  // namespace

std::string objection_to(const CallBase& call) {
  if (call.isInlineAsm()) return "it has inline assembly\nWrite that part in C++.";
  const auto* callee = dyn_cast<Function>(call.getCalledOperand());
  if (callee == nullptr || !callee->isDeclaration()) return "";
  const StringRef name = callee->getName();
  if (callee->isIntrinsic()) {
    if (is_portable(*callee)) return "";
    return "it uses " + name.str() +
           ", which is particular to the host\nWrite that part in plain C++.";
  }
  return is_libm(name) || role_of(name) != Role::none ? "" : objection_to_symbol(name);
}

void validate(Job& job) {
  Offences offences(job);
  SmallPtrSet<const Value*, 32> seen;
  for (Function& function : *job.module) {
    for (Instruction& instruction : instructions(function)) {
      std::string objection = objection_to_instruction(instruction);
      if (const auto* call = dyn_cast<CallInst>(&instruction);
          call != nullptr && objection.empty()) {
        objection = role_of(*call) == Role::none ? objection_to(*call)
                                                 : objection_to_primitive(*call, job.request.rank);
      }
      if (job.is_export() && callee_name(instruction) == primitive::heap_allocate) {
        objection =
            "it allocates, but an exported kernel has no heap\nUse std::array or a threadgroup "
            "array, or pass in an Array.";
      }
      if (!objection.empty()) offences.add(instruction, objection);
      for (const Value* operand : instruction.operands()) {
        check_globals(offences, instruction, operand, false, seen);
      }
      // The same constant may be used where it matters.
      if (follows_a_guess(instruction)) seen.clear();
    }
  }
  check_writes(job, offences);
  offences.report();
  for (CallInst* call : calls_to(*job.module, primitive::require_constant)) call->eraseFromParent();
}

void validate_private_memory(Job& job) {
  std::uint64_t bytes = 0;
  for (const AllocaInst* variable : all_of_kind<AllocaInst>(*job.entry)) {
    bytes += variable->getAllocationSize(variable->getDataLayout()).value_or(TypeSize::getZero());
  }
  // So that every device refuses the same kernels.
  if (!calls_to(*job.module, primitive::leave_stack).empty())
    bytes -= std::min<std::uint64_t>(bytes, abi::own_stack_bytes);
  if (bytes <= most_private_bytes) return;
  job.refuse(*job.entry->getEntryBlock().getTerminator(),
             "each thread needs " + std::to_string(bytes) +
                 " bytes of local variables, and the limit is " +
                 std::to_string(most_private_bytes) + "\nKeep large data in an Array.");
  job.stop_if_refused();
}

}  // namespace ingot::compiler
