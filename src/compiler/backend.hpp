#pragma once

// What a target gives the compiler.

#include <llvm/IR/Module.h>

#include <memory>
#include <string>

#include "compiler/compiler.hpp"

namespace llvm {
class TargetMachine;
}

namespace ingot::compiler {

struct Variant {
  const Request& request;
  const Analysis& analysis;
  const Facts& facts;
  const Target& target;
  llvm::TargetMachine& machine;
};

struct Backend {
  std::unique_ptr<llvm::TargetMachine> (*make_machine)(const Target& target, int opt_level,
                                                       const llvm::Module& module);
  /// Optimises the code of one thread, while a failure still ends it for good.
  void (*optimize)(llvm::Function& entry, const Variant& variant);
  /// Turns the optimised code of one thread into the entry point of a launch, with no primitive
  /// left, and describes in `binary` how to launch it.
  llvm::Function& (*lower)(llvm::Function& entry, const Variant& variant, Binary& binary);
  Traits (*traits)(const Target& target);
  std::string (*identity)(const Target& target);
  bool takes_assembly;
};

extern const Backend cpu_backend;
extern const Backend cuda_backend;

/// Answers `ingot_known`. Needs: the facts applied.
void answer_known(llvm::Module& module);

/// Instructions per thread, roughly; the largest number if there is a loop.
std::uint32_t cost_of(llvm::Function& entry);

}  // namespace ingot::compiler
