// Gathers a kernel's code. Other files are linked by symbol, and only as far as the kernel reaches
// once its host-only branches and error paths are gone.

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>

#include <map>

#include "abi/matched_names.hpp"
#include "compiler/bitcode.hpp"
#include "compiler/embedded.hpp"
#include "compiler/host_code.hpp"
#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/passes/long_double.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"
#include "compiler/units.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr const char* prepared_marker = "ingot-prepared";

std::uint32_t ordinal_of(Job& job, const Unit* unit) {
  if (!is_contained(job.units, unit)) job.units.push_back(unit);
  return static_cast<std::uint32_t>(find(job.units, unit) - job.units.begin());
}

/// Host variables get names that are unique across units, whatever the source called them.
std::unique_ptr<Module> open_unit(Job& job, const Unit* unit, LLVMContext& context) {
  if (unit->format != detail::unit_format) {
    throw CompileError("cannot compile kernel '" + job.request.name +
                       "': its file was built for a newer Ingot than this one. Update libingot.");
  }
  const std::uint32_t ordinal = ordinal_of(job, unit);
  std::unique_ptr<Module> module = open_bitcode(bitcode_of(*unit), context);
  for (GlobalVariable& variable : module->globals()) {
    StringRef name = variable.getName();
    std::uint32_t index = 0;
    if (name.consume_front(embedded::global_prefix) && !name.getAsInteger(10, index)) {
      variable.setName(host_variable_name(ordinal, index));
    }
  }
  follow_overrides(*module, overridden_in(*unit));
  set_numbers(*module, *unit);
  return module;
}

/// A symbol may be static, so it is reached through a variable of our own.
GlobalVariable* add_handle(const Job& job, Module& from, const Symbol& symbol, const Twine& name) {
  GlobalValue* value = from.getNamedValue(symbol.name);
  if (value == nullptr) {
    throw CompileError("cannot compile kernel '" + job.request.name + "': no code for " +
                       symbol.name + " is embedded in this program");
  }
  return new GlobalVariable(from, value->getType(), true, GlobalValue::ExternalLinkage, value,
                            name);
}

/// An export has no host to share objects with.
ArrayRef<HostCode> host_code_of(const Job& job) {
  return job.is_export() ? ArrayRef<HostCode>() : ArrayRef(job.request.host_code);
}

std::string host_code_name(std::size_t index) { return "ingot.code." + std::to_string(index); }

/// Links `roots` and the unit's host code in one go, so that they share what is static.
void link_with_host_code(Job& job, const Unit* unit, std::unique_ptr<Module> from,
                         SmallVector<GlobalValue*> roots) {
  for (const auto [index, code] : enumerate(host_code_of(job))) {
    if (code.symbol.unit == unit)
      roots.push_back(add_handle(job, *from, code.symbol, host_code_name(index)));
  }
  link_symbols(*job.module, std::move(from), roots);
}

void link_host_code(Job& job) {
  for (const auto [index, code] : enumerate(host_code_of(job))) {
    if (const Unit* unit = code.symbol.unit; !is_contained(job.units, unit))
      link_with_host_code(job, unit, open_unit(job, unit, job.module->getContext()), {});
    job.host_code.push_back(job.module->getGlobalVariable(host_code_name(index)));
  }
}

Function* link_pinned(Job& job, const Symbol& symbol) {
  std::unique_ptr<Module> from = open_unit(job, symbol.unit, job.module->getContext());
  GlobalVariable* handle = add_handle(job, *from, symbol, "ingot.pinned");
  link_symbols(*job.module, std::move(from), {handle});
  handle = job.module->getGlobalVariable("ingot.pinned");
  auto* linked = cast<Function>(handle->getInitializer()->stripPointerCastsAndAliases());
  handle->eraseFromParent();

  return linked;
}

