#pragma once

// Compilations that no launch waits for. They only fill the cache, where a later launch finds their
// results. One that fails leaves nothing, and the launch that then compiles it reports the error.

#include <memory>
#include <vector>

#include "launch/program.hpp"

namespace ingot::launcher {

/// Whether one unit is all that its analysis reads. Only such a kernel is analysed in the
/// background.
bool stands_alone(const Program& program);

/// Of a kernel's `first_program`: the one without pins, if its general variant can serve for the
/// others; or null.
std::shared_ptr<Program> general_program(Program& first, Effort effort);

/// A launch whose own program need not be analysed yet.
struct Sketch {
  std::shared_ptr<Program> first;
  Device device;
  std::vector<std::byte> block;
  std::vector<compiler::PointerSlot> pointers{};  ///< At least those that its program uses.
  abi::Facts facts{};                             ///< Of its groups, and of those pointers.

  /// What that program would observe.
  [[nodiscard]] abi::Facts facts_for(const Program& program) const;
};

// Each has a launch's own variant compiled, and returns whether the launch, of so many threads, may
// go on without it.

bool order_variant(const std::shared_ptr<Program>& program, Device device, const abi::Facts& facts,
                   Index threads);
/// Launches with the same pins and the same `kind` share one order.
bool order_program(const Sketch& launch, const abi::Facts& kind, Index threads);

/// Builds the variant of a launch that may come.
void prepare_program(const Sketch& launch);
/// After a launch has had to wait for a variant of `program`: builds a general one for the next.
void prepare_general(Program& first, const std::shared_ptr<Program>& program, Device device,
                     const abi::Facts& facts);

}  // namespace ingot::launcher
