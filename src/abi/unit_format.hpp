#pragma once

// The conventions of embedded bitcode, which the plugin writes and the compiler reads.

#include <cstdint>

namespace ingot::embedded {

/// Entry points are named this, then `KernelSource::index`.
inline constexpr const char* kernel_prefix = "ingot.kernel.";
/// A variable that lives on the host is a declaration named this, then its place in
/// `Unit::globals`.
inline constexpr const char* global_prefix = "ingot.global.";

/// How the symbols of virtual tables start. `Unit::functions` lists each table that a file defines,
/// and then its end, under the second name.
inline constexpr const char* table_prefix = "_ZTV";
inline constexpr const char* table_end = "ingot.end";

/// On entry points and host variables: a node with the size, then offset, size and kind per field.
inline constexpr const char* fields_metadata = "ingot.fields";
/// On host variables: a node with the symbol's own name.
inline constexpr const char* symbol_metadata = "ingot.symbol";

/// The parts of an argument block or a variable that the JIT looks at.
enum class FieldKind : std::uint8_t {
  pointer,
  variant,  ///< A union, any of whose words may be a pointer.
  extent,
  stride,
  specialized,
  array,              ///< With pointers in its elements, whose own fields follow.
  element,            ///< Its size is that of an element of the `View` whose pointer follows.
  specialized_bits,   ///< Specialised, but some of its bits may be padding.
  specialized_union,  ///< Specialised, but what is padding depends on its value.
};

}  // namespace ingot::embedded
