#include "compiler/ir.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

namespace ingot::compiler {

using namespace llvm;

SmallVector<CallInst*> calls_to(const Module& module, StringRef name) {
  SmallVector<CallInst*> calls;
  if (Function* function = module.getFunction(name)) {
    for (const Use& use : function->uses()) {
      auto* call = dyn_cast<CallInst>(use.getUser());
      if (call != nullptr && call->isCallee(&use)) calls.push_back(call);
    }
  }
  return calls;
}

StringRef callee_name(const Value& value) {
  const auto* call = dyn_cast<CallBase>(&value);
  const auto* callee = call == nullptr ? nullptr : dyn_cast<Function>(call->getCalledOperand());
  return callee == nullptr ? StringRef() : callee->getName();
}

void replace(Instruction& old, Value* value) {
  if (!old.use_empty()) old.replaceAllUsesWith(value);
  old.eraseFromParent();
}

CallInst* emit_call(IRBuilderBase& builder, StringRef name, Type* result,
                    ArrayRef<Value*> arguments) {
  const auto types = map_to_vector(arguments, [](const Value* value) { return value->getType(); });
  Module* module = builder.GetInsertBlock()->getModule();
  return builder.CreateCall(
      module->getOrInsertFunction(name, FunctionType::get(result, types, false)), arguments);
}

AllocaInst* emit_alloca(Function& function, Type* type) {
  BasicBlock& entry = function.getEntryBlock();
  return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

std::optional<std::string> literal_of(const Value* value) {
  StringRef text;
  if (!value->getType()->isPointerTy() || !getConstantStringInfo(value, text)) return std::nullopt;
  return text.str();
}

std::optional<std::uint64_t> constant_argument(const CallBase& call, unsigned index) {
  const auto* constant = dyn_cast<ConstantInt>(call.getArgOperand(index));
  return constant == nullptr ? std::nullopt : std::optional(constant->getZExtValue());
}

std::optional<std::uint64_t> offset_from(const Value* pointer, const Value* base,
                                         const DataLayout& layout) {
  APInt offset(64, 0);
  if (pointer->stripAndAccumulateConstantOffsets(layout, offset, true) != base) return std::nullopt;
  return offset.getZExtValue();
}

void replace_global(GlobalVariable& global, Function& function,
                    function_ref<Value*(IRBuilderBase&)> address) {
  convertUsersOfConstantsToInstructions({&global});
  BasicBlock& entry = function.getEntryBlock();
  IRBuilder<> builder(&entry, entry.begin());
  global.replaceAllUsesWith(address(builder));
  global.eraseFromParent();
}

void keep_only(Module& module, ArrayRef<GlobalValue*> roots) {
  SmallPtrSet<const Value*, 32> reached(roots.begin(), roots.end());
  SmallVector<const User*> pending(roots.begin(), roots.end());
  const auto visit_operands = [&](const User& user) {
    for (const Value* operand : user.operands()) {
      const auto* constant = dyn_cast_or_null<Constant>(operand);
      if (constant != nullptr && !isa<ConstantData>(constant) && reached.insert(constant).second) {
        pending.push_back(constant);
      }
    }
  };
  while (!pending.empty()) {
    const User* user = pending.pop_back_val();
    visit_operands(*user);
    if (const auto* function = dyn_cast<Function>(user)) {
      for (const Instruction& instruction : instructions(function)) visit_operands(instruction);
    }
  }

  SmallVector<GlobalValue*> dead;
  for (GlobalValue& symbol : module.global_values()) {
    if (!reached.contains(&symbol)) {
      dead.push_back(&symbol);
    } else if (!symbol.isDeclaration() && !is_contained(roots, &symbol)) {
      symbol.setLinkage(GlobalValue::InternalLinkage);
    }
  }
  for (GlobalValue* symbol : dead) {
    if (auto* function = dyn_cast<Function>(symbol)) {
      function->dropAllReferences();
    } else {
      symbol->dropAllReferences();
    }
  }
  for (GlobalValue* symbol : dead) {
    symbol->removeDeadConstantUsers();
    symbol->eraseFromParent();
  }
  for (const GlobalValue& symbol : module.global_values()) symbol.removeDeadConstantUsers();
}

void flatten(Function& function) {
  SmallVector<CallBase*> pending = all_of_kind<CallBase>(function);
  while (!pending.empty()) {
    CallBase* call = pending.pop_back_val();
    const Function* callee = call->getCalledFunction();
    if (callee == nullptr || callee->isDeclaration() ||
        callee->hasFnAttribute(Attribute::NoInline)) {
      continue;
    }
    InlineFunctionInfo inlined;
    InlineFunction(*call, inlined, false, nullptr, false);
    append_range(pending, inlined.InlinedCallSites);
  }
}

SmallVector<std::pair<Instruction*, SmallVector<BasicBlock*>>> live_into(
    Function& function, ArrayRef<BasicBlock*> blocks) {
  const SmallPtrSet<BasicBlock*, 16> wanted(blocks.begin(), blocks.end());
  SmallVector<std::pair<Instruction*, SmallVector<BasicBlock*>>> result;
  for (Instruction& value : instructions(function)) {
    if (isa<AllocaInst>(value)) continue;
    SmallVector<BasicBlock*> pending;
    for (const Use& use : value.uses()) {
      auto* user = cast<Instruction>(use.getUser());
      const auto* phi = dyn_cast<PHINode>(user);
      pending.push_back(phi == nullptr ? user->getParent() : phi->getIncomingBlock(use));
    }
    SmallPtrSet<BasicBlock*, 16> seen{value.getParent()};
    SmallVector<BasicBlock*> found;
    while (!pending.empty()) {
      BasicBlock* block = pending.pop_back_val();
      if (!seen.insert(block).second) continue;
      if (wanted.contains(block)) found.push_back(block);
      append_range(pending, predecessors(block));
    }
    if (!found.empty()) result.emplace_back(&value, std::move(found));
  }
  return result;
}

std::string to_text(const Module& module) {
  std::string text;
  raw_string_ostream stream(text);
  module.print(stream, nullptr);
  return text;
}

void use_copies(Instruction& value, ArrayRef<std::pair<BasicBlock*, Value*>> copies) {
  SSAUpdater updater;
  updater.Initialize(value.getType(), "");
  updater.AddAvailableValue(value.getParent(), &value);
  for (const auto& [block, copy] : copies) updater.AddAvailableValue(block, copy);
  for (Use* use : SmallVector<Use*>(make_pointer_range(value.uses()))) {
    const auto* user = cast<Instruction>(use->getUser());
    if (isa<PHINode>(user) || user->getParent() != value.getParent()) updater.RewriteUse(*use);
  }
}

}  // namespace ingot::compiler
