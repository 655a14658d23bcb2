#pragma once

// The steps from Metal to C++, in the order that they run. Each edits tokens where they stand, so
// that every token keeps its file and line.

#include <map>
#include <string>
#include <vector>

#include "metal/source/declarations.hpp"
#include "metal/source/tokens.hpp"

namespace ingot::metal {

using Declarations = std::vector<Declaration>;

/// Rewrites what needs little context: keywords, attributes, literals and pragmas.
void rewrite_words(Tokens& tokens, bool fastmath);

/// Gives storage to the `threadgroup` and `constant` variables that C++ would not take.
void rewrite_variables(Tokens& tokens, const Declarations& declarations);

/// Keeps apart the methods that differ only in the address space of their object.
void rewrite_methods(Tokens& tokens, const Declarations& declarations);

/// By the first token of a declaration, why it cannot be compiled.
using Refusals = std::map<std::size_t, std::string>;

/// Erases the declarations that need textures, ray tracing or a graphics stage.
Refusals remove_unsupported(Tokens& tokens, const Declarations& declarations);

/// The text for `__INGOT_SWIZZLES`: a property for each member name that may be a swizzle.
std::string swizzle_properties(const Tokens& tokens);

}  // namespace ingot::metal
