// Reads a kernel's parameters and function constants from the metadata of its AIR module.

#include "metal/air/describe.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include "compiler/session.hpp"

namespace ingot::metal {
namespace {

using llvm::MDNode;
using llvm::StringRef;

struct Refusal {
  std::string why;
};

/// A node of metadata, in which a key such as "air.arg_name" is followed by its value. What is
/// missing, or of another type than is asked for, reads as nothing.
class Node {
 public:
  explicit Node(const llvm::Metadata* node) : node_(llvm::dyn_cast_or_null<MDNode>(node)) {}

  [[nodiscard]] unsigned size() const { return node_ == nullptr ? 0 : node_->getNumOperands(); }
  [[nodiscard]] Node node(unsigned i) const { return Node(at(i)); }

  [[nodiscard]] StringRef text(unsigned i) const {
    const auto* string = llvm::dyn_cast_or_null<llvm::MDString>(at(i));
    return string == nullptr ? "" : string->getString();
  }
  [[nodiscard]] std::optional<std::uint32_t> number(unsigned i) const {
    const auto* integer = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(at(i));
    if (integer == nullptr) return std::nullopt;
    return static_cast<std::uint32_t>(integer->getLimitedValue(~0U));
  }
  [[nodiscard]] std::string symbol(unsigned i) const {
    const auto* global = llvm::mdconst::dyn_extract_or_null<llvm::GlobalValue>(at(i));
    return global == nullptr ? "" : global->getName().str();
  }

  [[nodiscard]] bool has(StringRef key) const { return after(key) <= size(); }
  [[nodiscard]] unsigned after(StringRef key) const {
    unsigned i = 0;
    while (i < size() && text(i) != key) ++i;
    return i + 1;
  }

 private:
  [[nodiscard]] llvm::Metadata* at(unsigned i) const {
    return i < size() ? node_->getOperand(i).get() : nullptr;
  }

  const MDNode* node_;
};

Type type_named(StringRef name) {
  Type type{.name = name.str()};
  name.consume_front("packed_");
  const StringRef element = name.rtrim("234");
  type.scalar = llvm::StringSwitch<Scalar>(element)
                    .Case("bool", Scalar::boolean)
                    .Case("char", Scalar::int8)
                    .Case("uchar", Scalar::uint8)
                    .Case("short", Scalar::int16)
                    .Case("ushort", Scalar::uint16)
                    .Case("int", Scalar::int32)
                    .Case("uint", Scalar::uint32)
                    .Case("long", Scalar::int64)
                    .Case("ulong", Scalar::uint64)
                    .Case("half", Scalar::half)
                    .Case("bfloat", Scalar::bfloat)
                    .Case("float", Scalar::float32)
                    .Default(Scalar::none);
  if (name.size() > element.size() + 1) type.scalar = Scalar::none;
  if (type.scalar != Scalar::none && name != element) type.width = name.back() - '0';
  return type;
}

void describe_buffer(const Node& node, Parameter& parameter) {
  constexpr std::uint32_t constant_space = 2;
  constexpr std::uint32_t threadgroup_space = 3;
  const auto number = [&](StringRef key) { return node.number(node.after(key)); };
  const auto index = number("air.location_index");
  if (!index) throw Refusal{"a function constant gives the index of '" + parameter.name + "'"};
  const auto space = number("air.address_space");
  parameter.kind =
      space == threadgroup_space ? Parameter::Kind::threadgroup : Parameter::Kind::buffer;
  parameter.index = *index;
  parameter.constant = space == constant_space;
  parameter.reference = node.has("air.buffer_size");
  parameter.writable = !node.has("air.read");
  parameter.type.size = number("air.arg_type_size").value_or(0);
  parameter.type.alignment = std::max(number("air.arg_type_align_size").value_or(1), 1U);
}

Parameter describe_parameter(const Node& node) {
  Parameter parameter{.name = node.text(node.after("air.arg_name")).str(),
                      .type = type_named(node.text(node.after("air.arg_type_name")))};
  const bool conditional = node.text(1) == "air.function_constant";
  if (conditional) parameter.condition = node.node(2).symbol(0);
  StringRef kind = node.text(conditional ? 3 : 1);
  kind.consume_front("air.");
  if (kind == "buffer" || kind == "indirect_buffer") {
    describe_buffer(node, parameter);
  } else if (kind.contains("thread") || kind.contains("group") || kind.starts_with("grid_")) {
    parameter.kind = Parameter::Kind::position;
    parameter.attribute = kind.str();
  } else {
    const bool traces = kind.contains("acceleration") || kind.contains("intersection");
    throw Refusal{"its parameter '" + parameter.name + "' is a " + kind.str() +
                  (traces ? ", for ray tracing" : "")};
  }
  return parameter;
}

void describe_kernel(const Node& node, Kernel& kernel) {
  kernel.symbol = node.symbol(0);
  const Node parameters = node.node(2);
  for (unsigned i = 0; i < parameters.size(); ++i) {
    kernel.parameters.push_back(describe_parameter(parameters.node(i)));
  }
  for (unsigned i = 3; i < node.size(); ++i) {
    const Node attribute = node.node(i);
    const auto size = [&](unsigned axis) { return attribute.number(axis + 1).value_or(1); };
    if (attribute.text(0) == "air.max_work_group_size") kernel.max_threads = size(0);
    if (attribute.text(0).ends_with("work_group_size") && attribute.size() == 4) {
      kernel.required_threads = Dim3(size(0), size(1), size(2));
    }
  }
}

std::vector<Node> nodes_of(const llvm::Module& air, StringRef name) {
  std::vector<Node> nodes;
  if (const llvm::NamedMDNode* list = air.getNamedMetadata(name)) {
    for (const MDNode* node : list->operands()) nodes.emplace_back(node);
  }
  return nodes;
}

void describe(const llvm::Module& air, Module& module) {
  for (const Node& node : nodes_of(air, "air.function_constants")) {
    module.constants.push_back({.name = node.text(2).str(),
                                .index = node.number(3).value_or(0),
                                .type = type_named(node.text(1)),
                                .symbol = node.symbol(0)});
  }
  Kernel& kernel = module.kernels.front();
  for (const Node& node : nodes_of(air, "air.kernel")) {
    if (node.symbol(0) != kernel.name) continue;
    describe_kernel(node, kernel);
    return;
  }
  throw Refusal{"the library is damaged: the module for this name has no such kernel"};
}

}  // namespace

Module describe_air(const MetallibFunction& function) {
  Module module{std::string(function.air), {{.name = function.name}}, {}};
  std::string& refusal = module.kernels.front().refusal;
  refusal = function.refusal;
  if (!refusal.empty()) return module;
  compiler::with_llvm(function.name, [&](llvm::LLVMContext& context) {
    auto air = getLazyBitcodeModule(llvm::MemoryBufferRef(function.air, "AIR"), context);
    if (!air) {
      refusal = "its module is not AIR that can be read (" + toString(air.takeError()) + ")";
      return;
    }
    try {
      describe(**air, module);
    } catch (const Refusal& refused) {
      refusal = refused.why;
    }
  });
  return module;
}

}  // namespace ingot::metal
