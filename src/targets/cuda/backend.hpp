#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/backend.hpp"

namespace ingot::cuda {

class Context;

struct Gpus {
  std::vector<std::unique_ptr<runtime::Backend>> backends;
  std::string problem;  ///< Why there are none.
};

/// Loads the driver and lists its devices. Creates no context.
Gpus find_gpus();

Context& context_of(Device gpu);

}  // namespace ingot::cuda
