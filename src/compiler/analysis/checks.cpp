#include "compiler/analysis/checks.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr const char* kept_metadata = "ingot.kept";

std::int64_t constant_in(const SCEV* value) {
  if (isa<SCEVAddExpr, SCEVAddRecExpr>(value)) return constant_in(value->operands().front());
  const auto* constant = dyn_cast<SCEVConstant>(value);
  return constant != nullptr && constant->getAPInt().isSignedIntN(29)
             ? constant->getAPInt().getSExtValue()
             : 0;
}

}  // namespace

/// A failure is a cold call, before and after a target has bound it. The way out of a loop may lead
/// there through blocks of its own.
bool leads_to_failure(const BasicBlock* block) {
  for (int step = 0; step < 4 && block != nullptr; ++step, block = block->getUniqueSuccessor()) {
    if (any_of(*block, [](const Instruction& instruction) {
          return isa<CallInst>(instruction) &&
                 cast<CallInst>(instruction).hasFnAttr(Attribute::Cold);
        })) {
      return true;
    }
  }
  return false;
}

std::optional<Check> check_at(BasicBlock& block) {
  auto* branch = dyn_cast<BranchInst>(block.getTerminator());
  if (branch == nullptr || branch->isUnconditional() || isa<Constant>(branch->getCondition()) ||
      is_kept(&block)) {
    return std::nullopt;
  }
  const bool first_fails = leads_to_failure(branch->getSuccessor(0));
  if (first_fails == leads_to_failure(branch->getSuccessor(1))) return std::nullopt;
  return Check{branch, first_fails ? 1U : 0U};
}

void keep_checks(ArrayRef<BasicBlock*> blocks) {
  SmallPtrSet<const BasicBlock*, 16> seen;
  for (BasicBlock* block : blocks) {
    block->getTerminator()->setMetadata(kept_metadata, MDNode::get(block->getContext(), {}));
    seen.insert(block);
    if (any_of(successors(block), [&](const BasicBlock* next) { return seen.contains(next); }))
      keep_rolled(*block);
  }
}

bool is_kept(const BasicBlock* block) { return block->getTerminator()->hasMetadata(kept_metadata); }

void keep_rolled(BasicBlock& latch) {
  LLVMContext& context = latch.getContext();
  MDNode* hint = MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable"));
  latch.getTerminator()->setMetadata(LLVMContext::MD_loop,
                                     makePostTransformationMetadata(context, nullptr, {}, hint));
}

void drop_removed_checks(Function& function) {
  for (BasicBlock& block : function) ConstantFoldTerminator(&block, true);
  EliminateUnreachableBlocks(function);
}

bool may_be_copied(const BasicBlock& block) {
  return none_of(block, [](const Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    return isa<AllocaInst>(instruction) || (call != nullptr && call->isConvergent());
  });
}

bool may_change(const Instruction& write, const LoadInst& load) {
  return !load.hasMetadata(LLVMContext::MD_invariant_load) &&
         ScopedNoAliasAAResult::mayAliasInScopes(load.getMetadata(LLVMContext::MD_alias_scope),
                                                 write.getMetadata(LLVMContext::MD_noalias));
}

SmallVector<BasicBlock*> copy_blocks(ArrayRef<BasicBlock*> blocks, ValueToValueMapTy& copies) {
  SmallVector<BasicBlock*> copied;
  for (BasicBlock* block : blocks) {
    copies[block] = copied.emplace_back(CloneBasicBlock(block, copies, "", block->getParent()));
  }
  remapInstructionsInBlocks(copied, copies);
  const SmallPtrSet<const BasicBlock*, 16> inside(from_range, blocks);
  SmallPtrSet<const BasicBlock*, 16> done;
  for (BasicBlock* block : blocks) {
    for (BasicBlock* exit : successors(block)) {
      if (inside.contains(exit) || !done.insert(exit).second) continue;
      for (PHINode& phi : exit->phis()) {
        for (const unsigned i : seq(phi.getNumIncomingValues())) {
          if (!inside.contains(phi.getIncomingBlock(i))) continue;
          Value* copy = copies.lookup(phi.getIncomingValue(i));
          phi.addIncoming(copy != nullptr ? copy : phi.getIncomingValue(i),
                          cast<BasicBlock>(copies[phi.getIncomingBlock(i)]));
        }
      }
    }
  }
  return copied;
}

Evolution::Evolution(Function& function)
    : dominators(function),
      loops(dominators),
      known(function.getParent()->getTargetTriple()),
      library(known),
      assumptions(function),
      scalars(function, library, assumptions, dominators, loops) {}

void Evolution::normalise(Loop& loop) {
  simplifyLoop(&loop, &dominators, &loops, &scalars, &assumptions, nullptr, false);
  formLCSSARecursively(loop, dominators, &loops, &scalars);
}

std::pair<const SCEV*, std::int64_t> split_constant(ScalarEvolution& scalars, const SCEV* value) {
  const std::int64_t constant = constant_in(value);
  return {scalars.getMinusSCEV(value, scalars.getConstant(value->getType(), constant, true)),
          constant};
}

}  // namespace ingot::compiler
