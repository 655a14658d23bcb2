#pragma once

#include <compare>

namespace ingot {

/// A version of macOS, Metal or AIR: `Version{4, 1}`.
struct Version {
  int major = 0;
  int minor = 0;

  friend constexpr auto operator<=>(const Version&, const Version&) = default;
};

}  // namespace ingot
