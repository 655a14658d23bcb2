#pragma once

// Runs sizes.cpp, for the suite.

#include <sstream>

#include "support/outcome.hpp"

namespace ingot::test {

struct Steps {
  std::string how;  ///< A word for each size.
  Strings hashes;
};

inline Steps steps_of(const Strings& command, const Strings& settings) {
  const Outcome outcome = run(command, settings);
  EXPECT_TRUE(succeeds(outcome));
  Steps steps;
  std::istringstream lines(outcome.output);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("ingot: warning")) continue;
    steps.how += (steps.how.empty() ? "" : " ") + line.substr(0, line.find(' '));
    steps.hashes.push_back(line.substr(line.find(' ') + 1));
  }
  return steps;
}

}  // namespace ingot::test