/// Linking a declaration's body replaces the declaration, so until then a pin is a function that
/// calls it.
Function* thunk_for(Job& job, Function* linked) {
  Function* thunk = Function::Create(linked->getFunctionType(), GlobalValue::InternalLinkage,
                                     abi::matched::own_namespace + Twine("pinned"), *job.module);
  const AttributeList attributes = linked->getAttributes().removeFnAttributes(thunk->getContext());
  thunk->setAttributes(attributes);
  set_number(*thunk, number_of(*linked));
  IRBuilder<> builder(BasicBlock::Create(thunk->getContext(), "", thunk));
  CallInst* call =
      builder.CreateCall(linked, SmallVector<Value*>(make_pointer_range(thunk->args())));
  call->setAttributes(attributes);
  builder.CreateRet(call->getType()->isVoidTy() ? nullptr : call);
  return thunk;
}

Function* target_of(Function& thunk) {
  const SmallVector<CallInst*> calls = all_of_kind<CallInst>(thunk);
  Function* callee = calls.size() == 1 ? calls.front()->getCalledFunction() : nullptr;
  return callee == nullptr || callee->isDeclaration() ? &thunk : callee;
}

/// A static function is linked only once, so that pointers to it compare equal.
void link_pins(Job& job) {
  std::map<std::pair<const Unit*, std::string>, WeakTrackingVH> linked;
  for (const PinnedFunction& pin : job.request.functions) {
    if (pin.function.unit != job.request.unit) continue;
    linked[{pin.function.unit, pin.function.name}] = job.module->getFunction(pin.function.name);
  }
  for (const PinnedFunction& pin : job.request.functions) {
    if (pin.function.unit == nullptr) {
      job.pinned.push_back(nullptr);
      continue;
    }
    WeakTrackingVH& function = linked[{pin.function.unit, pin.function.name}];
    if (function == nullptr) function = link_pinned(job, pin.function);
    job.pinned.push_back(thunk_for(job, cast<Function>(function)));
  }
}

/// Below -O2 Clang forbids unrolling on every loop, which is not what a pragma on some of them
/// says.
void allow_unrolling(Module& module) {
  SmallVector<Instruction*> latches;
  for (Function& function : module) {
    if (function.hasFnAttribute(prepared_marker)) continue;
    for (BasicBlock& block : function) {
      MDNode* hints = block.getTerminator()->getMetadata(LLVMContext::MD_loop);
      const auto has = [&](const char* hint) {
        return findOptionMDForLoopID(hints, hint) != nullptr;
      };
      if (hints == nullptr) continue;
      if (has("llvm.loop.unroll.disable")) {
        latches.push_back(block.getTerminator());
      } else if (none_of(std::array{"llvm.loop.unroll.enable", "llvm.loop.unroll.full",
                                    "llvm.loop.unroll.count"},
                         has)) {
        return;
      }
    }
  }
  for (Instruction* latch : latches) latch->setMetadata(LLVMContext::MD_loop, nullptr);
}

void answer_traits(Job& job) {
  const auto& values = job.request.traits.values;
  for (CallInst* call : calls_to(*job.module, primitive::target_trait)) {
    const auto trait = constant_argument(*call, 0);
    if (trait && *trait < values.size()) {
      replace(*call, ConstantInt::getSigned(call->getType(), values[*trait]));
    }
  }
}

