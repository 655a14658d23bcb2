#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/IR/Module.h>

#include <string>
#include <vector>

#include "plugin/type_nodes.hpp"

namespace ingot::plugin {

/// The device's copy of a file, and the host's symbols that it refers to.
struct Embedding {
  std::string bitcode;
  std::vector<std::string> exports;
  std::vector<llvm::Constant*> globals;
  std::vector<llvm::Constant*> functions;  ///< And virtual tables, each followed by its end.
  std::vector<std::string> function_names;
};

/// Copies what `entries` reach, and what a kernel in another file could reach. Empty if nothing.
Embedding embed(llvm::Module& module, llvm::ArrayRef<llvm::Function*> entries, TypeNodes& types);

}  // namespace ingot::plugin
