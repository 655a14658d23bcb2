#include "compiler/analysis/host_types.hpp"

#include <llvm/Demangle/Demangle.h>

#include "base/pack.hpp"

namespace ingot::compiler {

using namespace llvm;

HostType HostType::of(const MDNode* node) {
  if (node == nullptr) return {};
  auto plain = unpack<abi::loan::Type>(cast<MDString>(node->getOperand(0))->getString());
  HostType type{static_cast<std::int64_t>(plain.size), plain.alignment, plain.is_base};
  type.roles = std::move(plain.roles);
  type.fields = std::move(plain.fields);
  for (const auto [index, member] : enumerate(plain.members))
    type.members.push_back({std::move(member), cast_or_null<MDNode>(node->getOperand(1 + index))});
  return type;
}

HostType HostType::of(const GlobalObject& symbol) {
  return of(symbol.getMetadata(abi::loan::type_metadata));
}

MDNode* HostType::to_node(LLVMContext& context) const {
  const abi::loan::Type plain{static_cast<std::uint64_t>(size), alignment, is_base,
                              {members.begin(), members.end()}, roles,     fields};
  SmallVector<Metadata*> operands{MDString::get(context, pack(plain))};
  for (const HostMember& member : members) operands.push_back(member.type);
  return MDNode::getDistinct(context, operands);
}

HostMember shifted(HostMember member, std::int64_t by) {
  return {abi::loan::shifted(member, by), member.type};
}

void add_to_block_type(Function& entry, const HostType& part, std::int64_t offset,
                       const std::string& name) {
  if (part.members.empty()) return;
  HostType block = HostType::of(entry);
  for (const HostMember& member : part.members) {
    block.members.push_back(shifted(member, offset));
    block.members.back().name = abi::loan::joined_names(name, member.name);
  }
  entry.setMetadata(abi::loan::type_metadata, block.to_node(entry.getContext()));
}

std::string variable_name(const GlobalVariable& variable) {
  const StringRef symbol = original_name(variable);
  const std::string whole = demangle(symbol);
  const StringRef name = symbol.starts_with("_ZZ") ? StringRef(whole).rsplit("::").second : whole;
  return name.split("[abi:").first.str();
}

abi::loan::Plan& plan_of(Job& job) {
  if (!job.result.loan) job.result.loan = std::make_shared<abi::loan::Plan>();
  // Only those who get the finished analysis must not change it.
  return const_cast<abi::loan::Plan&>(*job.result.loan);
}

}  // namespace ingot::compiler
