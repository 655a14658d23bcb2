// The code that records a failure is a dozen instructions and a branch. A kernel with many checks
// calls one copy of it. That copy takes only the record, so it needs nothing of the thread that
// calls it, and can be called from code that many checks share.

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"
#include "targets/cpu/codegen/passes.hpp"

namespace ingot::compiler {

using namespace llvm;

void call_on_failure(Function& function) {
  Module& module = *function.getParent();
  // A failure must then also tell the threads that wait.
  if (!calls_to(module, primitive::waits_in_vain).empty()) return;
  for (CallInst* call : all_of_kind<CallInst>(function)) {
    if (callee_name(*call) != primitive::record_failure) continue;
    IRBuilder<> builder(call);
    SmallVector<Value*> arguments{
        emit_call(builder, primitive::failure_record, builder.getPtrTy())};
    append_range(arguments, call->args());
    replace(*call, emit_call(builder, "cpu_write_failure", builder.getVoidTy(), arguments));
  }
}

}  // namespace ingot::compiler
