// Turns a failed bounds check, an assertion or a throw into one primitive that does not return.
// The code that would build the exception goes with it, since it calls std::string and the like.
// Leaves: no invoke, no landing pad and no computed goto.

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/ValueHandle.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Whether a handler can let the thread go on. One that only cleans up and throws again cannot.
bool can_recover(const BasicBlock* pad) {
  bool catches = false;
  bool goes_on = false;
  for (const BasicBlock* block : depth_first(pad)) {
    catches |=
        any_of(*block, [](const Instruction& i) { return callee_name(i) == "__cxa_begin_catch"; });
    goes_on |= isa<ReturnInst>(block->getTerminator()) || is_contained(successors(block), pad);
  }
  return catches && goes_on;
}

/// Also for its const member functions, and for the lambdas in any of them.
bool is_in_namespace(const Function& function, StringRef mangled) {
  StringRef name = function.getName();
  return name.consume_front("_Z") && name.ltrim("ZNKRO").starts_with(mangled);
}

bool is_in_boost_math(const Function& function) { return is_in_namespace(function, "5boost4math"); }

void remove_unwinding(Function& function) {
  // The standard library catches only to clean up and throw again. Boost.Math catches to try
  // another method for extreme arguments, for which the thread then fails.
  const bool library = is_in_boost_math(function) || is_in_namespace(function, "St");
  const SmallVector<InvokeInst*> invokes = all_of_kind<InvokeInst>(function);
  DenseMap<const BasicBlock*, bool> catches;
  for (InvokeInst* invoke : invokes) {
    const auto [entry, fresh] = catches.try_emplace(invoke->getUnwindDest());
    if (fresh) entry->second = !library && can_recover(invoke->getUnwindDest());
    if (!entry->second) continue;
    refuse_if_reached(*invoke,
                      "it has a try block, but nothing can be caught in a kernel\n"
                      "Test for the condition instead, or catch the KernelException on the host.");
  }
  for (InvokeInst* invoke : invokes) changeToCall(invoke);
  EliminateUnreachableBlocks(function);
  function.setPersonalityFn(nullptr);
}

std::string first_literal(const CallBase& call) {
  for (const Value* argument : call.args()) {
    if (std::optional<std::string> text = literal_of(argument)) return *text;
  }
  return "";
}

std::string with_message(const std::string& type, const std::string& message) {
  return message.empty() ? type : type + ": " + message;
}

/// The standard library's formats explain each name with a number, which a failure cannot carry.
std::string without_placeholders(StringRef format) {
  return join(split(format, " (which is %zu)"), "");
}

/// The type of the throw that starts at `allocation`, and the first literal that goes into it.
std::string describe_throw(const CallInst& allocation) {
  std::string message;
  for (const BasicBlock* block : depth_first(allocation.getParent())) {
    const auto first = block == allocation.getParent() ? allocation.getIterator() : block->begin();
    for (const Instruction& instruction : make_range(first, block->end())) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (call == nullptr || role_of(*call) != Role::none) continue;
      if (callee_name(*call) == "__cxa_throw") {
        const std::string info =
            demangle(original_name(*cast<GlobalValue>(call->getArgOperand(1))));
        return with_message(shortened(info.substr(StringRef("typeinfo for ").size())), message);
      }
      if (message.empty()) message = first_literal(*call);
    }
    // `throw "text"` stores the pointer.
    for (const User* user : allocation.users()) {
      const auto* store = dyn_cast<StoreInst>(user);
      if (store != nullptr) message = literal_of(store->getValueOperand()).value_or(message);
    }
  }
  return with_message("an exception", message);
}

std::string describe_assertion(const CallInst& call, unsigned condition, unsigned file) {
  const std::string path = literal_of(call.getArgOperand(file)).value_or("");
  return literal_of(call.getArgOperand(condition)).value_or("assertion") + " (" +
         sys::path::filename(path).str() + ":" +
         std::to_string(constant_argument(call, file + 1).value_or(0)) + ")";
}

