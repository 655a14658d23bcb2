#include "plugin/embed.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "abi/matched_names.hpp"
#include "abi/primitives.hpp"
#include "abi/static_locals.hpp"
#include "abi/unit_format.hpp"
#include "plugin/fields.hpp"
#include "plugin/static_locals.hpp"

namespace ingot::plugin {
namespace {

using namespace llvm;

/// A variable whose value is known only while the program runs, or once it is linked.
bool lives_on_host(const GlobalVariable& variable) {
  return !variable.isConstant() || !variable.hasInitializer() || variable.hasWeakAnyLinkage();
}

/// Where a kernel goes from `block`, if that ends in a branch on `ingot_in_kernel()`. Else null.
BasicBlock* kernel_side(const BasicBlock& block) {
  const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
  const auto* test = branch != nullptr && branch->isConditional()
                         ? dyn_cast<CallInst>(branch->getCondition())
                         : nullptr;
  const bool asks =
      test != nullptr && test->getCalledOperand()->getName() == abi::primitive::in_kernel;
  return asks ? branch->getSuccessor(0) : nullptr;
}

/// The symbols that some roots refer to in a kernel, directly or not.
class Reach {
 public:
  void add(const GlobalValue& root) {
    visit(&root);
    while (!pending_.empty()) {
      const GlobalValue* symbol = pending_.pop_back_val();
      if (const auto* function = dyn_cast<Function>(symbol)) {
        if (!function->empty()) visit_body(*function);
      } else if (const auto* variable = dyn_cast<GlobalVariable>(symbol)) {
        if (!lives_on_host(*variable)) visit(variable->getInitializer());
      } else if (const auto* alias = dyn_cast<GlobalAlias>(symbol)) {
        visit(alias->getAliasee());
      }
    }
  }

  /// From now on `function` is only declared, unless it has been reached.
  void pass_over(const Function& function) {
    if (!contains(&function)) passed_over_.insert(&function);
  }

  [[nodiscard]] bool contains(const GlobalValue* symbol) const { return seen_.contains(symbol); }

 private:
  void visit_body(const Function& function) {
    SmallSetVector<const BasicBlock*, 16> blocks;
    blocks.insert(&function.getEntryBlock());
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      const BasicBlock& block = *blocks[i];
      for (const Instruction& instruction : block) {
        for (const Value* operand : instruction.operands()) visit(operand);
      }
      if (const BasicBlock* side = kernel_side(block)) {
        blocks.insert(side);
      } else {
        blocks.insert_range(successors(&block));
      }
    }
  }

  void visit(const Value* value) {
    const auto* constant = dyn_cast<Constant>(value);
    if (constant == nullptr || isa<ConstantData>(constant) || passed_over_.contains(constant) ||
        !seen_.insert(constant).second) {
      return;
    }
    if (const auto* symbol = dyn_cast<GlobalValue>(constant)) {
      pending_.push_back(symbol);
    } else {
      for (const Value* operand : constant->operands()) visit(operand);
    }
  }

  DenseSet<const Constant*> seen_;
  DenseSet<const Constant*> passed_over_;
  SmallVector<const GlobalValue*> pending_;
};

/// Whether the program can get hold of `value` as a pointer, and so pass it to a launch.
bool escapes(const Constant& value) {
  return any_of(value.uses(), [](const Use& use) {
    const User* user = use.getUser();
    if (const auto* call = dyn_cast<CallBase>(user)) {
      const StringRef callee = call->getCalledOperand()->getName();
      return !call->isCallee(&use) && !callee.starts_with("__cxa_") &&
             callee != abi::primitive::kernel_source;
    }
    if (const auto* variable = dyn_cast<GlobalVariable>(user)) {
      return !variable->getName().starts_with("_ZT") && !variable->getName().starts_with("llvm.");
    }
    if (isa<GlobalValue>(user)) return false;
    return isa<Instruction>(user) || escapes(*cast<Constant>(user));
  });
}

bool is_exported(const GlobalValue& symbol) {
  if (symbol.isDeclarationForLinker() || symbol.hasLocalLinkage() || symbol.hasLinkOnceLinkage() ||
      symbol.hasAppendingLinkage() || isa<GlobalIFunc>(symbol) || symbol.getName() == "main") {
    return false;
  }
  const auto* variable = dyn_cast<GlobalVariable>(&symbol);
  return variable == nullptr || !lives_on_host(*variable);
}

/// Whether the host is sure to have a symbol for it.
bool has_address(const Function& function) {
  return !function.isIntrinsic() && !function.hasAvailableExternallyLinkage() &&
         !function.getName().starts_with(abi::primitive::prefix);
}

/// Whether a kernel may be given an object that points into `variable`. The standard library's own
/// classes are for streams, threads and the last owner of a `shared_ptr`.
bool is_users_table(const GlobalVariable& variable) {
  StringRef name = variable.getName();
  return name.consume_front(embedded::table_prefix) && !variable.isDeclarationForLinker() &&
         !lives_on_host(variable) && !name.starts_with("St") && !name.starts_with("NSt");
}

/// The functions that launch a kernel, directly or not, which no kernel can do.
SetVector<const Function*> launchers(const Module& module) {
  SetVector<const Function*> found;
  if (const Function* source = module.getFunction(abi::primitive::kernel_source))
    found.insert(source);
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const User* user : found[i]->users()) {
      if (const auto* step = dyn_cast<Instruction>(user)) found.insert(step->getFunction());
    }
  }
  return found;
}

