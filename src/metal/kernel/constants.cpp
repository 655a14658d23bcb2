// Function constants, and the constants that are computed from them.

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Evaluator.h>

#include <ingot/core/errors.hpp>

#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/optimize.hpp"
#include "metal/kernel/passes.hpp"

namespace ingot::metal {
namespace {

using namespace llvm;
using Values = DenseMap<GlobalVariable*, Constant*>;

void set_bytes(GlobalVariable& variable, std::string bytes) {
  const DataLayout& layout = variable.getDataLayout();
  bytes.resize(layout.getTypeAllocSize(variable.getValueType()));
  Constant* data = ConstantDataArray::getString(variable.getContext(), bytes, false);
  variable.setInitializer(
      ConstantFoldLoadFromConst(data, variable.getValueType(), APInt(64, 0), layout));
  variable.setExternallyInitialized(false);
  variable.setLinkage(GlobalValue::ExternalLinkage);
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

void run_initializer(Function& initializer) {
  const TargetLibraryInfoImpl known(initializer.getParent()->getTargetTriple());
  const TargetLibraryInfo library(known);
  Evaluator evaluator(initializer.getDataLayout(), &library);
  Constant* result = nullptr;
  if (!evaluator.EvaluateFunction(&initializer, result, SmallVector<Constant*>())) {
    throw CompileError(
        "a constant at program scope cannot be computed while compiling. Compute it in the "
        "kernel.");
  }
  for (const auto& [variable, value] : evaluator.getMutatedInitializers()) {
    variable->setInitializer(value);
  }
}

/// The value of each variable after the initializers, with every byte of `unset` being `filler`.
/// LLVM's evaluator takes no loops, so it runs a copy in which they are unrolled.
Values evaluate(llvm::Module& module, const std::vector<std::string>& initializers,
                const std::vector<std::string>& unset, char filler) {
  ValueToValueMapTy copies;
  const auto copy = CloneModule(module, copies, [&](const GlobalValue* symbol) {
    return isa<GlobalVariable>(symbol) || is_contained(initializers, symbol->getName());
  });
  for (const std::string& symbol : unset) {
    if (GlobalVariable* variable = copy->getNamedGlobal(symbol)) {
      set_bytes(*variable, std::string(64, filler));
    }
  }
  compiler::canonicalize_libm(*copy);
  compiler::simplify(*copy);
  for (const std::string& name : initializers) run_initializer(*copy->getFunction(name));

  ValueToValueMapTy originals;
  for (GlobalValue& symbol : module.global_values()) originals[copies[&symbol]] = &symbol;
  Values values;
  for (GlobalVariable& variable : module.globals()) {
    if (!variable.hasInitializer()) continue;
    values[&variable] =
        MapValue(cast<GlobalVariable>(copies[&variable])->getInitializer(), originals);
  }
  return values;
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
    set_bytes(*variable, has_value ? value->second : "");
    for (CallInst* call : compiler::calls_to(module, "air.is_function_constant_defined")) {
      if (call->arg_size() == 1 && call->getArgOperand(0)->stripPointerCasts() == variable) {
        compiler::replace(*call, ConstantInt::get(call->getType(), has_value ? 1 : 0));
      }
    }
  }
}

SmallVector<GlobalVariable*> evaluate_constants(llvm::Module& module,
                                                const std::vector<std::string>& initializers,
                                                const std::vector<std::string>& unset_symbols) {
  for (const std::string& name : initializers) inline_levels(*module.getFunction(name));
  const Values values = evaluate(module, initializers, unset_symbols, 0);
  // What changes when the constants without a value do, depends on them.
  const Values others =
      unset_symbols.empty() ? values : evaluate(module, initializers, unset_symbols, 1);
  SmallVector<GlobalVariable*> unknown;
  for (GlobalVariable& variable : module.globals()) {
    if (!variable.hasInitializer()) continue;
    variable.setInitializer(values.lookup(&variable));
    variable.setConstant(true);
    if (variable.getInitializer() != others.lookup(&variable)) unknown.push_back(&variable);
  }
  return unknown;
}

}  // namespace ingot::metal
