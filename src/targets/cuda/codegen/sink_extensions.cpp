// A check that fails reports its index and extent in 64 bits. If they are widened before the check,
// that takes two instructions and two registers where nothing fails, and the address cannot be one
// multiply-add of the narrow index. So each block widens for itself.

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/analysis/checks.hpp"
#include "compiler/ir.hpp"
#include "targets/cuda/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// LLVM's code generator would move an extension that it recognises up to the load of its operand.
Value* emit_hidden(IRBuilderBase& builder, CastInst& extension) {
  FunctionType* type = FunctionType::get(extension.getDestTy(), {extension.getSrcTy()}, false);
  const char* text = isa<SExtInst>(extension) ? "cvt.s64.s32 $0, $1;" : "cvt.u64.u32 $0, $1;";
  CallInst* call =
      builder.CreateCall(InlineAsm::get(type, text, "=l,r", false), extension.getOperand(0));
  call->setDoesNotAccessMemory();
  return call;
}

/// An index is widened with its sign, but `index + 1` with zeros once a check has shown that it may
/// be. The two would not be seen as neighbours, which one wide access can serve.
void widen_neighbours_alike(Function& function) {
  using namespace PatternMatch;
  for (ZExtInst* extension : all_of_kind<ZExtInst>(function)) {
    Instruction* index = nullptr;
    Constant* offset = nullptr;
    if (!match(extension, m_NNegZExt(m_NSWAddLike(m_Instruction(index), m_ImmConstant(offset)))) ||
        none_of(index->users(), IsaPred<SExtInst>)) {
      continue;
    }
    IRBuilder<> builder(extension);
    replace(*extension, builder.CreateNSWAdd(builder.CreateSExt(index, extension->getType()),
                                             builder.CreateSExt(offset, extension->getType())));
  }
}

}  // namespace

void sink_extensions(Function& function) {
  widen_neighbours_alike(function);
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  for (CastInst* extension : all_of_kind<CastInst>(function)) {
    if (!isa<SExtInst, ZExtInst>(extension) || !extension->getSrcTy()->isIntegerTy(32) ||
        !extension->getDestTy()->isIntegerTy(64)) {
      continue;
    }
    SmallDenseMap<std::pair<BasicBlock*, unsigned>, Value*> copies;
    for (Use& use : make_early_inc_range(extension->uses())) {
      auto* user = cast<Instruction>(use.getUser());
      const auto* phi = dyn_cast<PHINode>(user);
      BasicBlock* block = phi != nullptr ? phi->getIncomingBlock(use) : user->getParent();
      const Loop* loop = loops.getLoopFor(block);
      const bool fails = leads_to_failure(user->getParent());
      if (block == extension->getParent() ||
          (!fails && loop != nullptr && !loop->contains(extension))) {
        continue;
      }
      Value*& copy = copies[{block, fails}];
      IRBuilder<> builder(block, block->getFirstInsertionPt());
      if (copy == nullptr)
        copy = fails ? emit_hidden(builder, *extension) : builder.Insert(extension->clone());
      use.set(copy);
    }
    if (extension->use_empty()) extension->eraseFromParent();
  }
}

}  // namespace ingot::compiler
