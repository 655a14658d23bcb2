#pragma once

#include <string>
#include <vector>

#include <ingot/launch/metal.hpp>

namespace ingot::tool {

struct MetalCommand {
  std::string file;
  MetalOptions options;
  std::vector<std::string> kernels;    ///< All of them if empty.
  std::vector<std::string> constants;  ///< Each is "name=value" or "index=value".
  std::string target;                  ///< As "sm_90"; the current device if empty.
  bool list_only = false;
};

/// Lists the file's kernels and compiles each. Returns whether all of them compiled.
bool check_metal(const MetalCommand& command);

}  // namespace ingot::tool
