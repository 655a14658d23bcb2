#pragma once

#include <string>
#include <vector>

namespace ingot {

/// How to compile Metal source.
struct MetalOptions {
  /// Each is "NAME" or "NAME=value".
  std::vector<std::string> defines{};
  std::vector<std::string> include_paths{};
  /// On by default, as it is in Metal.
  bool fastmath = true;
};

}  // namespace ingot
