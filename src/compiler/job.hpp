#pragma once

#include <llvm/IR/Module.h>
#include <llvm/IR/ValueHandle.h>

#include <memory>
#include <string>
#include <vector>

#include "abi/unit_format.hpp"
#include "compiler/compiler.hpp"

namespace ingot::compiler {

using embedded::FieldKind;

struct Field {
  std::uint32_t offset;
  std::uint32_t size;
  FieldKind kind;
};

/// The type of the argument block or of a host variable.
struct BlockLayout {
  std::uint64_t size = 0;
  std::vector<Field> fields;

  /// What the plugin recorded on an entry point or a host variable.
  static BlockLayout of(const llvm::GlobalObject& symbol);
  void record_on(llvm::GlobalObject& symbol) const;
};

/// A pinned function pointer that the kernel may still read, and the number that it must find
/// there.
struct NumberedPin {
  llvm::WeakVH holder;
  std::uint32_t offset;
  std::uint64_t number;
};

/// The state of one `analyze`, which its passes share.
struct Job {
  const Request& request;
  std::unique_ptr<llvm::Module> module;
  llvm::Function* entry = nullptr;
  BlockLayout block{};
  std::vector<const Unit*> units{};
  /// One per `Request::functions`; null for a null pointer.
  std::vector<llvm::Function*> pinned{};
  std::vector<NumberedPin> numbered{};
  Analysis result{};
  std::vector<std::string> offences{};
  /// Until `route_host_code`, one per `Request::host_code`: a constant that holds its symbol.
  std::vector<llvm::GlobalVariable*> host_code{};
  /// From then on, the number of each that is a function, or 0.
  std::vector<std::uint64_t> host_numbers{};

  /// Notes a reason to refuse the kernel: what is wrong, then after a newline the way out.
  void refuse(const llvm::Instruction& at, const std::string& message);
  /// Throws a `CompileError` with every reason noted so far, if there is one.
  void stop_if_refused() const;
  /// Deletes code and data that the kernel can no longer reach.
  void drop_unused() const;
  /// Adds bytes to the end of the argument block, and returns their offset.
  std::uint64_t extend_block(std::uint64_t bytes, llvm::Align alignment);
  /// Whether the kernel is analysed for an export, which runs without Ingot's runtime.
  [[nodiscard]] bool is_export() const { return request.traits.is_export; }
};

/// Where a declaration's value lives on the host, unless it is some other kind of global.
std::optional<Place> host_place(const llvm::GlobalVariable& variable);
std::string host_variable_name(std::uint32_t unit, std::uint32_t global);
/// The symbol's name in its source file, whatever it has been renamed to.
llvm::StringRef original_name(const llvm::GlobalValue& symbol);

/// The entry point in `Analysis::bitcode`.
inline constexpr const char* entry_name = "ingot.entry";

/// Declarations with these prefixes stand for threadgroup memory until a target places it.
inline constexpr const char* threadgroup_prefix = "ingot.threadgroup.";
inline constexpr const char* dynamic_prefix = "ingot.dynamic.";
bool is_threadgroup_memory(const llvm::Value& value);

}  // namespace ingot::compiler
