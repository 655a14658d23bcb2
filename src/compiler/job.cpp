#include "compiler/job.hpp"

#include <llvm/IR/Constants.h>

#include "compiler/ir.hpp"
#include "compiler/refusal.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {

using namespace llvm;

namespace {

constexpr const char* host_prefix = "ingot.host.";

}  // namespace

BlockLayout BlockLayout::of(const GlobalObject& symbol) {
  const MDNode* node = symbol.getMetadata(embedded::fields_metadata);
  const auto* numbers =
      node == nullptr ? nullptr : mdconst::dyn_extract<ConstantDataArray>(node->getOperand(0));
  if (numbers == nullptr) return {};
  BlockLayout layout{.size = numbers->getElementAsInteger(0), .fields = {}};
  for (std::uint64_t i = 1; i < numbers->getNumElements(); i += 3) {
    layout.fields.push_back({static_cast<std::uint32_t>(numbers->getElementAsInteger(i)),
                             static_cast<std::uint32_t>(numbers->getElementAsInteger(i + 1)),
                             static_cast<FieldKind>(numbers->getElementAsInteger(i + 2))});
  }
  return layout;
}

void BlockLayout::record_on(GlobalObject& symbol) const {
  SmallVector<std::uint64_t> numbers{size};
  for (const Field& field : fields) {
    numbers.append({field.offset, field.size, static_cast<std::uint64_t>(field.kind)});
  }
  LLVMContext& context = symbol.getContext();
  symbol.setMetadata(
      embedded::fields_metadata,
      MDNode::get(context, ConstantAsMetadata::get(ConstantDataArray::get(context, numbers))));
}

void Job::refuse(const Instruction& at, const std::string& message) {
  offences.push_back(offence_of(message, own_calls(at)));
}

void Job::stop_if_refused() const {
  if (!offences.empty()) throw CompileError(describe_refusal(request.name, offences));
}

void Job::drop_unused() const {
  SmallVector<GlobalValue*> roots{entry};
  copy_if(pinned, std::back_inserter(roots), [](const Function* pin) { return pin != nullptr; });
  append_range(roots, host_code);
  keep_only(*module, roots);
}

std::uint64_t Job::extend_block(std::uint64_t bytes, Align alignment) {
  const std::uint64_t offset = alignTo(block.size, alignment);
  block.size = offset + bytes;
  block.record_on(*entry);
  result.block_size = static_cast<std::uint32_t>(block.size);
  entry->getArg(0)->addAttr(
      Attribute::getWithDereferenceableBytes(entry->getContext(), block.size));
  return offset;
}

std::string host_variable_name(std::uint32_t unit, std::uint32_t global) {
  return host_prefix + std::to_string(unit) + "." + std::to_string(global);
}

std::optional<Place> host_place(const GlobalVariable& variable) {
  StringRef name = variable.getName();
  Place place{};
  if (!name.consume_front(host_prefix) || name.consumeInteger(10, place.unit) ||
      name.drop_front().getAsInteger(10, place.global)) {
    return std::nullopt;
  }
  return place;
}

StringRef original_name(const GlobalValue& symbol) {
  const auto* object = dyn_cast<GlobalObject>(&symbol);
  const MDNode* node = object == nullptr ? nullptr : object->getMetadata(embedded::symbol_metadata);
  return node == nullptr ? symbol.getName() : cast<MDString>(node->getOperand(0))->getString();
}

bool is_threadgroup_memory(const Value& value) {
  return isa<GlobalVariable>(value) && (value.getName().starts_with(threadgroup_prefix) ||
                                        value.getName().starts_with(dynamic_prefix));
}

}  // namespace ingot::compiler
