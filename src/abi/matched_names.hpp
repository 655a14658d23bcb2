#pragma once

// The C++ names and the headers that Ingot recognises by their text. To rename one, change it here
// too; tests/passes/names.cpp fails until then.

#include <array>

namespace ingot::abi::matched {

// The plugin finds the parts of an argument block by these classes.
inline constexpr const char* owner = "ingot::detail::Owner";
inline constexpr const char* extents = "ingot::detail::Extents";
inline constexpr const char* strides = "ingot::detail::Strides";
inline constexpr const char* specialized = "ingot::Specialized";
inline constexpr const char* view = "ingot::View";
inline constexpr const char* lent = "ingot::detail::Lent";
inline constexpr const char* argument = "ingot::detail::Argument";
// It looks these up in that namespace.
inline constexpr const char* entry = "kernel_entry";
inline constexpr const char* lister = "Lister";

/// A kernel of this type is named after the template's argument.
inline constexpr const char* function = "ingot::detail::Function<";
/// How the symbols of `tile::impl::alone` start. What it calls may not use tiles.
inline constexpr const char* tile_alone = "_ZN5ingot4tile4impl5alone";
/// What `parallel_reduce` calls its function through. tests/reductions/ holds it to this name.
inline constexpr const char* reduced_function = "call_reduced_function";

// Code in this namespace or folder is Ingot's own.
inline constexpr const char* own_namespace = "ingot::";
inline constexpr const char* own_headers = "include/ingot/";
/// The headers whose arithmetic only lays out tiles.
inline constexpr std::array tile_geometry{"include/ingot/matrix/",
                                          "include/ingot/detail/matrix/",
                                          "include/ingot/detail/tile/layout.hpp",
                                          "include/ingot/tile/mma.hpp",
                                          "include/ingot/tile/pipeline.hpp",
                                          "include/ingot/tile/window.hpp"};

}  // namespace ingot::abi::matched
