#pragma once

#include <cstddef>
#include <cstdint>

#include <llvm/IR/Function.h>

namespace ingot::compiler {

/// How far a target unrolls loops with a constant trip count, beyond what LLVM would.
struct Unrolling {
  /// The most instructions in an unrolled loop, and in the function before.
  struct Limits {
    std::size_t loop = 0;
    std::size_t function = 0;
  };
  Limits for_speed;
  /// For a loop that steps through a private array of up to `register_bytes`. An array that is
  /// indexed at run time lives in memory, which costs far more than long code.
  Limits for_registers;
  std::uint64_t register_bytes;
};

/// Asks for such loops to be unrolled. Returns whether there were any.
bool mark_short_loops(llvm::Function& function, const Unrolling& unrolling);
/// Asks for small inner loops to be unrolled a few times.
void mark_small_loops(llvm::Function& function);

}  // namespace ingot::compiler
