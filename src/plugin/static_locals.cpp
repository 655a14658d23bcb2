// A kernel reads the host's value of a static local. The host may never have called the function
// that declares it, so a launch needs a way to run that declaration alone.

#include "plugin/static_locals.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "abi/static_locals.hpp"

namespace ingot::plugin {
namespace {

using namespace llvm;
using Blocks = SmallSetVector<BasicBlock*, 16>;

/// The one place that tests `guard`. A constructor may be emitted twice, and then either serves.
std::optional<embedded::GuardTest> test_of(GlobalVariable& guard) {
  for (User* user : guard.users()) {
    auto* load = dyn_cast<LoadInst>(user);
    const auto test = load == nullptr ? std::nullopt : embedded::guard_test(*load->getParent());
    if (test && test->guard == &guard) return test;
  }
  return std::nullopt;
}

/// From the test to the end of the declaration, if nothing is thrown.
Blocks declaration_of(const embedded::GuardTest& test) {
  Blocks blocks;
  blocks.insert(test.unset);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    for (BasicBlock* next : successors(blocks[i])) {
      if (next != test.set && !next->isLandingPad()) blocks.insert(next);
    }
  }
  return blocks;
}

/// The temporaries that `blocks` use; nothing if they use any other value of their function.
std::optional<SmallSetVector<AllocaInst*, 8>> temporaries_of(const Blocks& blocks) {
  const DominatorTree dominators(*blocks.front()->getParent());
  const auto is_inside = [&](const User* user) {
    return dominators.dominates(blocks.front(), cast<Instruction>(user)->getParent());
  };
  SmallSetVector<AllocaInst*, 8> temporaries;
  for (BasicBlock* block : blocks) {
    if (!is_inside(block->getTerminator()) || isa<ReturnInst>(block->getTerminator())) {
      return std::nullopt;
    }
    for (Instruction& instruction : *block) {
      for (Value* operand : instruction.operands()) {
        auto* value = dyn_cast<Instruction>(operand);
        if (isa<Argument>(operand)) return std::nullopt;
        if (value == nullptr || blocks.contains(value->getParent())) continue;
        auto* variable = dyn_cast<AllocaInst>(value);
        if (variable == nullptr || !variable->isStaticAlloca() ||
            !all_of(variable->users(), is_inside)) {
          return std::nullopt;
        }
        temporaries.insert(variable);
      }
    }
  }
  return temporaries;
}

/// Where an exception goes: it leaves the variable for the next attempt.
BasicBlock* emit_abort(Function& function, const embedded::GuardTest& test) {
  IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", &function));
  function.setPersonalityFn(test.load->getFunction()->getPersonalityFn());
  LandingPadInst* pad =
      builder.CreateLandingPad(StructType::get(builder.getPtrTy(), builder.getInt32Ty()), 0);
  pad->setCleanup(true);
  if (test.load->isAtomic()) {
    builder.CreateCall(function.getParent()->getOrInsertFunction(
                           "__cxa_guard_abort", builder.getVoidTy(), builder.getPtrTy()),
                       test.guard);
  }
  builder.CreateResume(pad);
  return builder.GetInsertBlock();
}

/// Whether `use` of a variable's address only reads it, or is a store that `initializes` accepts.
bool keeps_value(const Use& use, function_ref<bool(const StoreInst&)> initializes) {
  const User* user = use.getUser();
  if (isa<GEPOperator>(user)) {
    return all_of(user->uses(), [&](const Use& next) { return keeps_value(next, initializes); });
  }
  const auto* store = dyn_cast<StoreInst>(user);
  return isa<LoadInst>(user) || (isa<MemTransferInst>(user) && use.getOperandNo() == 1) ||
         (store != nullptr && use.getOperandNo() == 1 && initializes(*store));
}

}  // namespace

Function* outline_initializer(GlobalVariable& guard) {
  if (!guard.getName().starts_with(embedded::guard_prefix) || guard.isThreadLocal()) return nullptr;
  const std::optional<embedded::GuardTest> test = test_of(guard);
  if (!test) return nullptr;
  const Blocks blocks = declaration_of(*test);
  const auto temporaries = temporaries_of(blocks);
  if (!temporaries) return nullptr;

  LLVMContext& context = guard.getContext();
  Function* function =
      Function::Create(FunctionType::get(Type::getVoidTy(context), false),
                       GlobalValue::InternalLinkage, "ingot.initialize", guard.getParent());
  for (const Attribute setting : test->load->getFunction()->getAttributes().getFnAttrs()) {
    if (setting.isStringAttribute() || setting.hasAttribute(Attribute::UWTable) ||
        setting.hasAttribute(Attribute::StrictFP)) {
      function->addFnAttr(setting);
    }
  }
  IRBuilder<> builder(BasicBlock::Create(context, "", function));
  ValueToValueMapTy copies;
  for (const AllocaInst* variable : *temporaries) {
    copies[variable] = builder.Insert(variable->clone());
  }
  SmallVector<BasicBlock*> copied;
  for (const BasicBlock* block : blocks) {
    copied.push_back(CloneBasicBlock(block, copies, "", function));
    copies[block] = copied.back();
  }
  BasicBlock* end = BasicBlock::Create(context, "", function);
  ReturnInst::Create(context, end);
  copies[test->set] = end;
  builder.CreateCondBr(builder.CreateIsNull(builder.Insert(test->load->clone())), copied.front(),
                       end);

  BasicBlock* abort = nullptr;
  for (BasicBlock& block : *function) {
    for (Instruction& instruction : block) {
      instruction.dropDbgRecords();
      instruction.setDebugLoc({});
      instruction.dropUnknownNonDebugMetadata();
      instruction.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
      if (auto* invoke = dyn_cast<InvokeInst>(&instruction)) {
        if (abort == nullptr) abort = emit_abort(*function, *test);
        invoke->setUnwindDest(abort);
      }
    }
  }
  remapInstructionsInBlocks(copied, copies);
  return function;
}

bool is_settled(GlobalVariable& variable) {
  // Clang says so of a const object, but only when it optimises.
  if (any_of(variable.users(), [](const User* user) {
        const auto* call = dyn_cast<IntrinsicInst>(user);
        return call != nullptr && call->getIntrinsicID() == Intrinsic::invariant_start;
      })) {
    return true;
  }
  const StringRef name = variable.getName();
  if (!variable.hasLocalLinkage() && !name.starts_with("_ZZ")) return false;
  GlobalVariable* guard = variable.getParent()->getNamedGlobal(("_ZGV" + name.substr(2)).str());
  const auto test = guard == nullptr ? std::nullopt : test_of(*guard);
  const Blocks declaration = test ? declaration_of(*test) : Blocks();
  const auto initializes = [&](const StoreInst& store) {
    return is_contained(declaration, store.getParent()) ||
           store.getFunction()->getName().starts_with("__cxx_global_var_init");
  };
  return all_of(variable.uses(), [&](const Use& use) { return keeps_value(use, initializes); });
}

}  // namespace ingot::plugin
