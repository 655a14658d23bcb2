#include <set>

#include "metal/source/rewrite.hpp"

namespace ingot::metal {
namespace {

bool has_any(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != std::string_view::npos;
}

/// A literal without a suffix is a `float`, and `h` and `bf` make a `half` and a `bfloat`.
void rewrite_number(Tokens& tokens, std::size_t i) {
  const std::string_view text = tokens[i].text;
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (!has_any(text, hexadecimal ? "pP" : ".eE")) return;
  const std::string digits(text.substr(0, text.find_last_of("0123456789.") + 1));
  const std::string_view suffix = text.substr(digits.size());
  if (suffix.empty()) tokens.replace(i, digits + "f");
  if (suffix == "h" || suffix == "H") tokens.replace(i, digits + "f16");
  if (suffix == "bf" || suffix == "BF") tokens.replace(i, "((__bf16)" + digits + ")");
}

/// As in `int size() const device {`.
bool qualifies_method(const Tokens& tokens, std::size_t i) {
  std::size_t before = i - 1;
  while (tokens.is_any(before, {"const", "volatile", "&", "&&"})) --before;
  std::size_t after = i + 1;
  while (tokens.is_any(after, {"const", "volatile", "&", "&&"})) ++after;
  return tokens.is(before, ")") && tokens.is_any(after, {"{", ";", ":", "=", "->", "noexcept"});
}

void rewrite_word(Tokens& tokens, std::size_t i) {
  const std::string_view word = tokens[i].text;
  if (is_address_space(tokens, i)) {
    tokens.replace(i, "__" + std::string(word));
    if (word == "thread" || qualifies_method(tokens, i)) tokens.erase({i, i + 1});
  } else if (word == "kernel") {
    // Only the kernels that are asked for are then compiled.
    tokens.replace(i, "inline");
  } else if (word == "coherent") {
    // Fences order all of device memory.
    if (tokens.is(i + 1, "(") && tokens.is_any(i + 2, {"device", "system"})) {
      tokens.erase({i, tokens.next(i + 1)});
    } else if (tokens.is(i + 1, "device") || tokens.is(i - 1, "device")) {
      tokens.erase({i, i + 1});
    }
  } else if (word == "is_function_constant_defined" && tokens.is(i + 1, "(")) {
    const std::size_t name = tokens.partner(i + 1) - 1;
    tokens.erase({tokens.is(i - 2, "metal") ? i - 2 : i, i + 1});
    tokens.replace(name, "__ingot_defined_" + std::string(tokens[name].text));
  } else if (tokens.is_any(i, {"char8_t", "co_await", "co_return", "co_yield", "concept",
                               "consteval", "constinit", "import", "module", "requires"})) {
    // Metal is older than these keywords.
    tokens.replace(i, std::string(word) + "__");
  }
}

void rewrite_attribute(Tokens& tokens, std::size_t open) {
  const Range all{open, tokens.next(open)};
  if (tokens.is(open + 3, "::")) return;
  tokens.erase(all);
  if (find_attribute(tokens, all, "kernel")) tokens.replace(open, "inline");
}

/// Leave to reassociate stands for all of fast math.
void rewrite_pragma(Tokens& tokens, std::size_t i, bool fastmath) {
  std::string words;
  for (const Token& token : lex(tokens[i].text.substr(1))) words += std::string(token.text) + " ";
  const auto option = [&](std::string_view name, std::string_view value) {
    return words == "pragma METAL fp " + std::string(name) + " ( " + std::string(value) + " ) ";
  };
  if (option("math_mode", "safe")) {
    tokens.replace(i, fastmath ? "#pragma clang fp reassociate(off)" : "");
  } else if (option("math_mode", "relaxed") || option("math_mode", "fast")) {
    tokens.replace(i, "#pragma clang fp reassociate(on)");
  } else if (option("contract", "off")) {
    tokens.replace(i, "#pragma clang fp contract(off) reassociate(off)");
  } else if (words.starts_with("pragma METAL ")) {
    tokens.erase({i, i + 1});
  }
}

/// "0, 2" for `xz` or `rb`, and nothing for a name that is no swizzle.
std::string swizzle_indices(std::string_view name) {
  for (const std::string_view letters : {"xyzw", "rgba"}) {
    if (name.size() > 4 || name.find_first_not_of(letters) != std::string_view::npos) continue;
    if (name.size() == 1 && letters[0] == 'x') break;  // A plain member.
    std::string indices;
    for (const char letter : name) indices += ", " + std::to_string(letters.find(letter));
    return indices;
  }
  return "";
}

}  // namespace

void rewrite_words(Tokens& tokens, bool fastmath) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens.edited(i) != tokens[i].text) continue;
    if (tokens[i].kind == Token::Kind::number) rewrite_number(tokens, i);
    if (tokens[i].kind == Token::Kind::directive) rewrite_pragma(tokens, i, fastmath);
    if (tokens.is_word(i)) rewrite_word(tokens, i);
    if (tokens.is_attribute(i)) rewrite_attribute(tokens, i);
    if (tokens.is(i, "double")) tokens.complain(i, "Metal has no 'double'; use 'float'");
  }
}

std::string swizzle_properties(const Tokens& tokens) {
  std::set<std::string_view> names;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    if (tokens.is_word(i) && tokens.is_any(i - 1, {".", "->"})) names.insert(tokens[i].text);
  }
  std::string text;
  for (const std::string_view name : names) {
    const std::string indices = swizzle_indices(name);
    if (!indices.empty()) text += " __INGOT_SWIZZLE(" + std::string(name) + indices + ")";
  }
  return text;
}

}  // namespace ingot::metal
