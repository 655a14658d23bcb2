#pragma once

// The seam between `Library` and its front ends. A front end turns code into `LoadedFunction`s;
// finding one by name, checking arguments and queueing are the same for all.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ingot/launch/library.hpp>

#include "runtime/executable.hpp"

namespace ingot::launcher {

/// What a kernel's code says about calling it.
struct Signature {
  std::string name;
  std::vector<LibraryParameter> parameters{};
  std::optional<Dim3> required_threads{};
};

struct LoadedFunction {
  Signature signature;
  Device device;
  std::size_t threadgroup_bytes;  ///< Static.
  /// Its block holds the parameters in order, with no gaps.
  std::shared_ptr<const runtime::Executable> executable;
};

using LoadedFunctions = std::vector<std::shared_ptr<const LoadedFunction>>;

/// The front end for PTX and cubins. `origin` names the code in errors.
LoadedFunctions load_cuda_library(Device device, const std::string& code,
                                  const std::string& origin);

}  // namespace ingot::launcher
