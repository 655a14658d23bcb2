#pragma once

// The C++ types that the plugin described, as a module carries them.

#include <llvm/IR/Function.h>

#include <string>
#include <vector>

#include "abi/loan.hpp"
#include "compiler/job.hpp"

namespace ingot::compiler {

/// On the entry point, once it may borrow: for each of the request's pieces of host code, its class
/// and where in that an object's pointer to the code lies; or null.
inline constexpr const char* borrows_metadata = "ingot.borrows";

struct HostMember : abi::loan::Member {
  llvm::MDNode* type = nullptr;  ///< Of what it leads to.
};

struct HostType {
  std::int64_t size = 0;
  std::uint64_t alignment = 1;
  bool is_base = false;
  std::vector<HostMember> members{};
  std::vector<abi::loan::Role> roles{};
  std::vector<abi::loan::FieldName> fields{};

  static HostType of(const llvm::MDNode* node);
  /// Of a host variable, or of an entry point's block.
  static HostType of(const llvm::GlobalObject& symbol);
  /// Whether it has a container that leads back into it, and so works only where it is.
  [[nodiscard]] bool has_head() const {
    return llvm::any_of(members, [](const HostMember& member) { return member.is_head; });
  }
  [[nodiscard]] llvm::MDNode* to_node(llvm::LLVMContext& context) const;
};

HostMember shifted(HostMember member, std::int64_t by);

/// Notes that the block has a `part` at `offset`.
void add_to_block_type(llvm::Function& entry, const HostType& part, std::int64_t offset,
                       const std::string& name);

/// As its source has it, without the function that a static local lies in.
std::string variable_name(const llvm::GlobalVariable& variable);

/// The job's plan, which is begun at the first call.
abi::loan::Plan& plan_of(Job& job);

}  // namespace ingot::compiler
