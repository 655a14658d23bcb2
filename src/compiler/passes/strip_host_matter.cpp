// Removes what belongs to the host's build: its CPU and optimisation attributes, sanitizer and
// coverage instrumentation, reference counting, and the branches that only the host takes.

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

bool reports_undefined_behaviour(const BasicBlock& block) {
  return any_of(block, [](const Instruction& instruction) {
    const StringRef name = callee_name(instruction);
    return name.starts_with("__ubsan_handle_") || name == "llvm.ubsantrap";
  });
}

void skip_sanitizer_checks(Function& function) {
  for (BranchInst* branch : all_of_kind<BranchInst>(function)) {
    if (!branch->isConditional() || !branch->hasMetadata(LLVMContext::MD_nosanitize)) continue;
    for (const unsigned side : {0U, 1U}) {
      if (reports_undefined_behaviour(*branch->getSuccessor(side))) {
        branch->setCondition(ConstantInt::getBool(function.getContext(), side == 1));
      }
    }
  }
}

bool means_nothing_in_a_kernel(StringRef name) {
  return name == primitive::retain || name == primitive::release || name.starts_with("__ubsan_") ||
         name.starts_with("__asan_") || name.starts_with("__sanitizer_") ||
         name.starts_with("llvm.instrprof.") || name.starts_with("llvm.lifetime.") ||
         name == "llvm.fake.use" || name.starts_with("llvm.prefetch");
}

/// "stdout" or "stderr", if the call prints to a stream and that is one of them.
StringRef standard_stream(const CallBase& call, StringRef name) {
  if (!is_contained({"fprintf", "__fprintf_chk"}, name)) return {};
  const auto* load = dyn_cast<LoadInst>(call.getArgOperand(0));
  const auto* stream =
      load == nullptr ? nullptr : dyn_cast<GlobalVariable>(load->getPointerOperand());
  const StringRef symbol = stream == nullptr ? "" : original_name(*stream);
  return symbol == "stdout" || symbol == "stderr" ? symbol : "";
}

/// The C library's ways to print become one primitive before LLVM can rewrite them.
void unify_printing(CallBase& call, StringRef name) {
  IRBuilder<> builder(&call);
  SmallVector<Value*> arguments(call.args());
  const StringRef stream = standard_stream(call, name);
  if (!stream.empty()) arguments.erase(arguments.begin());
  if (name.ends_with("_chk")) {
    arguments.erase(arguments.begin());
  } else if (!name.ends_with("printf")) {
    arguments.insert(arguments.begin(), builder.CreateGlobalString(name == "puts" ? "%s\n" : "%c"));
  }
  const FunctionCallee print = call.getModule()->getOrInsertFunction(
      primitive::printf, FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, true));
  CallInst* unified = builder.CreateCall(print, arguments);
  if (stream == "stderr") unified->addFnAttr(Attribute::get(call.getContext(), stream));
  if (auto* invoke = dyn_cast<InvokeInst>(&call)) {
    replace(*changeToCall(invoke), builder.getInt32(0));
  } else {
    replace(call, builder.getInt32(0));
  }
}

void strip_attributes(Function& function) {
  // Without optimisation Clang marks everything noinline, and then the mark says nothing.
  const bool keep_call = function.hasFnAttribute(Attribute::NoInline) && !function.hasOptNone();
  function.setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  if (keep_call) function.addFnAttr(Attribute::NoInline);
  function.setDoesNotThrow();
  function.setConvergent();
  function.setSection("");
  function.setVisibility(GlobalValue::DefaultVisibility);
  function.setPrologueData(nullptr);
  function.eraseMetadata(LLVMContext::MD_func_sanitize);
  // What the launch knows about aliasing replaces `restrict`.
  for (Argument& argument : function.args()) argument.removeAttr(Attribute::NoAlias);
}

}  // namespace

void strip_host_matter(Function& function) {
  strip_attributes(function);
  skip_sanitizer_checks(function);
  for (CallBase* call : all_of_kind<CallBase>(function)) {
    const StringRef name = callee_name(*call);
    call->setAttributes(call->getAttributes().removeFnAttributes(function.getContext()));
    if (name == primitive::in_kernel) {
      replace(*call, ConstantInt::getTrue(function.getContext()));
    } else if (name == "_ZN9__gnu_cxx20__is_single_threadedEv" && isa<CallInst>(call)) {
      // Or a `shared_ptr` would count its owners without atomics.
      replace(*call, ConstantInt::getFalse(function.getContext()));
    } else if (name.starts_with("llvm.expect.") || name.starts_with("llvm.threadlocal.address")) {
      replace(*call, call->getArgOperand(0));
    } else if (name == "_ZN5Eigen9nbThreadsEv" && isa<CallInst>(call)) {
      // With -fopenmp, Eigen would share a product among the host's threads.
      replace(*call, ConstantInt::get(call->getType(), 1));
    } else if (name == "__kmpc_global_thread_num") {
      // A function asks as it starts, even if its parallel region is never reached.
      call->setDoesNotAccessMemory();
      call->setDoesNotThrow();
      call->addFnAttr(Attribute::WillReturn);
    } else if (is_contained({"printf", "__printf_chk", "puts", "putchar"}, name) ||
               !standard_stream(*call, name).empty()) {
      unify_printing(*call, name);
    } else if (means_nothing_in_a_kernel(name) && isa<CallInst>(call) && call->use_empty()) {
      call->eraseFromParent();
    }
  }
  for (BasicBlock& block : function) {
    SimplifyInstructionsInBlock(&block);
    ConstantFoldTerminator(&block, true);
  }
}

}  // namespace ingot::compiler
