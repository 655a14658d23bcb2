// A kernel must run the body that the host runs. Where a library's definition is overridden, that
// is the override, except that Clang has been free to inline or fold the library's own into its
// neighbours. So the override is taken only where that cannot have happened or cannot matter.

#include <llvm/ADT/Hashing.h>
#include <llvm/IR/IntrinsicInst.h>

#include <ingot/core/errors.hpp>

#include "compiler/bitcode.hpp"
#include "compiler/ir.hpp"
#include "compiler/job.hpp"
#include "compiler/libm.hpp"
#include "compiler/objection.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"
#include "compiler/units.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Equal for two builds of one source in one context, as when a static library is linked into both
/// the program and a shared library. It takes in what the definition uses of its file's own.
class Fingerprint {
 public:
  static hash_code of(const GlobalValue& symbol) {
    Fingerprint print;
    print.pending_.push_back(symbol.getAliaseeObject());
    while (!print.pending_.empty()) print.add_parts(*print.pending_.pop_back_val());
    return print.hash_;
  }

 private:
  void add(const auto&... parts) { hash_ = hash_combine(hash_, parts...); }

  /// Each file has struct types of its own.
  void add_type(Type* type) {
    add(type->isAggregateType() ? nullptr : type,
        type->isArrayTy() ? type->getArrayNumElements() : 0);
    for (Type* part : type->subtypes()) add_type(part);
  }

  void add_operand(const Value* value) {
    const auto* symbol = dyn_cast<GlobalValue>(value);
    if (symbol != nullptr && (!symbol->hasLocalLinkage() || symbol->isDeclaration())) {
      add(original_name(*symbol));
      return;
    }
    if (isa<ConstantData>(value)) {
      add(value->getValueID(), value->getType()->isStructTy() ? nullptr : value);
      return;
    }
    const auto [entry, fresh] = numbers_.try_emplace(value, numbers_.size());
    add(entry->second);
    if (const auto* argument = dyn_cast<Argument>(value)) add(argument->getArgNo());
    if (fresh && isa<Constant>(value)) pending_.push_back(cast<Constant>(value));
  }

  void add_step(const User& step) {
    add(step.getValueID(), Operator::getOpcode(&step));
    add_type(step.getType());
    if (const auto* address = dyn_cast<GEPOperator>(&step))
      add_type(address->getSourceElementType());
    if (const auto* test = dyn_cast<CmpInst>(&step)) add(test->getPredicate());
    if (const auto* update = dyn_cast<AtomicRMWInst>(&step)) add(update->getOperation());
    if (const auto* part = dyn_cast<ExtractValueInst>(&step)) add(part->getIndices());
    if (const auto* part = dyn_cast<InsertValueInst>(&step)) add(part->getIndices());
    if (const auto* shuffle = dyn_cast<ShuffleVectorInst>(&step)) add(shuffle->getShuffleMask());
    for (const Value* operand : step.operands()) add_operand(operand);
  }

  void add_parts(const Constant& constant) {
    const auto* function = dyn_cast<Function>(&constant);
    if (function == nullptr) {
      add_step(constant);
      return;
    }
    for (const BasicBlock& block : *function) {
      add_operand(&block);
      for (const Instruction& instruction : block) {
        if (instruction.isLifetimeStartOrEnd()) continue;
        add_operand(&instruction);
        add_step(instruction);
      }
    }
  }

  hash_code hash_ = 0;
  DenseMap<const Value*, unsigned> numbers_;
  SmallVector<const Constant*> pending_;
};

bool can_take(const GlobalValue& own, const Unit* replacement) {
  if (replacement == nullptr) return false;
  const auto* function = dyn_cast<Function>(own.getAliaseeObject());
  if (function != nullptr && function->hasOptNone()) return true;
  const std::unique_ptr<Module> other = read_bitcode(bitcode_of(*replacement), own.getContext());
  return Fingerprint::of(own) == Fingerprint::of(*other->getNamedValue(own.getName()));
}

GlobalObject* declaration_like(GlobalValue& own) {
  if (const auto* function = dyn_cast<Function>(own.getAliaseeObject())) {
    Function* declared = Function::Create(function->getFunctionType(), GlobalValue::ExternalLinkage,
                                          "", own.getParent());
    declared->setAttributes(function->getAttributes().removeFnAttributes(own.getContext()));
    return declared;
  }
  return new GlobalVariable(*own.getParent(), own.getValueType(), true,
                            GlobalValue::ExternalLinkage, nullptr);
}

void refuse_uses(GlobalObject& declared, const OverriddenSymbol& symbol) {
  LLVMContext& context = declared.getContext();
  const std::string objection =
      "it uses " + readable(symbol.name) + ", which " +
      (symbol.file.empty() ? "the program" : symbol.file) +
      " overrides with a definition of its own\nRename one of the two, or make the library's " +
      "static or hidden. To choose between them, pass the kernel a function or a value.";
  if (auto* function = dyn_cast<Function>(&declared)) {
    function->setLinkage(GlobalValue::InternalLinkage);
    IRBuilder<> builder(BasicBlock::Create(context, "", function));
    Type* result = function->getReturnType();
    refuse_if_reached(
        *builder.CreateRet(result->isVoidTy() ? nullptr : Constant::getNullValue(result)),
        objection);
  } else {
    declared.setName("ingot.overridden." + symbol.name);  // So that no other file supplies it.
    declared.setMetadata(objection_metadata,
                         MDNode::get(context, MDString::get(context, objection)));
  }
}

}  // namespace

void follow_overrides(Module& module, ArrayRef<OverriddenSymbol> symbols) {
  for (const OverriddenSymbol& symbol : symbols) {
    GlobalValue* own = module.getNamedValue(symbol.name);
    if (own != nullptr && own->isDeclaration() && is_libm(symbol.name)) {
      refuse_uses(*cast<GlobalObject>(own), symbol);
    }
    if (own == nullptr || own->isDeclaration() || own->hasLocalLinkage()) continue;
    if (llvm::Error error = module.materializeAll()) {
      throw CompileError("cannot read embedded code: " + toString(std::move(error)));
    }
    const bool taken = can_take(*own, symbol.replacement);
    GlobalObject* declared = declaration_like(*own);
    declared->takeName(own);
    // An alias, as between a constructor's two forms, keeps the body until its own turn.
    own->replaceUsesWithIf(declared,
                           [](const Use& use) { return !isa<GlobalAlias>(use.getUser()); });
    own->setLinkage(GlobalValue::InternalLinkage);
    if (!taken) refuse_uses(*declared, symbol);
  }
}

}  // namespace ingot::compiler
