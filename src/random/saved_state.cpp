// A generator as text. docs/random.md defines the form; a change to it needs a new version.

#include <array>
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <istream>
#include <ostream>
#include <string>
#include <string_view>

#include <ingot/core/errors.hpp>
#include <ingot/random/tandem.hpp>

namespace ingot {
namespace {

constexpr std::uint64_t current_version = 1;
constexpr std::size_t word_digits = 8;

std::string hex(std::uint32_t word) {
  std::array<char, word_digits + 1> digits{};
  std::snprintf(digits.data(), digits.size(), "%08" PRIx32, word);
  return digits.data();
}

/// Everything before the check.
std::string body_of(const Tandem::Key& key, std::uint64_t position, std::uint64_t chunk_length) {
  return "tandem v" + std::to_string(current_version) + " key=" + hex(key[0]) + hex(key[1]) +
         hex(key[2]) + hex(key[3]) + " position=" + std::to_string(position) +
         " chunk=" + std::to_string(chunk_length);
}

/// 32-bit FNV-1a.
std::uint32_t check_of(std::string_view body) {
  std::uint32_t hash = 0x811c9dc5;
  for (const char c : body) hash = (hash ^ static_cast<unsigned char>(c)) * 0x01000193U;
  return hash;
}

/// Reads the stream's buffer itself, so that no flag, locale or exception mask changes the result.
class Reader {
 public:
  explicit Reader(std::istream& in) : in_(in) {}

  /// Skips white space, and then takes `text` in either case.
  void expect(std::string_view text) {
    while (std::string_view(" \t\r\n").find(peek()) != std::string_view::npos) skip();
    for (const char wanted : text) {
      if (peek() != wanted) damaged("'" + std::string(text) + "' is missing");
      skip();
    }
  }

  std::uint64_t decimal(const std::string& name) {
    constexpr std::size_t too_many = 21;
    const std::string digits = take("0123456789", too_many);
    std::uint64_t value = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc{}) {
      damaged("the " + name + " is not a decimal number below 2^64");
    }
    return value;
  }

  std::uint32_t word(const std::string& name) {
    const std::string digits = take("0123456789abcdef", word_digits);
    if (digits.size() < word_digits) damaged("the " + name + " has too few hexadecimal digits");
    return static_cast<std::uint32_t>(std::stoul(digits, nullptr, 16));
  }

  [[noreturn]] void damaged(const std::string& reason) {
    refuse("it is damaged: " + reason + ". Restore it from a copy, or start from a seed.");
  }

  [[noreturn]] void refuse(const std::string& reason) {
    const std::string message = "cannot load a saved Tandem state: " + reason;
    try {
      in_.setstate(std::ios::failbit);
    } catch (const std::ios::failure&) {
      throw Error(message);
    }
    throw Error(message);
  }

 private:
  /// The next character in lower case, or 0 at the end.
  char peek() {
    const int c = in_.rdbuf()->sgetc();
    if (c == std::istream::traits_type::eof()) return 0;
    return static_cast<char>(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
  }

  void skip() { in_.rdbuf()->sbumpc(); }

  std::string take(std::string_view allowed, std::size_t most) {
    std::string text;
    for (; text.size() < most && allowed.find(peek()) != std::string_view::npos; skip()) {
      text += peek();
    }
    return text;
  }

  std::istream& in_;
};

}  // namespace

std::ostream& operator<<(std::ostream& out, const Tandem& generator) {
  const std::string body = body_of(generator.key(), generator.position(), generator.chunk_length());
  const std::string text = body + " check=" + hex(check_of(body));
  out.width(0);
  return out << text;
}

std::istream& operator>>(std::istream& in, Tandem& generator) {
  Reader reader(in);
  if (in.fail()) reader.refuse("the stream has failed. Check that the file was opened.");
  reader.expect("tandem");
  reader.expect("v");
  const std::uint64_t version = reader.decimal("version");
  if (version > current_version) {
    reader.refuse("it has version " + std::to_string(version) +
                  ", newer than this Ingot's version " + std::to_string(current_version) +
                  ". Update Ingot.");
  }
  if (version < current_version) reader.damaged("there is no version " + std::to_string(version));

  reader.expect("key=");
  Tandem::Key key{};
  for (std::uint32_t& word : key) word = reader.word("key");
  reader.expect("position=");
  const std::uint64_t position = reader.decimal("position");
  reader.expect("chunk=");
  const std::uint64_t chunk_length = reader.decimal("chunk length");
  reader.expect("check=");
  if (reader.word("check") != check_of(body_of(key, position, chunk_length))) {
    reader.damaged("the check does not match the rest");
  }

  try {
    generator = Tandem::from_key(key, 0, static_cast<Index>(chunk_length));
  } catch (const Error&) {
    reader.damaged("the chunk length is not a power of two up to 65536");
  }
  // Draws may have carried the position past what `set_position` takes.
  generator.position_ = position;
  return in;
}

}  // namespace ingot
