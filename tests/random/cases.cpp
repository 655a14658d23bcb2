#include "cases.hpp"

#include <openssl/sha.h>
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <set>
#include <sstream>

namespace ingot::test {
namespace {

// Built in, so that the program runs from any folder.
#pragma clang diagnostic ignored "-Wc23-extensions"
constexpr char case_lines[] = {
#embed "fixtures/published.txt"
    ,
#embed "fixtures/computed.txt"
};
constexpr char ziggurat_text[] = {
#embed "fixtures/normal_f64_zig1024.json"
};

Case parse(const std::string& line) {
  Case test{line, {}, {}};
  std::istringstream words(line);
  words >> test.kind;
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    test.fields[word.substr(0, equals)] = word.substr(equals + 1);
  }
  return test;
}

std::uint64_t fnv1a(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : bytes) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

}  // namespace

std::vector<std::string> Case::list(const std::string& name) const {
  std::vector<std::string> items;
  std::istringstream text(has(name) ? fields.at(name) : "");
  for (std::string item; std::getline(text, item, ',');) items.push_back(item);
  return items;
}

Numbers Case::numbers(const std::string& name) const {
  static const std::set<std::string> decimal{"K",    "start", "starts",  "n",
                                             "step", "end",   "rejected"};
  Numbers values;
  for (const std::string& item : list(name)) {
    values.push_back(std::stoull(item, nullptr, decimal.contains(name) ? 10 : 16));
  }
  return values;
}

std::uint64_t Case::number(const std::string& name, std::uint64_t otherwise) const {
  return has(name) ? numbers(name).at(0) : otherwise;
}

Tandem Case::generator() const {
  const auto chunk_length = static_cast<Index>(number("K", 32));
  if (has("key")) {
    Tandem::Key key{};
    std::copy_n(numbers("key").begin(), key.size(), key.begin());
    return Tandem::from_key(key, number("start"), chunk_length);
  }
  __uint128_t seed = 0;
  for (const char digit : fields.at("seed"))
    seed = (seed * 16) + std::stoi(std::string{digit}, nullptr, 16);
  Tandem generator(seed, chunk_length);
  generator.set_position(number("start"));
  return generator;
}

ChoiceTable Case::table() const {
  std::vector<double> weights;
  for (const std::uint64_t bits : numbers("weights"))
    weights.push_back(std::bit_cast<double>(bits));
  return ChoiceTable(weights);
}

bool Case::fills() const { return has("n") && kind != "fork" && !kind.starts_with("next_"); }

const std::vector<Case>& all_cases() {
  static const std::vector<Case> cases = [] {
    std::vector<Case> parsed;
    std::istringstream lines(std::string(case_lines, sizeof(case_lines)));
    for (std::string line; std::getline(lines, line);) {
      if (!line.empty() && line[0] != '#') parsed.push_back(parse(line));
    }
    return parsed;
  }();
  return cases;
}

std::string_view ziggurat_json() { return {ziggurat_text, sizeof(ziggurat_text)}; }

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : digest) text += {digits[byte / 16], digits[byte % 16]};
  return text;
}

void expect_output(const Case& test, const Output& output, const Tandem& after) {
  const Numbers wanted = test.numbers("values");
  ASSERT_LE(wanted.size() * output.element_bytes, output.bytes.size());
  Numbers leading(wanted.size());
  for (std::size_t i = 0; i < leading.size(); ++i) {
    std::memcpy(&leading[i], &output.bytes[i * output.element_bytes], output.element_bytes);
  }
  EXPECT_EQ(leading, wanted);
  if (test.has("sha256")) {
    EXPECT_EQ(sha256(output.bytes), test.fields.at("sha256"));
  } else if (test.has("fnv1a")) {
    EXPECT_EQ(fnv1a(output.bytes), test.number("fnv1a"));
  }
  EXPECT_EQ(after.position(), test.number("end", after.position()));
}

}  // namespace ingot::test
