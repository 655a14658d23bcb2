#pragma once

// As much of C++'s grammar as the rewriting needs: where declarations begin and end, and the parts
// of a function. Source that makes no sense gives any answer, and is then refused by Clang.

#include <optional>
#include <string>
#include <vector>

#include "metal/source/tokens.hpp"

namespace ingot::metal {

struct Declaration {
  enum class Kind : std::uint8_t { other, function, record };

  Kind kind = Kind::other;  ///< Only a definition is a function or a record.
  Range all;
  std::size_t head = 0;  ///< The first token after `template <...>`.
  std::size_t body = 0;  ///< The `{` of a definition, or else the last token.
  std::string scope{};   ///< As "outer::inner::".
  /// For a member, the name of its class.
  std::optional<std::size_t> owner{};
};

/// Those of namespaces and classes, a class before its members.
std::vector<Declaration> find_declarations(const Tokens& tokens);

/// The name after `struct` or the like.
std::size_t record_name(const Tokens& tokens, const Declaration& record);

struct FunctionParts {
  Range name;              ///< With `operator`, or with template arguments.
  std::size_t parameters;  ///< The `(`.
};
std::optional<FunctionParts> function_parts(const Tokens& tokens, const Declaration& declaration);

/// What a variable's, a type's or a parameter's declaration declares, if it has a name.
std::optional<std::size_t> declared_name(const Tokens& tokens, Range declaration);

struct Attribute {
  std::size_t name;
  Range arguments;
};

/// Those in double square brackets, outside any other brackets.
std::vector<Attribute> attributes_in(const Tokens& tokens, Range range);
std::optional<Attribute> find_attribute(const Tokens& tokens, Range range, std::string_view name);

bool is_address_space(const Tokens& tokens, std::size_t i);

}  // namespace ingot::metal
