#include "plugin/type_nodes.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/xxhash.h>

#include "base/pack.hpp"

namespace ingot::plugin {
namespace {

using namespace llvm;

std::optional<std::uint32_t> number_after(StringRef section, StringRef prefix) {
  std::uint32_t number = 0;
  if (!section.consume_front(prefix) || section.getAsInteger(10, number)) return std::nullopt;
  return number;
}

std::string class_of(const Function& method) {
  ItaniumPartialDemangler demangler;
  const std::string name = method.getName().str();
  if (demangler.partialDemangle(name.c_str())) return {};
  const std::unique_ptr<char, decltype(&std::free)> text(
      demangler.getFunctionDeclContextName(nullptr, nullptr), std::free);
  return text ? text.get() : "";
}

}  // namespace

TypeNodes::TypeNodes(Module& module) : context_(module.getContext()) {
  const auto [before, rest] = StringRef(module.getModuleInlineAsm()).split(table_comment);
  if (rest.empty()) return;
  const auto [text, after] = rest.split('\n');
  table_ = unpack<TypeTable>(fromHex(text));
  const std::string stamp = utohexstr(xxh3_64bits((module.getSourceFileName() + text).str()));
  module.setModuleInlineAsm((before + after).str());

  nodes_.resize(table_.types.size());
  for (const auto& [name, type] : table_.variables) symbols_[name] = type;
  for (const TypeTable::Symbol& table : table_.virtual_tables) {
    const GlobalVariable* variable = module.getNamedGlobal(table.name);
    if (variable != nullptr && !variable->isDeclarationForLinker()) classes_.push_back(table);
  }
  take_sections(module, stamp);
}

void TypeNodes::take_sections(Module& module, const std::string& stamp) {
  StringMap<std::uint32_t> unnamed;
  for (Function& function : module) {
    const StringRef section = function.getSection();
    if (const auto block = number_after(section, entry_section)) {
      symbols_[function.getName()] = *block;
    } else if (const auto target = number_after(section, invoker_section)) {
      classes_.push_back({function.getName().str(), *target});
    } else if (const auto made = number_after(section, constructor_section)) {
      unnamed["vtable for " + class_of(function)] = *made;
    } else if (const auto lister = number_after(section, lister_section)) {
      // The type may be one that only this file knows by its name.
      function.setName(abi::loan::lister_prefix + stamp + "." + Twine(*lister));
      function.setComdat(nullptr);
      function.setLinkage(GlobalValue::InternalLinkage);
      lister_names_[section] = function.getName().str();
      listers_.push_back(&function);
    } else {
      continue;
    }
    function.setSection("");
  }
  for (GlobalVariable& variable : module.globals()) {
    const auto local = number_after(variable.getSection(), local_section);
    if (!local) continue;
    variable.setSection("");
    if (*local < table_.locals.size() && table_.locals[*local] != abi::loan::no_target)
      symbols_[variable.getName()] = table_.locals[*local];
  }
  if (unnamed.empty()) return;
  for (const GlobalVariable& table : module.globals()) {
    if (!table.getName().starts_with("_ZTV") || !table.hasLocalLinkage()) continue;
    if (const auto found = unnamed.find(demangle(table.getName())); found != unnamed.end())
      classes_.push_back({table.getName().str(), found->second});
  }
}

MDNode* TypeNodes::node_of(std::uint32_t type) {
  // Types may lead to each other, so each node is made before its operands are.
  std::vector<std::uint32_t> pending;
  const auto start = [&](std::uint32_t number) {
    if (nodes_[number] == nullptr) {
      const std::vector<Metadata*> operands(1 + table_.types[number].members.size());
      nodes_[number] = MDNode::getDistinct(context_, operands);
      pending.push_back(number);
    }
    return nodes_[number];
  };
  start(type);
  while (!pending.empty()) {
    MDNode* node = nodes_[pending.back()];
    abi::loan::Type& description = table_.types[pending.back()];
    pending.pop_back();
    for (const auto [index, member] : enumerate(description.members)) {
      if (member.kind == abi::loan::Kind::listed) member.key = lister_names_.lookup(member.key);
      if (member.borrows()) node->replaceOperandWith(1 + index, start(member.target));
      member.target = abi::loan::no_target;
    }
    node->replaceOperandWith(0, MDString::get(context_, pack(description)));
  }
  return nodes_[type];
}

MDNode* TypeNodes::of(const GlobalObject& symbol) {
  const auto found = symbols_.find(symbol.getName());
  return found == symbols_.end() ? nullptr : node_of(found->second);
}

void TypeNodes::list_classes(Module& copy) {
  for (const auto& [name, type] : classes_) {
    copy.getOrInsertNamedMetadata(abi::loan::classes_metadata)
        ->addOperand(MDNode::get(context_, {MDString::get(context_, name), node_of(type)}));
  }
}

}  // namespace ingot::plugin
