#pragma once

#include <string>
#include <string_view>

#include "metal/source/compile.hpp"
#include "metal/source/outline.hpp"

namespace ingot::metal {

/// Completes `outline` from the descriptions in what Clang wrote, and gives that code Metal's rules
/// for shifts, conversions and fast math. The result has a kernel for each instance, of which those
/// that were not described have only a name and a refusal.
Module read_module(std::string_view bitcode, const Outline& outline, const Source& source);

}  // namespace ingot::metal
