#pragma once

// The container of a precompiled Metal library.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::metal {

struct MetallibFunction {
  std::string name;
  std::string refusal;   ///< Empty for a kernel.
  std::string_view air;  ///< Its own module, within the library's bytes.
};

bool is_metallib(std::string_view bytes);

/// Checks every size, offset and hash, and parses no module. Throws a `CompileError` that names
/// `origin`.
std::vector<MetallibFunction> read_metallib(std::string_view bytes, const std::string& origin);

}  // namespace ingot::metal
