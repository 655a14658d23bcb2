#pragma once

// What the compiler hands to the runtime. No LLVM here.

#include <cstdint>
#include <string>
#include <vector>

#include <ingot/core/errors.hpp>
#include <ingot/core/index.hpp>

namespace ingot::abi {

/// A place where a thread can fail, or a barrier.
struct Site {
  FailureKind kind = FailureKind::exception;
  std::string message;    ///< Empty for a bounds check. For a barrier, its place in the source.
  std::string backtrace;  ///< A call to a line, innermost first.
};

/// One call that prints.
struct Print {
  bool braces = false;  ///< `ingot::print`, not `printf`.
  std::string format;
  std::string kinds;                 ///< As `abi/print_format.hpp` lists.
  std::vector<std::string> strings;  ///< The literal for each `s` in `kinds`; they take no word.
  bool to_stderr = false;
};

/// What the runtime needs to report a kernel's failures and messages.
struct KernelInfo {
  std::string name;
  int debug_level = 1;
  std::uint32_t heap_slot = 0;  ///< Where in the block it wants an `abi::Heap`, or 0.
  std::vector<Site> sites;
  std::vector<Print> prints;
  bool uses_seed = false;
  bool may_fault = true;          ///< Even though the memory of its views is there.
  std::uint16_t stack_kib = 0;    ///< The size of each of the `abi::Stacks` that it wants,
  std::uint32_t stacks_slot = 0;  ///< and where in the block.
};

/// One variant of a kernel, ready to load.
struct Binary {
  std::string code;                     ///< In the target's own form, such as an object file.
  std::string symbol;                   ///< The entry point.
  std::uint32_t threadgroup_bytes = 0;  ///< Static; a multiple of 16.
  std::uint64_t private_bytes = 0;      ///< Per thread.

  // For a device that launches grids. The entry takes `LaunchHeader` and then the block, both by
  // value. All threadgroup memory, static too, is the launch's dynamic shared memory.
  bool block_in_memory = false;  ///< The second parameter is a device pointer to the block instead.
  bool loads_as_text =
      false;  ///< It stays text, which the driver compiles whole and caches itself.
  /// It waits for earlier work by itself, and needs none of it until then.
  bool starts_early = false;
  Dim3 range_threads;  ///< Of a `parallel_for`: the group to launch,
  Dim3 range_tile;     ///< and the indices that one group covers.

  // For a device whose threads are the lanes of vectors.
  std::uint32_t lanes = 1;        ///< Threads that run as one vector.
  std::uint64_t frame_bytes = 0;  ///< State of one such vector.
  bool suspends = false;          ///< Has barriers, or runs a thread at a time between collectives.
  bool linear_lanes = false;      ///< A vector may span rows of its group.
  bool spins = false;             ///< May wait for an earlier group.
  std::uint32_t cost = 0;         ///< Rough instructions per thread; the maximum if it loops.

  std::vector<std::string> notes;  ///< Sentences for `explain()`.
};

}  // namespace ingot::abi
