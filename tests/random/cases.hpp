#pragma once

// Reads the fixtures, and runs their fills in any way that a test gives.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/expect.hpp"

namespace ingot::test {

using Numbers = std::vector<std::uint64_t>;

/// One line of a fixture.
struct Case {
  std::string line;
  std::string kind;
  std::map<std::string, std::string> fields;

  [[nodiscard]] bool has(const std::string& name) const { return fields.contains(name); }
  [[nodiscard]] std::vector<std::string> list(const std::string& name) const;
  [[nodiscard]] Numbers numbers(const std::string& name) const;
  [[nodiscard]] std::uint64_t number(const std::string& name, std::uint64_t otherwise = 0) const;
  [[nodiscard]] Tandem generator() const;
  [[nodiscard]] ChoiceTable table() const;
  /// Whether it is of one fill, or of a `long` series of them.
  [[nodiscard]] bool fills() const;
  /// Whether it uses the superseded `float` exponential.
  [[nodiscard]] bool is_early() const { return line.find("_early") != std::string::npos; }
};

const std::vector<Case>& all_cases();
std::string_view ziggurat_json();
std::string sha256(std::string_view bytes);

/// What some fills gave.
struct Output {
  std::string bytes;
  std::size_t element_bytes = 0;

  template <class T>
  void append(const std::vector<T>& values) {
    element_bytes = sizeof(T);
    bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  }
};

/// Compares with whichever of `values`, the hashes and `end` the case has.
void expect_output(const Case& test, const Output& output, const Tandem& after);

/// `Way::fill<T>(generator, n, distribution)` gives a `std::vector<T>`.
template <class Way>
void run_fill(const std::string& kind, const Case& test, Tandem& generator, Output& output) {
  using std::uint32_t;
  using std::uint64_t;
  const auto n = static_cast<Index>(test.number("n"));
  const auto fill = [&]<class T>(T /*element*/, const auto& distribution) {
    output.append(Way::template fill<T>(generator, n, distribution));
  };
  const uint64_t range = test.number("range");
  const Below<uint32_t> below32{static_cast<uint32_t>(range), test.number("low")};

  if (kind == "u32") return fill(uint32_t{}, Uniform{});
  if (kind == "u64") return fill(uint64_t{}, Uniform{});
  if (kind == "f32") return fill(float{}, Uniform{});
  if (kind == "f64") return fill(double{}, Uniform{});
  if (kind == "normal_f32") return fill(float{}, Normal{});
  if (kind == "normal_f64") return fill(double{}, Normal{});
  if (kind == "exponential_f32") return fill(float{}, Exponential{});
  if (kind == "exponential_f64") return fill(double{}, Exponential{});
  if (kind == "below_u32") return fill(uint32_t{}, below32);
  if (kind == "below_u32_wide") return fill(uint64_t{}, below32);
  if (kind == "below_u64") return fill(uint64_t{}, Below<uint64_t>{range, test.number("low")});
  if (kind == "choice") return fill(uint32_t{}, test.table());
  FAIL() << "no such fill: " << kind;
}

/// `run(kind, test, generator, output)` does one fill.
template <class Run>
void check_fills(const Case& test, Run run) {
  SCOPED_TRACE(test.line.substr(0, 120));
  Tandem generator = test.generator();
  Output output;
  if (test.kind != "long") run(test.kind, test, generator, output);
  for (const std::uint64_t start : test.numbers("starts")) {
    generator.set_position(start);
    for (const std::string& kind : test.list("fills")) run(kind, test, generator, output);
  }
  expect_output(test, output, generator);
}

/// Checks every fill that `wanted` picks.
template <class Way>
void check_all_fills(bool (*wanted)(const Case&) = nullptr) {
  int checked = 0;
  for (const Case& test : all_cases()) {
    if (!test.fills() || test.is_early() || (wanted != nullptr && !wanted(test))) continue;
    check_fills(test, run_fill<Way>);
    ++checked;
  }
  EXPECT_GT(checked, 40);
}

}  // namespace ingot::test
