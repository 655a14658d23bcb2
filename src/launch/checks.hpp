#pragma once

// What a launch must keep to. Each check throws with the value, the limit and the way out.

#include <string>

#include <ingot/detail/launch/block.hpp>

#include "compiler/compiler.hpp"

namespace ingot::launcher {

[[noreturn]] void refuse_launch(const std::string& kernel, const std::string& reason);

void check_options(const std::string& kernel, const CompileOptions& options);

void check_geometry(const std::string& kernel, const Launch& config, const CompileOptions& options,
                    Device device);

/// What is wrong with a launch over these extents, as words to follow its name, or nothing.
std::string objection_to_range(const Index* extents, int rank, const Launch& config);

/// The extents of a `parallel_for`, fastest first.
Dim3 checked_range(const std::string& kernel, const detail::Call& call, const Launch& config);

/// The bytes of threadgroup memory that a group needs.
std::size_t checked_threadgroup_bytes(const std::string& kernel, const compiler::Analysis& analysis,
                                      const ThreadgroupMemory& slots, Device device);

/// If the kernel leaves too little threadgroup memory for `slots`, what it should leave; else 0.
Index room_to_make(const compiler::Analysis& analysis, const ThreadgroupMemory& slots,
                   Device device);

/// As "256" or "16 x 16".
std::string describe(Dim3 size);

}  // namespace ingot::launcher