/// Lists the virtual tables, and reaches those of their functions that a kernel could call.
void add_tables(Module& module, Reach& reach, Embedding& result) {
  if (none_of(module.globals(), is_users_table)) return;
  for (const Function* function : launchers(module)) reach.pass_over(*function);
  for (GlobalVariable& table : module.globals()) {
    if (!is_users_table(table)) continue;
    reach.add(table);
    Constant* one = ConstantInt::get(Type::getInt64Ty(module.getContext()), 1);
    append_values(result.functions, &table,
                  ConstantExpr::getGetElementPtr(table.getValueType(), &table, one));
    append_values(result.function_names, table.getName().str(), embedded::table_end);
  }
}

/// Leaves in `copy` a declaration that names the host's variable by its place in the table.
void refer_to_host(GlobalVariable& host, GlobalVariable& copy, Embedding& result) {
  LLVMContext& context = host.getContext();
  copy.setMetadata(embedded::symbol_metadata,
                   MDNode::get(context, MDString::get(context, host.getName())));
  if (host.isThreadLocal()) return;
  copy.setMetadata(embedded::fields_metadata,
                   describe_fields(host.getValueType(), *host.getParent()));
  copy.setName(embedded::global_prefix + Twine(result.globals.size()));
  result.globals.push_back(&host);
  if (is_settled(host)) copy.setMetadata(embedded::settled_metadata, MDNode::get(context, {}));
}

void offer_initializer(GlobalVariable& guard, GlobalVariable& copy, Embedding& result) {
  Function* initializer = outline_initializer(guard);
  if (initializer == nullptr) return;
  LLVMContext& context = guard.getContext();
  Constant* place = ConstantInt::get(Type::getInt32Ty(context), result.globals.size());
  copy.setMetadata(embedded::initializer_metadata,
                   MDNode::get(context, ConstantAsMetadata::get(place)));
  result.globals.push_back(initializer);
}

void describe_entry(Function& entry, std::size_t index, const Module& host) {
  for (Instruction& instruction : make_early_inc_range(instructions(entry))) {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (call == nullptr || call->getCalledOperand()->getName() != abi::primitive::block_type)
      continue;
    Type* block = cast<GetElementPtrInst>(call->getArgOperand(0))->getSourceElementType();
    entry.setMetadata(embedded::fields_metadata, describe_fields(block, host));
    call->eraseFromParent();
  }
  entry.setName(embedded::kernel_prefix + Twine(index));
  entry.setLinkage(GlobalValue::ExternalLinkage);
}

/// Removes the blocks that `Reach` passed over. It folds nothing else: libingot must see undefined
/// behaviour as it was written.
void drop_host_branches(Function& function) {
  for (BasicBlock& block : function) {
    if (kernel_side(block) == nullptr) continue;
    cast<BranchInst>(block.getTerminator())->setCondition(ConstantInt::getTrue(block.getContext()));
    ConstantFoldTerminator(&block);
  }
  EliminateUnreachableBlocks(function);
}

/// Drops what would only make the program larger, and its first launch slower. libingot has no use
/// for the lifetimes and the types of local variables, and no message names Ingot's own functions.
void drop_needless_detail(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (instruction.isLifetimeStartOrEnd()) {
      instruction.eraseFromParent();
    } else if (isa_and_present<AllocaInst>(getLoadStorePointerOperand(&instruction))) {
      instruction.setMetadata(LLVMContext::MD_tbaa, nullptr);
    }
  }
  DISubprogram* source = function.getSubprogram();
  // Only a distinct node was copied. Any other is the host's too.
  if (source != nullptr && source->isDistinct() &&
      source->getFilename().contains(abi::matched::own_headers)) {
    constexpr unsigned name = 2;
    source->replaceOperandWith(
        name, MDString::get(function.getContext(), source->getName().split('<').first));
  }
}

/// Kernels fuse `a * b + c`, but <random> is to draw what it does on the host, which may not.
void round_draws_as_on_host(Function& function) {
  const StringRef name = function.getName();
  const bool draws = name.starts_with("_ZSt18generate_canonical") ||
                     (name.starts_with("_ZNSt") && name.contains("_distributionI"));
  if (!draws || function.getFnAttribute("target-features").getValueAsString().contains("+fma"))
    return;
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (call == nullptr || call->getIntrinsicID() != Intrinsic::fmuladd) continue;
    IRBuilder<> builder(call);
    Value* product = builder.CreateFMulFMF(call->getArgOperand(0), call->getArgOperand(1), call);
    call->replaceAllUsesWith(builder.CreateFAddFMF(product, call->getArgOperand(2), call));
    call->eraseFromParent();
  }
}

