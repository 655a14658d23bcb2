#include "metal/source/ir/read_module.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include <set>

#include "compiler/bitcode.hpp"
#include "compiler/session.hpp"
#include "metal/source/diagnostics.hpp"
#include "metal/source/ir/rules.hpp"

namespace ingot::metal {
namespace {

using llvm::cast;
using llvm::Constant;
using llvm::GlobalVariable;

constexpr std::int64_t value_space = -1;
constexpr std::int64_t thread_space = 0;
constexpr std::int64_t threadgroup_space = 3;
constexpr std::int64_t constant_space = 4;
/// Where the limits begin in a definition's `about`, and where its parameters' indices do.
constexpr unsigned first_limit = 1;
constexpr unsigned first_index = 5;

const Constant& pointee(const Constant* pointer) {
  return *cast<GlobalVariable>(pointer->stripPointerCasts())->getInitializer();
}

std::int64_t number_in(const Constant& aggregate, unsigned i) {
  return cast<llvm::ConstantInt>(aggregate.getAggregateElement(i))->getSExtValue();
}

/// From an `__ingot::type_facts`.
Type read_type(const Constant& facts) {
  const auto& function = cast<llvm::ConstantDataArray>(pointee(facts.getAggregateElement(0U)));
  return {.name = metal_spelling(function.getAsCString().split("T = ").second.drop_back().str()),
          .scalar = static_cast<Scalar>(number_in(facts, 1)),
          .width = static_cast<std::uint32_t>(number_in(facts, 2)),
          .size = static_cast<std::uint32_t>(number_in(facts, 3)),
          .alignment = static_cast<std::uint32_t>(number_in(facts, 4))};
}

/// Returns what is wrong with it, if anything.
std::string read_parameter(const Constant& facts, Parameter& parameter) {
  const std::int64_t space = number_in(facts, 5);
  parameter.type = read_type(facts);
  parameter.writable = number_in(facts, 6) != 0;
  parameter.reference = number_in(facts, 7) != 0;
  parameter.constant = space == constant_space;
  if (parameter.kind == Parameter::Kind::position) {
    const Type& type = parameter.type;
    const bool fits = space == value_space && type.width <= 3 && type.scalar >= Scalar::int16 &&
                      type.scalar <= Scalar::uint32;
    return fits ? ""
                : "is [[" + parameter.attribute +
                      "]], which is a uint, a ushort or a vector of them";
  }
  if (space == threadgroup_space) parameter.kind = Parameter::Kind::threadgroup;
  if (space == thread_space) return "needs an address space: device, constant or threadgroup";
  if (space != value_space) return "";
  return "is neither a position nor a pointer or reference; declare it as 'constant " +
         parameter.type.name + "&'";
}

/// A parameter without an index gets the first that is free.
void assign_indices(const Constant& about, Parameter::Kind kind, Kernel& kernel) {
  std::set<std::int64_t> taken;
  for (const bool given : {true, false}) {
    for (unsigned i = 0; i < kernel.parameters.size(); ++i) {
      std::int64_t index = number_in(about, first_index + i);
      if (kernel.parameters[i].kind != kind || (index >= 0) != given) continue;
      while (!given && (index < 0 || taken.contains(index))) ++index;
      if (!taken.insert(index).second && kernel.parameters[i].condition.empty()) {
        kernel.refusal = "two of its parameters have the index " + std::to_string(index);
      }
      kernel.parameters[i].index = static_cast<std::uint32_t>(std::min<std::int64_t>(index, ~0U));
    }
  }
}

void read_limits(const Constant& about, unsigned first, Kernel& kernel) {
  const auto limit = [&](unsigned i) { return number_in(about, first + i); };
  for (unsigned i = 0; i < 4; ++i) {
    if (limit(i) >= 0 && limit(i) <= std::numeric_limits<std::int32_t>::max()) continue;
    kernel.refusal = "an attribute gives it " + std::to_string(limit(i)) + " threads";
    return;
  }
  if (limit(0) != 0) kernel.max_threads = limit(0);
  if (limit(1) != 0) kernel.required_threads = Dim3(limit(1), limit(2), limit(3));
}

void read_kernel(const Constant& description, const Outline& outline, Kernel& kernel) {
  const Constant& about = pointee(description.getAggregateElement(0U));
  const Outline::Definition& definition = outline.definitions.at(number_in(about, 0));
  kernel.parameters = definition.parameters;
  kernel.refusal = definition.refusal;
  if (description.getType()->getArrayNumElements() != 2 + kernel.parameters.size()) {
    kernel.refusal = "Ingot cannot tell its parameters apart; a parameter pack is not supported";
    return;
  }
  for (unsigned i = 0; i < kernel.parameters.size(); ++i) {
    Parameter& parameter = kernel.parameters[i];
    const std::string fault =
        read_parameter(pointee(description.getAggregateElement(2 + i)), parameter);
    if (!fault.empty() && kernel.refusal.empty()) {
      kernel.refusal = "its parameter '" + parameter.name + "' " + fault;
    }
  }
  assign_indices(about, Parameter::Kind::buffer, kernel);
  assign_indices(about, Parameter::Kind::threadgroup, kernel);
  read_limits(about, first_limit, kernel);
  read_limits(pointee(description.getAggregateElement(1U)), 0, kernel);
}

/// Removes a variable that only served the description, and returns its value.
Constant* take(llvm::Module& module, const std::string& prefix, std::size_t number) {
  GlobalVariable* variable = module.getNamedGlobal(prefix + std::to_string(number));
  if (variable == nullptr) return nullptr;
  Constant* value = variable->getInitializer();
  if (variable->use_empty()) variable->eraseFromParent();
  return value;
}

}  // namespace

Module read_module(std::string_view bitcode, const Outline& outline, const Source& source) {
  Module result{.bitcode = "", .kernels = {}, .constants = outline.constants};
  compiler::with_llvm(source.path, [&](llvm::LLVMContext& context) {
    const std::unique_ptr<llvm::Module> module = compiler::read_bitcode(bitcode, context);
    for (std::size_t i = 0; i < outline.instances.size(); ++i) {
      Kernel kernel{.name = outline.instances[i].name, .refusal = outline.instances[i].refusal};
      if (const Constant* description = take(*module, "__ingot_kernel_", i)) {
        read_kernel(pointee(description), outline, kernel);
      }
      if (Constant* entry = take(*module, "__ingot_entry_", i)) {
        cast<llvm::Function>(entry)->setLinkage(llvm::GlobalValue::ExternalLinkage);
        kernel.symbol = entry->getName();
      }
      result.kernels.push_back(std::move(kernel));
    }
    for (std::size_t i = 0; i < result.constants.size(); ++i) {
      const Constant* facts = take(*module, "__ingot_constant_", i);
      if (facts == nullptr) continue;
      result.constants[i].index = static_cast<std::uint32_t>(number_in(*facts, 0));
      result.constants[i].type = read_type(pointee(facts->getAggregateElement(3U)));
    }
    apply_metal_rules(*module);
    result.bitcode = compiler::write_bitcode(*module);
  });
  return result;
}

}  // namespace ingot::metal