void cut_in_boost_math(CallInst& call) {
  const StringRef name = callee_name(call);
  if (name.starts_with("_ZN5boost4math8policies6detail11raise_errorI")) {
    // It would format its message with a stream, in a copy at each of hundreds of checks.
    const std::string type = StringRef(demangle(name)).split('<').second.split(',').first.str();
    BasicBlock* block = call.getParent();
    fail_instead(call, FailureKind::exception, call.getArgOperand(1));
    cast<CallInst>(block->getTerminator()->getPrevNode())
        ->addFnAttr(Attribute::get(block->getContext(), thrown_attribute, type));
  } else if (name.contains("scoped_lock") || name.contains("lock_guard")) {
    fail_instead(call, FailureKind::assertion,
                 "for these arguments Boost.Math extends a table that only the host has. Compute "
                 "the value there");
  } else if (name == "llvm.x86.sse.stmxcsr") {
    // It asks only whether subnormals are flushed, which in a kernel they never are.
    IRBuilder<> builder(&call);
    replace(call, builder.CreateStore(builder.getInt32(0), call.getArgOperand(0)));
  }
}

void cut(CallInst& call, bool bounds_checks) {
  const StringRef name = callee_name(call);
  if (call.isIndirectCall()) {
    fail_if(IRBuilder<>(&call).CreateIsNull(call.getCalledOperand()), call, FailureKind::assertion,
            "call through a null function pointer");
  } else if (name == primitive::fail_bounds && !bounds_checks) {
    changeToUnreachable(&call);
  } else if (name == primitive::fail_bounds) {
    fail_instead(call, FailureKind::bounds,
                 Constant::getNullValue(call.getCalledOperand()->getType()), call.getArgOperand(0),
                 call.getArgOperand(1));
  } else if (name == primitive::fail_shapes) {
    fail_instead(call, FailureKind::assertion, call.getArgOperand(0), call.getArgOperand(1),
                 call.getArgOperand(2));
  } else if (name == primitive::fail) {
    fail_instead(call, FailureKind::assertion, call.getArgOperand(0));
  } else if (name == "__cxa_allocate_exception") {
    fail_instead(call, FailureKind::exception, describe_throw(call));
  } else if (name == "__cxa_bad_cast" || name == "__cxa_bad_typeid") {
    fail_instead(call, FailureKind::exception, "std::" + name.split("__cxa_").second.str());
  } else if (name == "__assert_fail") {
    fail_instead(call, FailureKind::assertion, describe_assertion(call, 0, 1));
  } else if (name.contains("__glibcxx_assert_fail") && call.arg_size() == 4) {
    fail_instead(call, FailureKind::assertion, describe_assertion(call, 3, 0));
  } else if (is_contained({"abort", "exit", "_Exit", "_exit", "quick_exit", "_ZSt9terminatev",
                           "llvm.trap", "__cxa_rethrow"},
                          name)) {
    fail_instead(call, FailureKind::assertion, name == "llvm.trap" ? "trap" : readable(name));
  } else if (name.starts_with("_ZSt") && name.contains("__throw_")) {
    const std::string helper = demangle(name);
    StringRef type = StringRef(helper).split("__throw_").second.split('(').first;
    std::string message = first_literal(call);
    if (type.consume_back("_fmt")) message = without_placeholders(message);
    fail_instead(call, FailureKind::exception, with_message("std::" + type.str(), message));
  } else if (is_in_boost_math(*call.getFunction())) {
    cut_in_boost_math(call);
  }
}

}  // namespace

void cut_failures(Function& function, bool bounds_checks) {
  remove_unwinding(function);
  // LLVM would delete a jump to labels whose addresses only a variable of the host holds.
  for (IndirectBrInst* jump : all_of_kind<IndirectBrInst>(function)) {
    refuse_if_reached(*jump, "it uses a computed goto\nUse a switch.");
    fail_instead(*jump, FailureKind::assertion, unreachable_message);
  }
  // A cut deletes the calls after it.
  const SmallVector<CallInst*> calls = all_of_kind<CallInst>(function);
  for (const WeakVH& handle : SmallVector<WeakVH>(calls.begin(), calls.end())) {
    if (handle != nullptr) cut(*cast<CallInst>(handle), bounds_checks);
  }
  EliminateUnreachableBlocks(function);
}

}  // namespace ingot::compiler
