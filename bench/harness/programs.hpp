#pragma once

// For benchmarks that time other processes.

#include <stdexcept>
#include <string>

#include "support/process.hpp"

namespace ingot::bench {

/// What `command` prints. Throws if it fails.
inline std::string output_of(const test::Strings& command, const test::Strings& settings = {}) {
  const test::Outcome outcome = test::run(command, settings);
  if (outcome.status != 0) throw std::runtime_error(command[0] + ": " + outcome.output);
  return outcome.output;
}

}  // namespace ingot::bench
