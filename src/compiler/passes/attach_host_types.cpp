// Gives the entry point what `Regions` needs: the types of the classes and of the `std::function`s
// whose code the request names.

#include <llvm/IR/Constants.h>

#include <map>

#include "compiler/analysis/host_types.hpp"
#include "compiler/bitcode.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/units.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// The nodes belong to the context, and outlive the unit's module.
StringMap<MDNode*> classes_of(const Unit& unit, LLVMContext& context) {
  const std::unique_ptr<Module> module = open_bitcode(bitcode_of(unit), context);
  cantFail(module->materializeMetadata());
  StringMap<MDNode*> classes;
  if (const NamedMDNode* list = module->getNamedMetadata(abi::loan::classes_metadata)) {
    for (const MDNode* pair : list->operands())
      classes[cast<MDString>(pair->getOperand(0))->getString()] = cast<MDNode>(pair->getOperand(1));
  }
  return classes;
}

/// A virtual table has the distance back to the start of the object, two words before its entries.
std::int64_t start_of(const HostCode& code) {
  if (!code.symbol.name.starts_with("_ZTV")) return 0;
  return -static_cast<const std::int64_t*>(code.address)[-2];
}

}  // namespace

bool attach_host_types(Job& job) {
  const auto leads_on = [](const HostMember& member) {
    return member.borrows() || (member.kind == abi::loan::Kind::code && !member.key.empty());
  };
  if (job.is_export() || job.request.borrowing == Borrowing::none ||
      none_of(HostType::of(*job.entry).members, leads_on)) {
    return false;
  }
  LLVMContext& context = job.module->getContext();
  std::map<const Unit*, StringMap<MDNode*>> units;
  SmallVector<Metadata*> classes;
  for (const HostCode& code : job.request.host_code) {
    const auto [unit, fresh] = units.try_emplace(code.symbol.unit);
    if (fresh) unit->second = classes_of(*code.symbol.unit, context);
    MDNode* type = unit->second.lookup(code.symbol.name);
    auto* start = ConstantInt::getSigned(Type::getInt64Ty(context), start_of(code));
    classes.push_back(
        type == nullptr ? nullptr : MDNode::get(context, {type, ConstantAsMetadata::get(start)}));
  }
  job.entry->setMetadata(borrows_metadata, MDNode::get(context, classes));
  return true;
}

}  // namespace ingot::compiler
