// A host call that can only be followed by a failure, as when a message is built before a throw,
// becomes that failure. So does the allocation of such a message, which spares the kernel a heap.
// Needs: callees inlined.

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

bool is_in_header(const DILocation* at, StringRef part) {
  return at != nullptr && at->getFilename().contains(part);
}

bool is_for_a_string(const CallInst& allocation) {
  for (const DILocation* at = allocation.getDebugLoc(); at != nullptr; at = at->getInlinedAt()) {
    if (is_in_header(at, "/bits/basic_string.")) return true;
  }
  return false;
}

/// Library code on the way has failures of its own; the user's is the least deeply inlined.
const CallInst* failure_after(const BasicBlock& start) {
  const CallInst* best = nullptr;
  for (const BasicBlock* block : depth_first(&start)) {
    for (const Instruction& instruction : *block) {
      if (callee_name(instruction) != primitive::failure) continue;
      const auto& call = cast<CallInst>(instruction);
      if (constant_argument(call, 0) == static_cast<std::uint64_t>(FailureKind::bounds) ||
          constant_argument(call, 0) == static_cast<std::uint64_t>(FailureKind::memory) ||
          !isa<Constant>(call.getArgOperand(1)) ||
          literal_of(call.getArgOperand(1)) == unreachable_message) {
        continue;
      }
      if (best == nullptr || inline_depth(call) < inline_depth(*best)) best = &call;
    }
  }
  return best;
}

bool cut_one(Function& function, bool has_heap) {
  df_iterator_default_set<BasicBlock*> can_return;
  for (ReturnInst* exit : all_of_kind<ReturnInst>(function)) {
    for (const BasicBlock* block : inverse_depth_first_ext(exit->getParent(), can_return)) {
      std::ignore = block;
    }
  }
  for (BasicBlock* block : depth_first(&function)) {
    if (can_return.contains(block)) continue;
    for (Instruction& instruction : *block) {
      const auto* call = dyn_cast<CallInst>(&instruction);
      const bool allocates = callee_name(instruction) == primitive::heap_allocate;
      if (allocates ? has_heap && !is_for_a_string(*call)
                    : call == nullptr || callee_name(*call).starts_with(primitive::prefix) ||
                          objection_to(*call).empty()) {
        continue;
      }
      const CallInst* failure = failure_after(*block);
      // A string that grows without end must find the heap full, not its length too great.
      if (failure == nullptr ||
          (allocates && has_heap && is_in_header(failure->getDebugLoc(), "/bits/"))) {
        continue;
      }
      instruction.setDebugLoc(failure->getDebugLoc());
      fail_instead(instruction,
                   static_cast<FailureKind>(constant_argument(*failure, 0).value_or(0)),
                   failure->getArgOperand(1));
      EliminateUnreachableBlocks(function);
      return true;
    }
  }
  return false;
}

}  // namespace

bool cut_doomed_calls(Job& job) {
  bool changed = false;
  for (Function& function : *job.module) {
    while (!function.isDeclaration() && cut_one(function, !job.is_export())) changed = true;
  }
  return changed;
}

}  // namespace ingot::compiler
