// Puts what `alloca` and variable-length arrays ask for on the heap. A function chains its blocks,
// and the last one stands for the stack pointer: restoring that, or returning, frees the later
// ones. Needs: callees inlined and simplified, so that sizes which are constant have become so.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/bitcode.hpp"
#include "compiler/embedded.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr const char* aligned_new = "_ZnwmSt11align_val_t";

void move_to_heap(Function& function, ArrayRef<AllocaInst*> arrays) {
  IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  PointerType* pointer = builder.getPtrTy();
  AllocaInst* last = emit_alloca(function, pointer);
  IRBuilder<>(last->getNextNode()).CreateStore(ConstantPointerNull::get(pointer), last);
  const auto unwind = [&](Instruction* at, Value* kept) {
    builder.SetInsertPoint(at);
    emit_call(builder, primitive::heap_unwind, builder.getVoidTy(),
              {builder.CreateLoad(pointer, last), kept});
    builder.CreateStore(kept, last);
  };
  for (AllocaInst* array : arrays) {
    builder.SetInsertPoint(array);
    const std::uint64_t element = std::max<std::uint64_t>(
        function.getDataLayout().getTypeAllocSize(array->getAllocatedType()), 1);
    // A size that overflows must stay too large.
    Value* count = builder.CreateBinaryIntrinsic(
        Intrinsic::umin, builder.CreateZExtOrTrunc(array->getArraySize(), builder.getInt64Ty()),
        builder.getInt64(~std::uint64_t{0} / element));
    Value* memory = emit_call(builder, aligned_new, pointer,
                              {builder.CreateMul(count, builder.getInt64(element)),
                               builder.getInt64(array->getAlign().value())});
    emit_call(builder, primitive::heap_chain, builder.getVoidTy(),
              {memory, builder.CreateLoad(pointer, last)});
    builder.CreateStore(memory, last);
    replace(*array, memory);
  }
  for (IntrinsicInst* call : all_of_kind<IntrinsicInst>(function)) {
    if (call->getIntrinsicID() == Intrinsic::stacksave) {
      replace(*call, IRBuilder<>(call).CreateLoad(pointer, last));
    } else if (call->getIntrinsicID() == Intrinsic::stackrestore) {
      unwind(call, call->getArgOperand(0));
      call->eraseFromParent();
    }
  }
  for (ReturnInst* exit : all_of_kind<ReturnInst>(function))
    unwind(exit, ConstantPointerNull::get(pointer));
}

}  // namespace

void allocate_variable_arrays(Module& module) {
  for (Function& function : module) {
    SmallVector<AllocaInst*> arrays = all_of_kind<AllocaInst>(function);
    erase_if(arrays, [](const AllocaInst* variable) { return variable->isStaticAlloca(); });
    if (!arrays.empty()) move_to_heap(function, arrays);
  }
  if (calls_to(module, aligned_new).empty()) return;
  link_library(module, support_library());
  for (CallInst* call : calls_to(module, aligned_new)) {
    InlineFunctionInfo info;
    InlineFunction(*call, info);
  }
  module.getFunction(aligned_new)->eraseFromParent();
  describe_primitives(module);
}

}  // namespace ingot::compiler
