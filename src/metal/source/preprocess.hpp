#pragma once

#include <string>

#include "metal/source/clang.hpp"
#include "metal/source/compile.hpp"

namespace ingot::metal {

/// The source with its files included and its macros expanded, so that the rewriting reaches them.
/// Throws an `Error` that gives only the cause.
std::string preprocess(const Source& source, Clang& clang);

}  // namespace ingot::metal
