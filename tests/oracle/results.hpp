#pragma once

// The mains' side of cases.hpp.

#include <string>
#include <vector>

#include "oracle/cases.hpp"

namespace oracle {

struct Case {
  std::string name;  ///< Its family and its seed, as in kernel-17.
  u64 seed;
  void (*run)();
};

std::vector<Case>& cases();

struct Buffer {
  Contents contents;
  std::vector<u8> bytes;
};

/// The array with this number in the case with this seed, before the launch.
Buffer initial_buffer(u64 seed, std::size_t number, const Contents& contents);

struct Result {
  bool failed = false;
  std::vector<Buffer> buffers;

  /// Whether a thread failed, and then a line for each element. All NaNs are alike.
  [[nodiscard]] std::string listing() const;
  /// The same in one line, with a hash for the elements.
  [[nodiscard]] std::string summary() const;
};

}  // namespace oracle
