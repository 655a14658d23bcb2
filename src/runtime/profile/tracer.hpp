#pragma once

// Times commands for `timed` and `profile`. With neither running, a command pays one load.

#include <memory>
#include <string>

#include "runtime/device/stream.hpp"
#include "runtime/memory/allocation.hpp"

namespace ingot::runtime {

struct Sample {
  std::string name;
  std::unique_ptr<Stopwatch> stopwatch;  ///< Set by the driver, unless the command fails to run.
  Moved moved;
};

/// Null unless someone wants this thread's command timed.
std::shared_ptr<Sample> new_sample(const Command& command);
/// Tells them that it has been queued.
void file_sample(const std::shared_ptr<Sample>& sample, const Stamp& stamp);

/// Whether a call to `profile` is under way.
bool profiling();

}  // namespace ingot::runtime
