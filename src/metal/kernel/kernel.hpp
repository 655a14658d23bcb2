#pragma once

// Turns one function of a `Module` into a unit such as the plugin embeds for a C++ kernel. From
// there on it is analysed, built and cached like any other. No LLVM here.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "metal/module.hpp"

namespace ingot::metal {

/// The bytes of each function constant that has a value, by index.
using ConstantBytes = std::map<std::uint32_t, std::string>;

/// A kernel with its function constants set, in one address space and free of AIR's built-ins.
struct Prepared {
  std::string bitcode;
  std::vector<bool> present;  ///< For each parameter, whether the constants let it exist.
};

Prepared prepare(const Module& module, const Kernel& kernel, const ConstantBytes& values);

/// Where the argument block has what a buffer or threadgroup parameter needs.
struct Slot {
  /// For a threadgroup parameter, its dynamic slot instead.
  std::uint32_t offset = 0;
  std::uint32_t value_size = 0;  ///< If 0, the block has a pointer here; else the value itself.
  friend bool operator==(const Slot&, const Slot&) = default;
};

/// The bitcode of a unit with one entry point. `slots` has one element for each parameter.
std::string make_unit(const Prepared& prepared, const Kernel& kernel,
                      const std::vector<Slot>& slots, std::uint32_t block_size);

}  // namespace ingot::metal