/// Bitcode spells these out for each set of attributes, and a first launch has to read them all.
AttributeMask host_settings() {
  AttributeMask settings;
  for (const char* name : {"target-cpu", "target-features", "tune-cpu", "min-legal-vector-width",
                           "no-trapping-math", "stack-protector-buffer-size", "frame-pointer"}) {
    settings.addAttribute(name);
  }
  return settings;
}

/// Drops what belongs to the host's build, and declarations that nothing uses. Those of
/// `addressed` functions stay, since a launch may pass a pointer to one.
void strip_host_matter(Module& copy, ArrayRef<std::string> addressed) {
  const DenseSet<StringRef> kept(addressed.begin(), addressed.end());
  copy.setModuleInlineAsm("");
  for (GlobalObject& symbol : copy.global_objects()) symbol.setComdat(nullptr);
  const AttributeMask settings = host_settings();
  for (Function& function : copy) {
    round_draws_as_on_host(function);
    function.removeFnAttrs(settings);
    if (!function.empty()) drop_host_branches(function);
  }
  for (Function& function : make_early_inc_range(copy)) {
    if (function.isDeclaration() && function.use_empty() && !kept.contains(function.getName())) {
      function.eraseFromParent();
    }
  }
  for (GlobalVariable& variable : make_early_inc_range(copy.globals())) {
    if (variable.isDeclaration() && variable.use_empty()) variable.eraseFromParent();
  }
  for (NamedMDNode& node : make_early_inc_range(copy.named_metadata())) {
    if (node.getName() != "llvm.dbg.cu") node.eraseFromParent();
  }
  copy.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
  if (any_of(copy.debug_compile_units(), [](const DICompileUnit* unit) {
        return unit->getEmissionKind() == DICompileUnit::FullDebug;
      })) {
    stripNonLineTableDebugInfo(copy);
  }
  for (Function& function : copy) drop_needless_detail(function);
}

/// Comes after debug information is stripped, which rewrites every named node.
void add_types(Module& module, Module& copy, ValueToValueMapTy& copies, TypeNodes& types,
               Embedding& result) {
  for (const GlobalObject& symbol : module.global_objects()) {
    auto* twin = dyn_cast_or_null<GlobalObject>(copies.lookup(&symbol));
    if (twin != nullptr && twin->hasMetadata(embedded::fields_metadata))
      twin->setMetadata(abi::loan::type_metadata, types.of(symbol));
  }
  types.list_classes(copy);
  for (Function* lister : types.listers()) {
    result.functions.push_back(lister);
    result.function_names.push_back(lister->getName().str());
  }
}

}  // namespace

Embedding embed(Module& module, ArrayRef<Function*> entries, TypeNodes& types) {
  Reach reach;
  for (const Function* entry : entries) reach.add(*entry);

  // Naming a function that kernels call makes the linker pull its file out of a static library.
  Embedding result;
  for (Function& function : module) {
    const bool called = function.isDeclaration() && reach.contains(&function);
    if (has_address(function) && (called || escapes(function))) {
      result.functions.push_back(&function);
      result.function_names.push_back(function.getName().str());
    }
  }
  std::vector<Constant*> overridable;
  for (GlobalValue& symbol : module.global_values()) {
    if (reach.contains(&symbol) && is_exported(symbol) && !symbol.isDSOLocal())
      overridable.push_back(&symbol);
  }
  for (const Constant* function : result.functions) reach.add(*cast<Function>(function));
  for (const GlobalValue& symbol : module.global_values()) {
    if (!is_exported(symbol)) continue;
    reach.add(symbol);
    result.exports.push_back(symbol.getName().str());
  }
  add_tables(module, reach, result);
  if (entries.empty() && result.exports.empty() && result.functions.empty()) return result;

  ValueToValueMapTy copies;
  const std::unique_ptr<Module> copy = CloneModule(module, copies, [&](const GlobalValue* symbol) {
    const auto* variable = dyn_cast<GlobalVariable>(symbol);
    return reach.contains(symbol) && (variable == nullptr || !lives_on_host(*variable));
  });
  for (GlobalVariable& variable : module.globals()) {
    if (reach.contains(&variable) && lives_on_host(variable)) {
      refer_to_host(variable, *cast<GlobalVariable>(copies[&variable]), result);
    }
  }
  // Afterwards, since these functions write the variables too.
  for (GlobalVariable& variable : module.globals()) {
    if (reach.contains(&variable)) {
      offer_initializer(variable, *cast<GlobalVariable>(copies[&variable]), result);
    }
  }
  // Only a relocation shows what the dynamic linker makes of these, and the host may need none.
  append_range(result.globals, overridable);
  for (const auto [index, entry] : enumerate(entries)) {
    describe_entry(*cast<Function>(copies[entry]), index, module);
  }
  strip_host_matter(*copy, result.function_names);
  add_types(module, *copy, copies, types, result);
  raw_string_ostream stream(result.bitcode);
  BitcodeWriter writer(stream);
  writer.writeModule(*copy);
  writer.writeStrtab();
  return result;
}

}  // namespace ingot::plugin
