#pragma once

// Compilations that no launch waits for. They only fill the cache, where a later launch finds their
// results. One that fails leaves nothing, and the launch that then compiles it reports the error.

#include <memory>
#include <span>

#include "launch/program.hpp"

namespace ingot::launcher {

/// Whether a launch may take another variant while its own is compiled.
bool may_substitute(const CompileOptions& options, Device device, const Launch& config);

/// Of a kernel's `first_program`: the one without pins, if its general variant can serve for the
/// others; or null.
std::shared_ptr<Program> general_program(Program& first, Effort effort);

/// A launch that another variant than its own could serve.
struct Substitution {
  Device device;
  Index threads;
  std::span<const std::byte> block;
  const abi::Facts& facts;  ///< By the analysis of the program that would serve.
};

// Each has the launch's own variant compiled, and returns whether the launch may go on without it.

/// For a launch that `program` serves itself.
bool order_variant(const std::shared_ptr<Program>& program, const Substitution& launch);
/// For one that `general` serves, since its values have not been pinned in `first` yet.
bool order_program(Program& first, const std::shared_ptr<Program>& general,
                   const Substitution& launch);

/// After a launch has had to wait for a variant of `program`: builds a general one for the next.
void prepare_general(Program& first, const std::shared_ptr<Program>& program, Device device,
                     const abi::Facts& facts);

}  // namespace ingot::launcher
