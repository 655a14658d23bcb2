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
  /// If not empty, the result has these kernels alone. Otherwise, a source with many instances of
  /// templates is only described, and its kernels are left without a symbol. Of several kernels
  /// here, one that cannot be instantiated gets a refusal.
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
