#pragma once

// How a target that LLVM can generate code for drives the second stage of the compiler.

#include <llvm/IR/Module.h>

#include <functional>
#include <memory>

#include "compiler/compiler.hpp"
#include "compiler/passes/passes.hpp"

namespace llvm {
class TargetMachine;
}

namespace ingot::compiler {

struct Variant {
  const Request& request;
  const Analysis& analysis;
  const Facts& facts;
  llvm::TargetMachine& machine;
};

struct Generator {
  std::function<std::unique_ptr<llvm::TargetMachine>(int opt_level, const llvm::Module&)>
      make_machine;
  /// Optimises the code of one thread, while a failure still ends it for good.
  std::function<void(llvm::Function& entry, const Variant&)> optimize;
  /// Turns the optimised code of one thread into the entry point of a launch, with no primitive
  /// left, and describes in the binary how to launch it.
  std::function<llvm::Function&(llvm::Function& entry, const Variant&, Binary&)> lower;
  bool takes_assembly;
  void (*expand_copies)(llvm::Function&) = compiler::expand_copies;
};

Binary build(const Request& request, const Analysis& analysis, const Facts& facts,
             const Generator& generator, const Observer& observer);

/// The passes with which `build` starts, as does a target that writes source instead.
void specialize(llvm::Function& entry, int rank, const Analysis& analysis, const Facts& facts,
                llvm::function_ref<void(llvm::Function&)> before_facts);

/// Instructions per thread, roughly; the largest number if there is a loop.
std::uint32_t cost_of(llvm::Function& entry);

}  // namespace ingot::compiler
