#pragma once

// Sorts launches into the classes that variants are compiled for.

#include <string>
#include <vector>

#include "compiler/compiler.hpp"
#include "launch/binding.hpp"

namespace ingot::launcher {

void observe_groups(compiler::Facts& facts, Dim3 groups, Dim3 threads);
void observe_range(compiler::Facts& facts, Dim3 range, int rank, bool gpu);
void observe_arguments(compiler::Facts& facts, const compiler::Analysis& analysis,
                       const Binding& binding, bool gpu);

/// Fills in the facts of separate, contiguous arrays of moderate size.
void assume_plain_arguments(compiler::Facts& facts, const compiler::Analysis& analysis, bool gpu);

/// Without equalities and alignments, whose combinations are many.
compiler::Facts coarsened(compiler::Facts facts);

/// Whether code that was compiled for `assumed` is right for a launch of which `actual` holds.
bool satisfies(const compiler::Facts& actual, const compiler::Facts& assumed);

/// Each fact as a phrase.
std::vector<std::string> describe(const compiler::Facts& facts);

/// For a dump: what a GPU, with the analysis `to`, would likely find in the launch that the CPU
/// saw.
compiler::Facts facts_for_gpu(const compiler::Facts& facts, const compiler::Analysis& from,
                              const compiler::Analysis& to);

}  // namespace ingot::launcher
