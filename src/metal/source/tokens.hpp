#pragma once

// Preprocessed source as tokens, each of which knows its file and line and what it is to become.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::metal {

struct Token {
  enum class Kind : std::uint8_t { word, number, literal, symbol, directive };

  std::string_view text;
  Kind kind = Kind::symbol;
  bool spaced = false;  ///< Whether white space comes before it.
  std::uint32_t file = 0;
  std::uint32_t line = 0;
};

/// Splits C++ text. `>>` is two tokens, and a line that begins with `#` is one.
std::vector<Token> lex(std::string_view text);

/// The characters that a string literal stands for.
std::string unquote(std::string_view literal);
/// A string literal.
std::string quote(std::string_view text);

struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] bool empty() const { return begin >= end; }
};

struct Complaint {
  std::size_t token;
  std::string message;
};

/// Queries see the source as it was written, whatever has been edited since. Any index is safe: one
/// outside the source is an empty token.
class Tokens {
 public:
  /// Takes what Clang's preprocessor wrote, which must outlive this.
  explicit Tokens(std::string_view preprocessed);

  [[nodiscard]] std::size_t size() const { return tokens_.size(); }
  [[nodiscard]] const Token& operator[](std::size_t i) const;
  [[nodiscard]] const std::string& file(std::size_t i) const { return files_[(*this)[i].file]; }

  [[nodiscard]] bool is(std::size_t i, std::string_view text) const;
  [[nodiscard]] bool is_any(std::size_t i, std::initializer_list<std::string_view> texts) const;
  [[nodiscard]] bool is_word(std::size_t i) const { return (*this)[i].kind == Token::Kind::word; }
  [[nodiscard]] bool is_attribute(std::size_t i) const { return is(i, "[") && is(i + 1, "["); }

  /// The other bracket of a pair, or else `i` itself.
  [[nodiscard]] std::size_t partner(std::size_t i) const;
  /// The token after `i`, or after the brackets that `i` opens.
  [[nodiscard]] std::size_t next(std::size_t i) const;
  /// Like `next`, but also passes over what looks like template arguments.
  [[nodiscard]] std::size_t next_term(std::size_t i) const;
  [[nodiscard]] Range inside(std::size_t open) const { return {open + 1, partner(open)}; }
  /// The first of `texts` that `next_term` reaches in `range`, or else its end.
  [[nodiscard]] std::size_t find(Range range, std::initializer_list<std::string_view> texts) const;
  [[nodiscard]] std::vector<Range> split_at_commas(Range range) const;
  /// The tokens with a space only between two words or numbers.
  [[nodiscard]] std::string spelling(Range range) const;

  void replace(std::size_t i, std::string_view text);
  void erase(Range range);
  void prepend(std::size_t i, const std::string& text);
  void append(std::size_t i, const std::string& text);
  [[nodiscard]] bool is_erased(std::size_t i) const { return edited(i) == " "; }
  /// What a token, or a range, has become.
  [[nodiscard]] std::string_view edited(std::size_t i) const;
  [[nodiscard]] std::string edited(Range range) const;

  /// Notes an error that Clang would not find. Only the first is kept.
  void complain(std::size_t i, std::string message);
  [[nodiscard]] const std::optional<Complaint>& complaint() const { return complaint_; }

 private:
  void read_line_marker(std::string_view marker, std::uint32_t& file, std::uint32_t& line);
  void match_brackets();
  [[nodiscard]] bool opens_arguments(std::size_t i) const;

  std::vector<Token> tokens_;
  std::vector<std::uint32_t> partners_;
  std::vector<std::string> edits_;  ///< Empty for a token that stays.
  std::vector<std::string> files_{""};
  std::optional<Complaint> complaint_;
};

}  // namespace ingot::metal
