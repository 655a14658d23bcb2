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
  /// What `preprocess_source` gave. If not empty, it is compiled in place of `text` and its files.
  std::string preprocessed{};
};

/// False only if the source's text and options alone decide its meaning. Needs no Clang.
bool may_read_files(const Source& source);

// These throw a `CompileError` with the user's file, line and column. Any thread may call them.

/// The source with its files included. The same files give the same text.
std::string preprocess_source(const Source& source);
Module compile_source(const Source& source);

}  // namespace ingot::metal
