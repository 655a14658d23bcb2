#pragma once

// Runs a few lines of Metal, and compares the values that they yield with those written beside
// them.

#include <cstdint>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <ingot/ingot.hpp>

namespace ingot::test {

/// Compiles `text` after the usual two lines.
Library metal(const std::string& text, const MetalOptions& options = {});

/// A scalar or vector expression, and its elements.
struct Yield {
  std::string expression;
  std::vector<long double> values;
  long double tolerance = 0;  ///< Relative to a value, or to 1 if that is more.
};

/// One thread runs `statements`, and then evaluates the expressions in order. To keep the compiler
/// from doing the work, they can use `n` and `f`, buffers of `int` and `float` whose element i is
/// i, and `memory`, which is 1,024 zero bytes.
void expect_yields(const std::string& declarations, const std::string& statements,
                   const std::vector<Yield>& yields, const MetalOptions& options = {});

}  // namespace ingot::test
