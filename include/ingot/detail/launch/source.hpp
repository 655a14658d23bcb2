#pragma once

// What the plugin leaves in a compiled file, and how the headers ask for it.

#include <cstdint>

#include <ingot/detail/core/api.hpp>

namespace ingot::detail {

inline constexpr std::uint32_t unit_format = 1;

/// The embedded code of one source file.
struct Unit {
  std::uint64_t format;
  std::uint64_t hash[2];  ///< Of the bitcode.
  const char* bitcode;    ///< As it is, or in a Zstandard frame.
  std::uint64_t bitcode_size;
  const char* exports;  ///< Names that the bitcode defines, each ended by a NUL, and then another.
  const void* const* globals;    ///< Host addresses of the variables that the bitcode reads.
  const void* const* functions;  ///< Host addresses of functions, whose names follow.
  const char* function_names;    ///< In the form of `exports`.
  const void* library;           ///< The same for all files of one executable or shared library.
};

/// One kernel of a unit.
struct KernelSource {
  const Unit* unit;
  std::uint64_t index;
  void* state;  ///< The runtime's; null at first.
};

}  // namespace ingot::detail

extern "C" {

/// The plugin embeds `entry` and replaces this call by the address of its description.
[[gnu::error(
    "this file launches a kernel, so it needs Clang 22 with Ingot's plugin: compile it with "
    "ingot-c++, or link the CMake target ingot::ingot")]] ingot::detail::KernelSource*
ingot_kernel_source(void (*entry)(const void*)) noexcept;

/// Shows the plugin the type of a kernel's argument block.
void ingot_block_type(const void* past_block) noexcept;

/// Called when a file's executable or library is loaded and unloaded.
INGOT_API void ingot_register_unit(const ingot::detail::Unit* unit) noexcept;
INGOT_API void ingot_unregister_unit(const ingot::detail::Unit* unit) noexcept;
}
