#pragma once

#include <llvm/IR/Module.h>

#include <vector>

#include "plugin/type_table.hpp"

namespace ingot::plugin {

/// The types that the front end described, as metadata for the device's copy of a file.
class TypeNodes {
 public:
  /// Takes the descriptions out of the host's module.
  explicit TypeNodes(llvm::Module& module);

  /// The type of a host variable or of an entry point's block; null if it has no pointers.
  llvm::MDNode* of(const llvm::GlobalObject& symbol);
  /// Lists the polymorphic classes, and the targets of `std::function`s.
  void list_classes(llvm::Module& copy);
  /// The host's functions that list the memory of a `BorrowedMemory` type.
  [[nodiscard]] const std::vector<llvm::Function*>& listers() const { return listers_; }

 private:
  void take_sections(llvm::Module& module, const std::string& stamp);
  llvm::MDNode* node_of(std::uint32_t type);

  llvm::LLVMContext& context_;
  TypeTable table_;
  llvm::StringMap<std::uint32_t> symbols_;
  std::vector<TypeTable::Symbol> classes_;
  std::vector<llvm::Function*> listers_;
  llvm::StringMap<std::string> lister_names_;
  std::vector<llvm::MDNode*> nodes_;
};

}  // namespace ingot::plugin