/// What the support library assumes is true.
void prepare_new_code(Job& job, bool is_support) {
  answer_traits(job);
  allow_unrolling(*job.module);
  for (GlobalAlias& alias : make_early_inc_range(job.module->aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
  for (Function& function : *job.module) {
    if (function.isDeclaration() || function.hasFnAttribute(prepared_marker)) continue;
    const bool checked = job.request.options.bounds_checks;
    // Before anything is folded.
    ensure_locations(function);
    if (!is_support) mark_table_reads(function);
    if (!is_support) share_containers(function);
    // Metal code has a unit of no library, and is not checked.
    if (checked && !is_support && job.request.unit->library != nullptr) check_subscripts(function);
    if (checked && !is_support) define_arithmetic(function);
    if (checked) check_divisions(function);
    lower_x86(function);
    lower_assembly(function, job.request.options.fastmath);
    strip_host_matter(function);
    if (function.hasWeakAnyLinkage()) {
      refuse_if_reached(*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(),
                        "it calls a weak function, which the linker may have replaced\nRemove the "
                        "weak attribute.");
    }
    cut_failures(function, checked);
    if (checked && !is_support) define_behaviour(function);
    function.addFnAttr(prepared_marker);
  }
  canonicalize_libm(*job.module);
  job.drop_unused();
}

/// The C++ runtime has the type information of built-in types. Kernels use only its name.
void define_type_information(Module& module) {
  for (GlobalVariable& variable : make_early_inc_range(module.globals())) {
    StringRef name = original_name(variable);
    if (!variable.isDeclaration() || variable.use_empty() || !name.consume_front("_ZTI")) continue;
    Constant* text = IRBuilder<>(module.getContext()).CreateGlobalString(name, "", 0, &module);
    Constant* parts = ConstantStruct::getAnon({Constant::getNullValue(text->getType()), text});
    variable.replaceAllUsesWith(new GlobalVariable(module, parts->getType(), true,
                                                   GlobalValue::InternalLinkage, parts, "_ZTI"));
  }
}

bool is_missing(const GlobalObject& symbol) {
  const StringRef name = symbol.getName();
  return symbol.isDeclaration() && !name.starts_with("llvm.") && !is_libm(name) &&
         role_of(name) == Role::none && name != primitive::own_table;
}

bool link_other_files(Job& job) {
  MapVector<const Unit*, SmallVector<std::string>> wanted;
  for (GlobalObject& symbol : make_early_inc_range(job.module->global_objects())) {
    if (!is_missing(symbol)) continue;
    const std::string name = original_name(symbol).str();
    const Unit* unit = find_definition(name, *job.request.unit);
    if (unit == nullptr) continue;
    // A variable that another file exports is a constant there, and so is compiled in.
    if (GlobalValue* namesake = job.module->getNamedValue(name); namesake != &symbol) {
      if (namesake != nullptr) namesake->setName(name + ".other");
      symbol.setName(name);
    }
    wanted[unit].push_back(name);
  }
  for (const auto& [unit, names] : wanted) {
    std::unique_ptr<Module> from = open_unit(job, unit, job.module->getContext());
    SmallVector<GlobalValue*> roots;
    for (const std::string& name : names) {
      job.result.links.push_back({name, {unit->hash[0], unit->hash[1]}});
      const GlobalValue* present = job.module->getNamedValue(name);
      if (present == nullptr || present->isDeclaration())
        roots.push_back(from->getNamedValue(name));
    }
    link_symbols(*job.module, std::move(from), roots);
  }
  return !wanted.empty();
}

}  // namespace

void load_entry(Job& job) {
  const std::string name = embedded::kernel_prefix + std::to_string(job.request.index);
  std::unique_ptr<Module> from = open_unit(job, job.request.unit, job.module->getContext());
  job.module->setTargetTriple(from->getTargetTriple());
  job.module->setDataLayout(from->getDataLayout());
  GlobalValue* entry = from->getFunction(name);
  link_with_host_code(job, job.request.unit, std::move(from), {entry});
  job.entry = job.module->getFunction(name);
  job.block = BlockLayout::of(*job.entry);
}

void link_units(Job& job) {
  link_host_code(job);
  link_pins(job);
  prepare_new_code(job, false);
  while (any_of(job.module->global_objects(), is_missing)) {
    const bool own = link_other_files(job);
    if (!own && take_static_locals(job)) continue;
    if (!own && !link_library(*job.module, support_library()) && !link_long_double(*job.module))
      break;
    prepare_new_code(job, !own);
  }

  define_type_information(*job.module);
  define_library_data(*job.module);
  // Virtual tables lead to the C++ runtime's type information, which only the host can use.
  for (GlobalVariable& variable : job.module->globals()) {
    if (variable.isDeclaration() && original_name(variable).starts_with("_ZT")) {
      variable.replaceUsesWithIf(Constant::getNullValue(variable.getType()), [](const Use& use) {
        const User* user = use.getUser();
        return !isa<Instruction>(user) && none_of(user->users(), IsaPred<Instruction>);
      });
    }
  }
  for (Function*& pin : job.pinned) {
    if (pin != nullptr) pin = target_of(*pin);
  }
  describe_primitives(*job.module);
}

}  // namespace ingot::compiler
