#include "metal/source/tokens.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

namespace ingot::metal {
namespace {

/// Bounds the search for the end of template arguments, and so the time that any source takes.
constexpr std::size_t longest_arguments = 1000;
/// Deeper brackets than Clang's own limit would only exhaust the stack.
constexpr std::size_t deepest_brackets = 256;

}  // namespace

Tokens::Tokens(std::string_view preprocessed) {
  std::uint32_t file = 0;
  std::uint32_t shift = 0;  // From a line of `preprocessed` to one of `file`, modulo 2^32.
  for (Token token : lex(preprocessed)) {
    if (token.kind == Token::Kind::directive && token.text.starts_with("# ")) {
      std::uint32_t line = 0;
      read_line_marker(token.text, file, line);
      shift = line - (token.line + 1);
      continue;
    }
    token.file = file;
    token.line += shift;
    tokens_.push_back(token);
  }
  edits_.resize(size());
  match_brackets();
}

void Tokens::read_line_marker(std::string_view marker, std::uint32_t& file, std::uint32_t& line) {
  const std::vector<Token> parts = lex(marker.substr(1));
  if (parts.size() < 2) return;
  std::from_chars(parts[0].text.begin(), parts[0].text.end(), line);
  const std::string name = unquote(parts[1].text);
  const auto known = std::find(files_.begin(), files_.end(), name);
  file = static_cast<std::uint32_t>(known - files_.begin());
  if (known == files_.end()) files_.push_back(name);
}

void Tokens::match_brackets() {
  constexpr std::string_view opening = "([{";
  constexpr std::string_view closing = ")]}";
  partners_.resize(size());
  std::iota(partners_.begin(), partners_.end(), 0);
  std::vector<std::uint32_t> open;
  for (std::uint32_t i = 0; i < size(); ++i) {
    if (tokens_[i].kind != Token::Kind::symbol) continue;
    const char c = tokens_[i].text[0];
    if (opening.find(c) != std::string_view::npos) open.push_back(i);
    if (open.size() > deepest_brackets) {
      complain(i, "brackets nest more than " + std::to_string(deepest_brackets) + " deep");
      return;
    }
    const std::size_t kind = closing.find(c);
    if (kind == std::string_view::npos) continue;
    // A brace is seldom the stray one, so then the bracket that is still open is at fault.
    if (!open.empty() && c == '}' && !is(open.back(), "{")) break;
    if (open.empty() || tokens_[open.back()].text[0] != opening[kind]) {
      if (!open.empty() && !is(open.back(), "{")) break;
      complain(i, std::string("this '") + c + "' closes nothing");
      return;
    }
    partners_[i] = open.back();
    partners_[open.back()] = i;
    open.pop_back();
  }
  if (open.empty()) return;
  complain(open.back(), "this '" + std::string(tokens_[open.back()].text) + "' is never closed");
}

const Token& Tokens::operator[](std::size_t i) const {
  static constexpr Token none{};
  return i < size() ? tokens_[i] : none;
}

bool Tokens::is(std::size_t i, std::string_view text) const { return (*this)[i].text == text; }

bool Tokens::is_any(std::size_t i, std::initializer_list<std::string_view> texts) const {
  return std::find(texts.begin(), texts.end(), (*this)[i].text) != texts.end();
}

std::size_t Tokens::partner(std::size_t i) const { return i < size() ? partners_[i] : i; }

std::size_t Tokens::next(std::size_t i) const { return std::max(i, partner(i)) + 1; }

/// Only name lookup can tell for certain, but a comparison has a space on both sides or on neither,
/// and then rarely a `>` to match.
bool Tokens::opens_arguments(std::size_t i) const {
  if (!is(i, "<") || !is_word(i - 1) || is(i - 1, "operator")) return false;
  const bool between_spaces =
      tokens_[i].spaced && (*this)[i + 1].spaced && (*this)[i + 1].line == tokens_[i].line;
  return !between_spaces || is(i - 1, "template");
}

std::size_t Tokens::next_term(std::size_t i) const {
  if (!opens_arguments(i)) return next(i);
  int depth = 0;
  std::size_t steps = 0;
  for (std::size_t j = i; j < size() && steps < longest_arguments; j = next(j), ++steps) {
    if (is(j, ";") || partner(j) < j) break;
    if (opens_arguments(j)) ++depth;
    if (is(j, ">") && --depth == 0) return j + 1;
  }
  return i + 1;
}

std::size_t Tokens::find(Range range, std::initializer_list<std::string_view> texts) const {
  for (std::size_t i = range.begin; i < range.end; i = next_term(i)) {
    if (is_any(i, texts)) return i;
  }
  return range.end;
}

std::vector<Range> Tokens::split_at_commas(Range range) const {
  std::vector<Range> parts;
  while (!range.empty()) {
    parts.push_back({range.begin, find(range, {","})});
    range.begin = parts.back().end + 1;
  }
  return parts;
}

std::string Tokens::spelling(Range range) const {
  const auto is_name = [&](std::size_t i) { return (*this)[i].kind <= Token::Kind::number; };
  std::string text;
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if (i > range.begin && is_name(i - 1) && is_name(i)) text += ' ';
    text += (*this)[i].text;
  }
  return text;
}

void Tokens::replace(std::size_t i, std::string_view text) {
  if (i < size()) edits_[i] = " " + std::string(text) + " ";
}

void Tokens::erase(Range range) {
  for (std::size_t i = range.begin; i < std::min(range.end, size()); ++i) edits_[i] = " ";
}

void Tokens::prepend(std::size_t i, const std::string& text) {
  if (i < size()) edits_[i] = " " + text + " " + std::string(edited(i));
}

void Tokens::append(std::size_t i, const std::string& text) {
  if (i < size()) edits_[i] = std::string(edited(i)) + " " + text + " ";
}

std::string_view Tokens::edited(std::size_t i) const {
  return i < size() && !edits_[i].empty() ? edits_[i] : (*this)[i].text;
}

std::string Tokens::edited(Range range) const {
  std::string text;
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if ((*this)[i].kind == Token::Kind::directive) continue;
    if ((*this)[i].spaced) text += ' ';
    text += edited(i);
  }
  return text;
}

void Tokens::complain(std::size_t i, std::string message) {
  if (!complaint_) complaint_ = Complaint{i, std::move(message)};
}

}  // namespace ingot::metal
