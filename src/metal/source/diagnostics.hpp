#pragma once

// From Clang's messages about the rewritten text to messages about the user's own.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "metal/source/compile.hpp"
#include "metal/source/tokens.hpp"

namespace ingot::metal {

/// What Clang compiles.
struct Unit {
  std::string text;
  std::vector<std::size_t> offsets;  ///< Of each token in `text`.
};

/// `prelude` and the edited tokens, with line markers for the source locations of the code.
Unit write_unit(std::string prelude, const Tokens& tokens);

struct Message {
  std::string text;
  std::optional<std::size_t> token;  ///< None in the standard library.
  bool after_token = false;          ///< Whether it points just past `token`, as at a missing `;`.
  std::vector<Range> ranges{};       ///< The operands that Clang would underline.
};

/// An error and its notes.
using Diagnostic = std::vector<Message>;

std::vector<Diagnostic> read_diagnostics(std::string_view log, const Unit& unit,
                                         const Tokens& tokens);

/// A line for each message, as "file:line:column: error: text".
std::string describe(const Diagnostic& diagnostic, const Tokens& tokens, const Source& source);

/// Clang's text with types named as Metal names them.
std::string metal_spelling(std::string text);

}  // namespace ingot::metal
