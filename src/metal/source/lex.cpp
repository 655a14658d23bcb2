#include <algorithm>

#include "metal/source/tokens.hpp"

namespace ingot::metal {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}

std::size_t end_of_line(std::string_view text) { return std::min(text.find('\n'), text.size()); }

/// The length of the white space or comment that `text` begins with.
std::size_t gap_length(std::string_view text) {
  if (is_space(text[0])) return 1;
  if (text.starts_with("//")) return end_of_line(text);
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  return 0;
}

std::size_t word_length(std::string_view text) {
  std::size_t n = 1;
  while (n < text.size() && (is_letter(text[n]) || is_digit(text[n]))) ++n;
  return n;
}

std::size_t number_length(std::string_view text) {
  std::size_t n = 1;
  for (; n < text.size(); ++n) {
    const char c = text[n];
    const bool sign = (c == '+' || c == '-') &&
                      std::string_view("eEpP").find(text[n - 1]) != std::string_view::npos;
    if (!sign && !is_letter(c) && !is_digit(c) && c != '.' && c != '\'') break;
  }
  return n;
}

std::size_t literal_length(std::string_view text) {
  std::size_t n = 1;
  for (; n < text.size() && text[n] != '\n'; n += text[n] == '\\' ? 2 : 1) {
    if (text[n] == text[0]) return n + 1;
  }
  return std::min(n, text.size());
}

std::size_t symbol_length(std::string_view text) {
  for (const std::string_view symbol :
       {"...", "<<=", "::", "->", "<<", "<=", ">=", "==", "!=", "&&", "||",
        "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="}) {
    if (text[0] == symbol[0] && text.starts_with(symbol)) return symbol.size();
  }
  return 1;
}

Token first_token(std::string_view text, bool begins_line) {
  using Kind = Token::Kind;
  const char c = text[0];
  if (c == '#' && begins_line) return {text.substr(0, end_of_line(text)), Kind::directive};
  if (is_letter(c)) return {text.substr(0, word_length(text)), Kind::word};
  if (is_digit(c) || (c == '.' && text.size() > 1 && is_digit(text[1]))) {
    return {text.substr(0, number_length(text)), Kind::number};
  }
  if (c == '"' || c == '\'') return {text.substr(0, literal_length(text)), Kind::literal};
  return {text.substr(0, symbol_length(text)), Kind::symbol};
}

}  // namespace

std::vector<Token> lex(std::string_view text) {
  std::vector<Token> tokens;
  std::uint32_t line = 1;
  bool spaced = true;
  while (!text.empty()) {
    std::size_t length = gap_length(text);
    if (length == 0) {
      Token token = first_token(text, tokens.empty() || tokens.back().line != line);
      token.spaced = spaced;
      token.line = line;
      tokens.push_back(token);
      length = token.text.size();
      spaced = false;
    } else {
      spaced = true;
    }
    line += static_cast<std::uint32_t>(std::count(text.begin(), text.begin() + length, '\n'));
    text.remove_prefix(length);
  }
  return tokens;
}

std::string unquote(std::string_view literal) {
  std::string text;
  for (std::size_t i = 1; i + 1 < literal.size(); ++i) {
    char c = literal[i];
    if (c == '\\' && is_digit(literal[++i])) {
      int code = 0;
      for (int n = 0; n < 3 && i < literal.size() && is_digit(literal[i]); ++n) {
        code = 8 * code + (literal[i++] - '0');
      }
      c = static_cast<char>(code);
      --i;
    } else if (c == '\\') {
      c = literal[i];
      if (c == 'n') c = '\n';
      if (c == 't') c = '\t';
    }
    text += c;
  }
  return text;
}

std::string quote(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (code >= ' ' && code <= '~' && c != '"' && c != '\\' && c != '?') {
      literal += c;
      continue;
    }
    literal += '\\';
    for (const int shift : {6, 3, 0}) literal += static_cast<char>('0' + ((code >> shift) & 7));
  }
  return literal + '"';
}

}  // namespace ingot::metal
