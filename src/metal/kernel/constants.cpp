// Function constants, and the constants that are computed from them.

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/optimize.hpp"
#include "metal/kernel/passes.hpp"

namespace ingot::metal {
namespace {

using namespace llvm;

void set_bytes(GlobalVariable& variable, std::string bytes) {
  const DataLayout& layout = variable.getDataLayout();
  bytes.resize(layout.getTypeAllocSize(variable.getValueType()));
  variable.replaceInitializer(ConstantDataArray::getString(variable.getContext(), bytes, false));
  variable.setConstant(true);
}

/// Inlines a bounded number of levels, since the functions may be recursive.
void inline_levels(Function& function) {
  constexpr int most_levels = 64;
  constexpr unsigned most_instructions = 200'000;
  for (int level = 0; level < most_levels; ++level) {
    bool changed = false;
    for (CallBase* call : compiler::all_of_kind<CallBase>(function)) {
      InlineFunctionInfo info;
      changed |= InlineFunction(*call, info, false, nullptr, false).isSuccess();
    }
    if (!changed || function.getInstructionCount() > most_instructions) return;
  }
}

/// A function that runs all the initializers, with its calls inlined.
Function& join(llvm::Module& module, const std::vector<std::string>& initializers) {
  IRBuilder<> builder(module.getContext());
  Function& all = *Function::Create(FunctionType::get(builder.getVoidTy(), false),
                                    GlobalValue::ExternalLinkage, "ingot.initialize", module);
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", &all));
  for (const std::string& name : initializers) builder.CreateCall(module.getFunction(name));
  builder.CreateRetVoid();
  inline_levels(all);
  return all;
}

/// Makes `variable` a local of `function`, whose last value is passed to the call that is returned.
CallInst* localize(GlobalVariable& variable, Function& function, Instruction& end) {
  llvm::Type* type = variable.getValueType();
  Constant* first = variable.getInitializer();
  AllocaInst* local = compiler::emit_alloca(function, type);
  local->setAlignment(std::max(local->getAlign(), variable.getAlign().valueOrOne()));
  IRBuilder<> builder(local->getNextNode());
  builder.CreateStore(first, local);
  convertUsersOfConstantsToInstructions({&variable});
  variable.replaceUsesWithIf(local, [](const Use& use) { return isa<Instruction>(use.getUser()); });
  builder.SetInsertPoint(&end);
  const FunctionCallee keep = function.getParent()->getOrInsertFunction(
      "ingot.keep", FunctionType::get(builder.getVoidTy(), true));
  CallInst* call = builder.CreateCall(keep, builder.CreateLoad(type, local));
  call->setCannotMerge();
  return call;
}

/// `simplify` knows nothing of libm.
bool fold_libm(Function& function) {
  compiler::call_libm(*function.getParent());
  const TargetLibraryInfoImpl known(function.getParent()->getTargetTriple());
  const TargetLibraryInfo library(known);
  bool folded = false;
  for (CallInst* call : compiler::all_of_kind<CallInst>(function)) {
    if (Constant* value = ConstantFoldInstruction(call, function.getDataLayout(), &library)) {
      compiler::replace(*call, value);
      folded = true;
    }
  }
  return folded;
}

}  // namespace

void define_constants(llvm::Module& module, const std::vector<FunctionConstant>& constants,
                      const ConstantBytes& values) {
  for (const FunctionConstant& constant : constants) {
    const auto value = values.find(constant.index);
    const bool has_value = value != values.end();
    if (GlobalVariable* flag = module.getNamedGlobal(constant.defined_symbol)) {
      set_bytes(*flag, {has_value ? '\1' : '\0'});
    }
    GlobalVariable* variable = module.getNamedGlobal(constant.symbol);
    if (variable == nullptr) continue;
    variable->setExternallyInitialized(false);
    variable->setInitializer(nullptr);
    if (has_value) set_bytes(*variable, value->second);
    for (CallInst* call : compiler::calls_to(module, "air.is_function_constant_defined")) {
      if (call->arg_size() == 1 && call->getArgOperand(0)->stripPointerCasts() == variable) {
        compiler::replace(*call, ConstantInt::get(call->getType(), has_value ? 1 : 0));
      }
    }
  }
}

// The initializers are simplified in a copy of the module, since no pass may yet touch the kernel.
SmallVector<GlobalVariable*> evaluate_constants(llvm::Module& module,
                                                const std::vector<std::string>& initializers) {
  SmallVector<GlobalVariable*> unknown;
  const Function* joined = &join(module, initializers);
  ValueToValueMapTy copies;
  const auto copy = CloneModule(module, copies, [&](const GlobalValue* symbol) {
    return isa<GlobalVariable>(symbol) || symbol == joined;
  });
  Function& function = *cast<Function>(copies[joined]);
  const SmallVector<ReturnInst*> ends = compiler::all_of_kind<ReturnInst>(function);
  SmallVector<std::pair<GlobalVariable*, WeakVH>> results;
  for (GlobalVariable& variable : module.globals()) {
    if (!variable.hasInitializer() || variable.isConstant()) continue;
    variable.setConstant(true);
    auto& own = *cast<GlobalVariable>(copies[&variable]);
    results.emplace_back(&variable, ends.empty() ? nullptr : localize(own, function, *ends.back()));
  }
  compiler::canonicalize_libm(*copy);
  do {
    compiler::simplify(*copy);
  } while (fold_libm(function));

  ValueToValueMapTy originals;
  for (GlobalValue& symbol : module.global_values()) {
    if (Value* own = copies.lookup(&symbol)) originals[own] = &symbol;
  }
  for (const auto& [variable, call] : results) {
    auto* value =
        call == nullptr ? nullptr : dyn_cast<Constant>(cast<CallInst>(call)->getArgOperand(0));
    if (value == nullptr) {
      unknown.push_back(variable);
    } else {
      variable->setInitializer(MapValue(value, originals));
    }
  }
  return unknown;
}

}  // namespace ingot::metal
