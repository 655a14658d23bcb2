// Makes room in the argument block for the launch to describe its heap. A kernel that never
// allocates gets none, and so nothing that it frees is the heap's.

#include "abi/heap.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {

using namespace llvm;

void place_heap(Job& job) {
  if (!calls_to(*job.module, primitive::heap_allocate).empty()) {
    job.extend_block(1, Align(1));  // The slot is never 0.
    job.result.info.heap_slot = job.extend_block(sizeof(abi::Heap), Align::Of<abi::Heap>());
    return;
  }
  for (const char* name : {primitive::heap_free, primitive::heap_room, primitive::heap_bytes,
                           primitive::heap_unwind, primitive::in_heap}) {
    for (CallInst* call : calls_to(*job.module, name))
      replace(*call, call->use_empty() ? nullptr : Constant::getNullValue(call->getType()));
  }
}

}  // namespace ingot::compiler
