#pragma once

// Sorts launches into the classes that variants are compiled for.

#include <span>
#include <string>
#include <vector>

#include "compiler/compiler.hpp"
#include "launch/binding.hpp"

namespace ingot::launcher {

void observe_groups(abi::Facts& facts, Dim3 groups, Dim3 threads);
void observe_range(abi::Facts& facts, Dim3 range, int rank, bool coalesces);
/// For a device that runs threads as lanes, after `observe_range`: where whole vectors of long
/// threads would leave cores without work, it narrows them.
void observe_scarcity(abi::Facts& facts, Dim3 range, Device device);
/// `targets` has the allocation that each of `slots` points into, or null.
void observe_pointers(abi::Facts& facts, std::span<const compiler::PointerSlot> slots,
                      std::span<const runtime::Allocation* const> targets,
                      std::span<const std::byte> block, bool coalesces);
void observe_arguments(abi::Facts& facts, const compiler::Analysis& analysis,
                       const Binding& binding, bool coalesces);

/// Fills in the facts of separate, contiguous arrays of moderate size.
void assume_plain_arguments(abi::Facts& facts, const compiler::Analysis& analysis, bool coalesces);

/// Without equalities and alignments, whose combinations are many.
abi::Facts coarsened(abi::Facts facts);

/// Whether code that was compiled for `assumed` is right for a launch of which `actual` holds.
bool satisfies(const abi::Facts& actual, const abi::Facts& assumed);

/// The same, where speed does not matter: code may also have assumed less of a stride or a pointer,
/// or any shape of group for a `parallel_for`, which has a `rank`.
bool can_serve(const abi::Facts& assumed, abi::Facts actual, int rank);

/// What holds of nearly all launches of a kernel, after one that had groups of `threads`.
abi::Facts general_facts(const compiler::Request& request, const compiler::Analysis& analysis,
                         Dim3 threads);

/// What the analysis `to` would find in the launch of `block`, given the `facts` of its groups and
/// of the pointers `from`.
abi::Facts carried_over(const abi::Facts& facts, std::span<const compiler::PointerSlot> from,
                        const compiler::Analysis& to, std::span<const std::byte> block,
                        bool coalesces);

/// Each fact as a phrase.
std::vector<std::string> describe(const abi::Facts& facts);

/// For a dump: what a GPU, with the analysis `to`, would likely find in the launch that the CPU
/// saw.
abi::Facts facts_for_gpu(const abi::Facts& facts, const compiler::Analysis& from,
                         const compiler::Analysis& to);

}  // namespace ingot::launcher
