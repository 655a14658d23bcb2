#pragma once

#include <gtest/gtest.h>

#include "support/process.hpp"

namespace ingot::test {

inline testing::AssertionResult verdict(bool passed, const Outcome& outcome) {
  return testing::AssertionResult(passed) << "status " << outcome.status << ", output:\n"
                                          << outcome.output;
}

inline bool mentions(const Outcome& outcome, const Strings& phrases) {
  for (const std::string& phrase : phrases) {
    if (outcome.output.find(phrase) == std::string::npos) return false;
  }
  return true;
}

/// Whether a program succeeded and printed exactly `output`.
inline testing::AssertionResult prints(const Outcome& outcome, const std::string& output) {
  return verdict(outcome.status == 0 && outcome.output == output, outcome);
}

/// Whether a program succeeded and printed every phrase.
inline testing::AssertionResult succeeds(const Outcome& outcome, const Strings& phrases = {}) {
  return verdict(outcome.status == 0 && mentions(outcome, phrases), outcome);
}

/// Whether a program failed and printed every phrase.
inline testing::AssertionResult fails(const Outcome& outcome, const Strings& phrases) {
  return verdict(outcome.status != 0 && mentions(outcome, phrases), outcome);
}

/// The files in `folder` and below it.
inline Strings files_in(const std::string& folder) {
  Strings files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  return files;
}

}  // namespace ingot::test
