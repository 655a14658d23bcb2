#pragma once

// Work that no caller waits for. Its threads start when there is some, and end when there is none.

#include <chrono>
#include <cstdint>
#include <functional>

namespace ingot::runtime {

enum class Need : std::uint8_t {
  certain,   ///< Exit waits for it.
  possible,  ///< It gives way to the program's threads, and exit abandons it.
  likely,    ///< The same, but it goes ahead of what is only possible.
};

/// Queues `work`, which must not throw. Returns false, and drops it, if there is no thread for it,
/// too much is waiting already, or the process is exiting.
bool run_in_background(Need need, std::function<void()> work);

/// Waits until no work is left.
void finish_background();

/// At exit: admits no more, and waits for what is certainly needed.
void close_background(std::chrono::steady_clock::time_point deadline);

}  // namespace ingot::runtime
