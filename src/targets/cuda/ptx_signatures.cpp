#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <string>
#include <unordered_map>
#include <utility>

#include "targets/cuda/signatures.hpp"

namespace ingot::cuda {
namespace {

using launcher::Signature;
using Kind = LibraryParameter::Kind;

bool in_word(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '$' || letter == '%';
}

/// Words, directives and single marks, without comments and strings. `ld.param.u64` is three.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { take(); }

  /// Empty at the end.
  [[nodiscard]] std::string_view peek() const { return next_; }
  [[nodiscard]] bool at(std::string_view token) const { return next_.empty() || next_ == token; }

  std::string_view take() {
    skip_blanks();
    std::size_t size = rest_.empty() ? 0 : 1;
    if (size > 0 && (rest_[0] == '.' || in_word(rest_[0]))) {
      while (size < rest_.size() && in_word(rest_[size])) ++size;
    }
    const std::string_view token = std::exchange(next_, rest_.substr(0, size));
    rest_.remove_prefix(size);
    return token;
  }

  bool accept(std::string_view token) { return next_ == token && !take().empty(); }

  Index take_number() { return std::strtoll(std::string(take()).c_str(), nullptr, 0); }

 private:
  bool skip_between(std::string_view open, std::string_view close) {
    if (!rest_.starts_with(open)) return false;
    const std::size_t end = rest_.find(close, open.size());
    rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + close.size());
    return true;
  }

  void skip_blanks() {
    do {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n\f\v"), rest_.size()));
    } while (skip_between("//", "\n") || skip_between("/*", "*/") || skip_between("\"", "\""));
  }

  std::string_view rest_;
  std::string_view next_;
};

/// Takes in a directive such as ".u32". Others, such as ".align", leave the parameter as it is.
void apply_type(LibraryParameter& parameter, std::string_view type) {
  constexpr std::pair<std::string_view, std::size_t> widths[] = {{"8", 1},  {"16", 2}, {"16x2", 4},
                                                                 {"32", 4}, {"64", 8}, {"128", 16}};
  if (type == ".ptr") parameter.kind = Kind::pointer;
  if (type == ".texref" || type == ".samplerref" || type == ".surfref") parameter.size = 8;
  for (const auto& [bits, bytes] : widths) {
    if (type.size() < 2 || type.substr(2) != bits) continue;
    parameter.size = bytes;
    // Compilers write .u for signed integers too.
    if (type[1] == 'u') parameter.kind = Kind::integer;
    if (type[1] == 's') parameter.kind = Kind::signed_integer;
    if (type == ".f32" || type == ".f64") parameter.kind = Kind::floating;
  }
}

LibraryParameter read_parameter(Tokens& tokens) {
  LibraryParameter parameter;
  while (!tokens.at(",") && !tokens.at(")")) {
    const std::string_view token = tokens.take();
    if (token == ".align") {
      tokens.take();
    } else if (token == "[") {
      parameter.kind = Kind::structure;
      parameter.size *= static_cast<std::size_t>(tokens.take_number());
    } else if (token[0] == '.') {
      apply_type(parameter, token);
    } else if (token != "]") {
      parameter.name = token;
    }
  }
  return parameter;
}

Dim3 read_size(Tokens& tokens) {
  Dim3 size{tokens.take_number()};
  if (tokens.accept(",")) size.y = tokens.take_number();
  if (tokens.accept(",")) size.z = tokens.take_number();
  return size;
}

/// nvcc declares a pointer as a 64-bit integer. It shows itself when the register that it was
/// loaded into goes to `cvta.to.global`.
class PointerFinder {
 public:
  explicit PointerFinder(std::vector<LibraryParameter>& parameters) : parameters_(parameters) {}

  void read_body(Tokens& tokens) {
    std::vector<std::string_view> statement;
    for (int depth = 1; depth > 0 && !tokens.peek().empty();) {
      const std::string_view token = tokens.take();
      if (token == "{") ++depth;
      if (token == "}") --depth;
      statement.push_back(token);
      if (token != ";") continue;
      follow(statement);
      statement.clear();
    }
  }

 private:
  /// Labels and line numbers may come ahead of the instruction.
  void follow(const std::vector<std::string_view>& statement) {
    const auto has = [&](std::string_view token) {
      return std::ranges::find(statement, token) != statement.end();
    };
    const auto comma = std::ranges::find(statement, ",");
    if (comma == statement.begin() || statement.end() - comma < 3) return;
    if (has("cvta") && has(".to") && has(".global")) {
      if (const auto found = loaded_.find(comma[1]); found != loaded_.end()) {
        found->second->kind = Kind::pointer;
      }
    }
    loaded_.erase(comma[-1]);
    if (!has("ld") || !has(".param")) return;
    const auto source = std::ranges::find(parameters_, comma[2], &LibraryParameter::name);
    if (source != parameters_.end() && source->kind != Kind::structure && source->size == 8) {
      loaded_[comma[-1]] = &*source;
    }
  }

  std::vector<LibraryParameter>& parameters_;
  std::unordered_map<std::string_view, LibraryParameter*> loaded_;  ///< By register.
};

/// Nothing for an entry that is only declared.
std::optional<Signature> read_entry(Tokens& tokens) {
  Signature signature{std::string(tokens.take())};
  if (tokens.accept("(")) {
    while (!tokens.at(")")) {
      signature.parameters.push_back(read_parameter(tokens));
      tokens.accept(",");
    }
  }
  while (!tokens.accept("{")) {
    if (tokens.at(";") || tokens.at(".entry") || tokens.at(".func")) return std::nullopt;
    const std::string_view directive = tokens.take();
    if (directive == ".reqntid") signature.required_threads = read_size(tokens);
    if (directive == ".pragma") {
      while (!tokens.at(";")) tokens.take();
      tokens.take();
    }
  }
  PointerFinder(signature.parameters).read_body(tokens);
  return signature;
}

}  // namespace

std::vector<Signature> ptx_signatures(std::string_view ptx) {
  std::vector<Signature> signatures;
  for (Tokens tokens(ptx); !tokens.peek().empty();) {
    if (tokens.take() != ".entry") continue;
    if (std::optional<Signature> entry = read_entry(tokens))
      signatures.push_back(std::move(*entry));
  }
  return signatures;
}

}  // namespace ingot::cuda
