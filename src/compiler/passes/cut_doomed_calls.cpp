// A host call that can only be followed by a failure, as when a message is built before a throw,
// becomes that failure. Needs: callees inlined.

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Library code on the way has failures of its own; the user's is the least deeply inlined.
const CallInst* failure_after(const BasicBlock& start) {
  const CallInst* best = nullptr;
  for (const BasicBlock* block : depth_first(&start)) {
    for (const Instruction& instruction : *block) {
      if (callee_name(instruction) != primitive::failure) continue;
      const auto& call = cast<CallInst>(instruction);
      if (constant_argument(call, 0) == static_cast<std::uint64_t>(FailureKind::bounds) ||
          !isa<Constant>(call.getArgOperand(1)) ||
          literal_of(call.getArgOperand(1)) == unreachable_message) {
        continue;
      }
      if (best == nullptr || inline_depth(call) < inline_depth(*best)) best = &call;
    }
  }
  return best;
}

bool cut_one(Function& function) {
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
      if (call == nullptr || role_of(*call) != Role::none || objection_to(*call).empty()) continue;
      const CallInst* failure = failure_after(*block);
      if (failure == nullptr) continue;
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
    while (!function.isDeclaration() && cut_one(function)) changed = true;
  }
  return changed;
}

}  // namespace ingot::compiler
