#pragma once

// The front end for the Metal Shading Language.

#include <string>
#include <vector>

#include <ingot/launch/metal.hpp>

#include "metal/module.hpp"

namespace ingot::metal {

struct Source {
  std::string text;
  std::string path;  ///< Names it in errors. `#include "..."` looks beside it first.
  MetalOptions options;
  /// The template kernels to instantiate, which were left without a symbol.
  std::vector<std::string> only{};
};

struct CompiledSource {
  Module module;
  /// Every file that was read from disk. A cached result holds while none of them changes.
  std::vector<std::string> included;
};

/// Throws a `CompileError` with the user's file, line and column. Any thread may call it.
CompiledSource compile_source(const Source& source);

}  // namespace ingot::metal
