#pragma once

#include "compiler/compiler.hpp"

namespace ingot::apple {

compiler::Traits traits_of(const AppleTarget& target);

/// `compiler::build` for an Apple target: the binary's code is Metal source. Of the facts it uses
/// only whether arrays overlap, so that an application may bind any others.
compiler::Binary export_kernel(const compiler::Request& request, const compiler::Analysis& analysis,
                               const compiler::Facts& facts, const AppleTarget& target,
                               const compiler::Observer& observer);

}  // namespace ingot::apple
